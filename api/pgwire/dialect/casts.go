package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/freshetdb/freshet/query/catalog"
	"github.com/freshetdb/freshet/query/duckdb/compat"
)

// typeNames gives other spellings their name in pg_type.
var typeNames = map[string]string{
	"int": "int4", "integer": "int4", "bigint": "int8", "smallint": "int2", "real": "float4", "float": "float8", "double": "float8",
	"decimal": "numeric", "dec": "numeric", "boolean": "bool", "character": "bpchar", "char": "bpchar",
}

// engineTypes holds the types that the engine lacks, or that are another type to it.
var engineTypes = map[string]string{
	"float8": "DOUBLE", "float4": "FLOAT", "jsonb": "JSON", "oid": "BIGINT", "name": "VARCHAR", "char": "VARCHAR", "bpchar": "VARCHAR",
	"varchar": "VARCHAR", "regproc": "VARCHAR", "regrole": "VARCHAR", "int2vector": "BIGINT[]", "oidvector": "BIGINT[]",
	"sql_identifier": "VARCHAR", "character_data": "VARCHAR", "cardinal_number": "BIGINT", "yes_or_no": "VARCHAR",
}

type sqlType struct {
	name      string
	spelled   *node // as the client wrote it, without a schema
	modifiers nodes
	array     bool
}

func (t *translator) typeName(c *cursor) sqlType {
	if !c.peek(0).IsName() {
		return sqlType{spelled: t.refuse(c.peek(-1), syntaxError, "syntax error: a cast needs the name of a type")}
	}
	if isCatalogSchema(c.peek(0).Value()) && c.peek(1).Is(".") && c.peek(2).IsName() {
		c.i += 2
	}
	from := c.i
	first := c.next()
	parsed := sqlType{name: first.Value()}
	if first.Kind == Word {
		parsed.name = cmp.Or(typeNames[parsed.name], parsed.name)
	}
	if c.take("precision"); c.take("varying") {
		parsed.name = "varchar"
	}
	if c.peek(0).opens("(") {
		parsed.modifiers = c.next().inner().split(",")
	}
	if c.take("with", "time", "zone") {
		parsed.name += "tz"
	}
	c.take("without", "time", "zone")
	for c.peek(0).opens("[") || c.peek(0).Is("array") {
		parsed.array = c.next() != nil
	}
	parsed.spelled = join(c.nodes[from:c.i]...)
	return parsed
}

var intervalUnits = setOf(`year years quarter quarters month months week weeks day days hour hours minute minutes second seconds
	millisecond milliseconds microsecond microseconds`)

// typedLiteral reads a value such as DATE '2024-01-02'. It returns nil if none comes next.
func (t *translator) typedLiteral(c *cursor) *node {
	if amount := c.peek(1); c.peek(0).Is("interval") && (amount.Kind >= String || amount.opens("(")) {
		parts := nodes{c.next(), t.primary(c)}
		for c.peek(0).Kind == Word && intervalUnits[c.peek(0).Value()] || c.peek(0).Is("to") {
			parts = append(parts, c.next())
		}
		value := operand(parts...)
		value.label, value.interval = "interval", true
		return value
	}
	from := c.i
	if c.peek(0).Kind == Word && len(c.peek(0).Text) > 1 && !c.peek(0).Is("escape", "zone", "bulk", "kill") {
		if target := t.typeName(c); c.peek(0).Kind == String && !target.array && target.isKnown() {
			return t.cast(t.primary(c), target)
		}
	}
	c.i = from
	return nil
}

func (s sqlType) isKnown() bool {
	for _, known := range catalog.Types() {
		if known.Name == s.name {
			return true
		}
	}
	return false
}

func (t *translator) cast(value *node, target sqlType) *node {
	if t.err != nil {
		return value
	}
	result := t.convert(value, target)
	if result.named(value.label); !value.labelled {
		result.label, result.labelled = target.name, false
	}
	result.interval = target.name == "interval"
	result.textual = !target.array && (target.name == "text" || engineTypes[target.name] == "VARCHAR")
	return result
}

var (
	plainNumber = regexp.MustCompile(`^\s*[-+]?0*(\d*)(?:\.(\d*))?\s*$`)
	zoneOffset  = regexp.MustCompile(`(:\d\d(?:\.\d*)?) ?(?:[-+]\d\d(?::?\d\d)?|Z)$`)
)

func (t *translator) convert(value *node, target sqlType) *node {
	at, constant := target.spelled, value.bare()
	if converted := t.objectCast(value, target); converted != nil {
		return converted
	}
	if constant.Kind == Parameter && (target.array || target.name == "numeric" || target.name == "bytea") {
		t.use(constant).Type = target.name
	}
	spelled := target.spelled
	if own := engineTypes[target.name]; own != "" {
		spelled = text(at, own)
	}
	if bits, _ := strconv.Atoi(target.modifiers.at(0).Text); target.name == "float8" && bits > 0 && bits <= 24 {
		spelled = text(at, "FLOAT")
	}
	switch {
	case target.array && target.name == "numeric" && target.modifiers == nil:
		return fill(at, "list_transform($1, lambda item: @numeric(item))", t.array(value))
	case target.array && spelled != target.spelled:
		return fill(at, "CAST($1 AS $2[])", t.array(value), spelled)
	case target.array:
		value = t.array(value)
	case target.name == "numeric" && target.modifiers == nil:
		return t.exactNumber(at, value)
	case target.name == "numeric" && constant.Kind < String:
		value = fill(at, "@decimal_digits($1)", value)
	case target.name == "int2" || target.name == "int4" || target.name == "int8":
		value = t.integer(at, value)
	case target.name == "bpchar" && (target.modifiers != nil || !at.Is("bpchar")), target.name == "varchar" && target.modifiers != nil:
		return fill(at, "left(CAST($1 AS VARCHAR), $2)", t.asText(value), append(target.modifiers, text(at, "1"))[0])
	case target.name == "text" || target.name == "varchar":
		value = t.asText(value)
	case target.name == "bytea" && constant.Kind == String:
		var bytes []byte
		if strings.HasPrefix(constant.Value(), `\x`) && pgtype.NewMap().Scan(pgtype.ByteaOID, pgtype.TextFormatCode, []byte(constant.Value()), &bytes) == nil {
			value = literal(value, compat.BlobText(bytes))
		}
	case target.name == "timestamp" && constant.Kind == String:
		value = literal(value, zoneOffset.ReplaceAllString(constant.Value(), "$1")) // the engine would shift the time by it
	case target.name == "regproc" && constant.Kind == String:
		value = literal(value, strings.TrimPrefix(constant.Value(), catalog.SystemSchema+"."))
	}
	return fill(at, "CAST($1 AS $2)", value, spelled)
}

// exactNumber casts to a numeric without a precision. A constant gets just the digits that it has.
func (t *translator) exactNumber(at, value *node) *node {
	if constant := value.bare(); constant.Kind == Parameter {
		return fill(at, "@widened($1)", constant)
	} else if constant.isNull() {
		return fill(at, "CAST(NULL AS DECIMAL(1,0))")
	}
	if constant := value.bare(); constant.Kind == String || constant.Kind == Number {
		if parts := plainNumber.FindStringSubmatch(constant.Value()); parts != nil {
			return fill(at, fmt.Sprintf("CAST($1 AS DECIMAL(%d,%d))", max(1, len(parts[1])+len(parts[2])), len(parts[2])), literal(value, constant.Value()))
		}
	}
	result := fill(at, "@numeric($1)", value)
	result.quotient, result.uncast = false, value
	return result
}

// elements reads a string such as '{a,"b c",NULL}'.
func (t *translator) elements(n *node) (elements nodes, ok bool) {
	if !strings.HasPrefix(n.Value(), "{") {
		return nil, false
	}
	var array pgtype.Array[*string]
	if err := pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(n.Value()), &array); err != nil || len(array.Dims) > 1 {
		t.refuse(n, invalidText, "malformed array literal, or one of several dimensions; write ARRAY[...]")
	}
	for _, element := range array.Elements {
		if element == nil {
			elements = append(elements, text(n, "NULL"))
		} else {
			elements = append(elements, literal(n, *element))
		}
	}
	return elements, true
}
