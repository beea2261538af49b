package dialect

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/query/catalog"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// keywords are never operands, and so never the names of columns.
var keywords = setOf(`all and anti any some as asc asof asymmetric between both by collate create cross desc describe distinct drop else end except fetch
	for from full group having ilike in inner intersect into is isnull join lambda lateral leading left like limit natural not notnull offset on
	only or order outer pivot placing positional qualify right select semi similar summarize symmetric table tablesample then to trailing union
	unpivot using when where window with`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (n *node) isKeyword() bool { return n.Kind == Word && keywords[n.Value()] }

// operand reads a value with its subscripts, fields and casts. It returns nil if none comes next.
func (t *translator) operand(c *cursor) *node {
	value := t.primary(c)
	for value != nil && t.err == nil {
		t.limit(value, value.size)
		switch n := c.peek(0); {
		case n.Is("::"):
			c.next()
			value = t.cast(value, t.typeName(c))
		case n.opens("["):
			value = t.subscript(value, c.next())
		case n.Is(".") && c.peek(1).Is("*"):
			value = operand(value, c.next(), c.next())
			value.expands = true
		case n.Is(".") && c.peek(1).IsName():
			label := c.peek(1).Value()
			if value = operand(value, c.next(), c.next()); c.peek(0).opens("(") {
				value = operand(value, t.brackets(c.next(), atStatement))
			}
			value.named(label)
		case n.Is("collate") && c.peek(1).IsName():
			c.next()
			name := c.dotted()
			if !slices.Contains([]string{"default", "c", "posix", "ucs_basic"}, sqltext.Fold(name[len(name)-1].Value())) {
				value = operand(value, n, join(name...)).named(value.label)
			}
		default:
			return value
		}
	}
	return value
}

func (n *node) named(label string) *node {
	n.label, n.labelled = label, label != ""
	return n
}

func (t *translator) primary(c *cursor) *node {
	n := c.peek(0)
	switch {
	case n.parts != nil:
		return t.group(c.next())
	case n.Kind == String:
		value := c.next().Value()
		// PostgreSQL joins strings that only a line break parts.
		for c.peek(0).Kind == String && strings.Contains(t.Source[c.peek(-1).end():c.peek(0).Start], "\n") {
			value += c.next().Value()
		}
		if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
			t.refuse(n, notUTF8, "a string must be UTF-8 text without NUL characters")
		}
		if n.Text == sqltext.String(value) {
			return operand(n)
		}
		return literal(n, value)
	case n.Kind == Number, n.Kind == Parameter:
		return operand(c.next())
	case !n.IsName(), n.isKeyword() && (!n.Is("left", "right") || !c.peek(1).opens("(")), n.Is("operator") && c.peek(1).opens("("),
		n.Is("explain") && c.i == 0, n.Is("analyze") && c.peek(-1).Is("explain"):
		return nil
	case n.Is("array") && c.peek(1).parts != nil:
		return operand(c.next(), t.brackets(c.next(), atStatement)).named("array")
	case n.Is("null", "true", "false"):
		return fill(n, "$1", c.next())
	}
	if value := t.typedLiteral(c); value != nil {
		return value
	}
	name := c.dotted()
	if c.peek(0).opens("(") {
		return t.call(name, c)
	}
	if n.Kind == Word && len(name) == 1 {
		if value := t.sessionValue(n); value != nil {
			return value.named(n.Value())
		}
	}
	// The engine knows the catalog's relations by their last name alone.
	if len(name) >= 5 && isCatalogSchema(n.Value()) {
		name = name[2:]
	}
	column := operand(name...).named(name[len(name)-1].Value())
	column.column = true
	return column
}

func isCatalogSchema(name string) bool {
	return name == catalog.SystemSchema || name == catalog.InformationSchema
}

func (t *translator) group(group *node) *node {
	value := operand(t.brackets(group, atStatement))
	switch inner := value.inner(); {
	case group.opens("case"):
		value.label = "case"
	case !group.opens("("):
	case len(inner) == 1 && inner[0].operand && (inner[0].parts == nil || inner[0].relation != nil):
		value.named(inner[0].label).relation = inner[0].relation
	case len(inner) == 1:
		value.label, value.labelled, value.textual = inner[0].label, inner[0].labelled, inner[0].textual
		value.interval = inner[0].interval
	case inner.at(0).Is("select"):
		value.named(inner.at(1).label)
	}
	return value
}

// bare returns what stands within brackets that hold one operand.
func (n *node) bare() *node {
	for len(n.parts) == 3 && n.parts[0].Is("(") && n.parts[1].operand {
		n = n.parts[1]
	}
	return n
}

// use returns what is known of a parameter.
func (t *translator) use(parameter *node) *Param {
	number := parameter.number()
	if t.uses[number] == nil {
		t.uses[number] = &Param{Number: number}
	}
	return t.uses[number]
}

// array reads a string or a parameter as PostgreSQL's text for an array.
func (t *translator) array(n *node) *node {
	switch n = n.bare(); n.Kind {
	case Parameter:
		t.use(n).Array = true
	case String:
		if elements, ok := t.elements(n); ok {
			return fill(n, "[$1]", listOf(n, elements))
		}
	}
	return n
}
