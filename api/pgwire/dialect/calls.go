package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// functions holds, by name and number of arguments, what the engine lacks or would compute otherwise.
var functions = map[string]string{
	"round/1": "@round_even($1)",
	"trunc/1": "trunc(@widened($1))",
	"sign/1":  "CAST(sign($1) AS DOUBLE)",
	"div/2":   "trunc(@widened(@settled(@integral($1) // @integral($2), $1 % $2)))",

	"btrim/1":               "trim($1)",
	"btrim/2":               "trim($1, $2)",
	"octet_length/1":        "@octet_length($1)",
	"to_hex/1":              "lower(to_hex($1))",
	"quote_ident/1":         "@quote_ident($1)",
	"parse_ident/1":         "@parse_ident($1)",
	"quote_literal/1":       "@quote_literal($1)",
	"regexp_like/2":         "regexp_matches($1, $2)",
	"string_to_array/2":     "CASE WHEN $1 = '' THEN []::VARCHAR[] ELSE string_split($1, $2) END",
	"string_to_table/2":     "unnest(string_split($1, $2))",
	"statement_timestamp/0": "now()",
	"clock_timestamp/0":     "now()",
	"date_bin/3":            "time_bucket(CAST($1 AS INTERVAL), $2, $3)",
	"date/1":                "CAST($1 AS DATE)",

	"array_length/2":    "nullif(array_length($1, $2), 0)",
	"array_upper/2":     "nullif(array_length($1, $2), 0)",
	"array_lower/2":     "CASE WHEN array_length($1, $2) > 0 THEN 1 END",
	"cardinality/1":     "len($1)",
	"generate_series/2": "unnest(generate_series($1, $2))",
	"generate_series/3": "unnest(generate_series($1, $2, $3))",
	"_pg_expandarray/1": "unnest(list_transform($1, lambda x, n: {'x': x, 'n': n}))",

	"to_jsonb/1":                 "to_json($1)",
	"json_typeof/1":              "@json_typeof($1)",
	"json_array_length/1":        "CAST(json_array_length($1) AS BIGINT)",
	"json_array_elements/1":      "unnest(@json_items($1))",
	"json_array_elements_text/1": "unnest(@json_texts($1))",
	"json_object_keys/1":         "unnest(json_keys($1))",

	"format_type/2":                "@format_type($1, $2)",
	"to_regtype/1":                 "@type_oid($1)",
	"pg_encoding_to_char/1":        "'UTF8'",
	"pg_client_encoding/0":         "'UTF8'",
	"pg_is_in_recovery/0":          "false",
	"pg_is_other_temp_schema/1":    "false",
	"pg_my_temp_schema/0":          "0",
	"pg_relation_is_publishable/1": "false",
	"pg_partition_ancestors/1":     "CAST(NULL AS BIGINT)",
	"pg_has_role/2":                "true",
	"pg_has_role/3":                "true",
	"pg_table_size/1":              "CAST(NULL AS BIGINT)",
	"pg_relation_size/1":           "CAST(NULL AS BIGINT)",
	"pg_total_relation_size/1":     "CAST(NULL AS BIGINT)",
	"pg_database_size/1":           "CAST(NULL AS BIGINT)",
	"pg_advisory_unlock_all/0":     "CAST(NULL AS VARCHAR)", // pools send it; no lock can be held
}

var renamed = map[string]string{"every": "bool_and", "json_build_object": "json_object", "json_build_array": "json_array"}

// call reads a function's arguments, and its FILTER and OVER.
func (t *translator) call(name nodes, c *cursor) *node {
	if len(name) == 3 && isCatalogSchema(name[0].Value()) {
		name, t.Introspects = name[2:], true
	}
	at, group := name[len(name)-1], c.next()
	if at.Is("cast") && len(name) == 1 {
		return t.castCall(at, group)
	}
	brackets := t.brackets(group, atStatement)
	suffix := t.callSuffix(c)
	if order := suffix.at(2).parts; at.Is("percentile_cont") && len(order) > 4 && order[3].operand {
		order[3] = fill(at, "($1) * 1e0", order[3]) // the engine would round the result to a decimal's scale
	}
	rest := join(append(nodes{brackets}, suffix...)...)
	var result *node
	if function := strings.Replace(at.Value(), "jsonb_", "json_", 1); len(name) == 1 {
		result = t.function(at, function, brackets.inner(), rest)
	}
	if result == nil {
		result = operand(join(name...), rest)
	}
	result.quotient = result.quotient || at.Is("avg")
	result.interval = at.Is("age") || brackets.inner().at(0).interval && at.Is("sum", "avg", "min", "max")
	result.expands = result.expands || at.Is("columns")
	return result.named(at.Value())
}

func (t *translator) callSuffix(c *cursor) (suffix nodes) {
	for {
		switch n := c.peek(0); {
		case n.Is("within") && c.peek(1).Is("group") && c.peek(2).opens("("):
			suffix = append(suffix, c.next(), c.next(), t.brackets(c.next(), atStatement))
		case n.Is("filter", "over") && c.peek(1).opens("("):
			suffix = append(suffix, c.next(), t.brackets(c.next(), atStatement))
		case n.Is("over") && c.peek(1).IsName() && !c.peek(1).isKeyword():
			suffix = append(suffix, c.next(), c.next())
		default:
			return suffix
		}
	}
}

func (t *translator) castCall(at, group *node) *node {
	inner := group.inner()
	as := slices.IndexFunc(inner, func(n *node) bool { return n.Is("as") })
	if as < 1 {
		return t.refuse(at, syntaxError, "syntax error: write CAST(value AS type)")
	}
	value, c := join(t.sequence(inner[:as], atStatement)...), &cursor{nodes: inner, i: as + 1}
	target := t.typeName(c)
	target.spelled = join(append(nodes{target.spelled}, inner[c.i:]...)...)
	return t.cast(value, target)
}

// function returns nil for a call that stays as it is. rest is all that follows the name.
func (t *translator) function(at *node, function string, inner nodes, rest *node) *node {
	arguments := inner.split(",")
	first, count := arguments.at(0), len(arguments)
	if strings.HasPrefix(function, "regexp_") && (count == 2 || count == 3 && function == "regexp_replace" || count == 4 && arguments[3].Text == "'g'") {
		arguments[1] = multiline(arguments[1].bare())
	}
	switch {
	case function == "regexp_replace" && count >= 3:
		return fill(at, "regexp_replace($1)", listOf(at, arguments))
	case renamed[function] != "":
		return operand(text(at, renamed[function]), rest)
	case function == "json_agg":
		return fill(at, "to_json(list $1)", rest)
	case function == "sum" && t.divides:
		return fill(at, "@total(sum $1, min $1)", rest)
	case function == "round" && count == 1 && first.quotient:
		return roundedQuotient(at, first)
	case count == 1 && first.bare().divided != nil && at.Is("floor", "ceil", "ceiling", "trunc"):
		return fill(at, cmp.Or(functions[function+"/1"], function+"($1)"), settled(first))
	case count > 1 && at.Is("coalesce", "nullif", "greatest", "least"):
		return fill(at, function+"($1)", listOf(at, t.allQuoted(arguments, first)))
	case count > 0 && at.Is("concat", "concat_ws"):
		for i, argument := range arguments {
			arguments[i] = t.asText(argument)
		}
		return fill(at, function+"($1)", listOf(at, arguments))
	case at.Is("corr", "regr_slope", "regr_intercept", "regr_r2"):
		return fill(at, "nullif("+function+" $1, 'NaN'::DOUBLE)", rest)
	case function == "date_trunc" && first.Kind == String && slices.Contains([]string{"century", "millennium"}, sqltext.Fold(first.Value())):
		return t.refuse(first, notSupported, "date_trunc does not support centuries and millennia")
	case (function == "round" || function == "trunc") && count == 2:
		// No digit that the cast would lose can matter here.
		if uncast := first.bare().uncast; uncast != nil {
			first = uncast
		}
		return fill(at, function+"(@decimal_digits($1), $2)", first, arguments[1])
	case function == "extract" && inner.at(1).Is("from") && len(inner) > 2:
		return extract(at, inner[0], join(inner[2:]...))
	case function == "date_part" && count == 2 && first.Kind == String:
		return fill(at, "CAST($1 AS DOUBLE)", extract(at, first, arguments[1]))
	case function == "substring", function == "substr":
		return substring(at, inner)
	case function == "regexp_matches":
		return t.refuse(at, notSupported, "regexp_matches is not supported; use ~ to test, regexp_match for the first match or regexp_extract_all for all")
	case function == "regexp_match" && count == 2:
		return t.regexpMatch(at, first, arguments[1].bare())
	case function == "format" && count > 0:
		return t.format(at, first.bare(), arguments[1:])
	case (function == "to_char" || function == "to_date" || function == "to_timestamp") && count == 2:
		return t.timeFormat(at, function, first, arguments[1].bare())
	case strings.HasPrefix(function, "json_extract_path") && count > 1:
		operator := text(at, "#>"+">"[:strings.Count(function, "_text")%2])
		return t.binary(first, operator, fill(at, "[$1]", listOf(at, arguments[1:])))
	}
	if template := functions[function+"/"+strconv.Itoa(count)]; template != "" {
		return fill(at, template, arguments...)
	}
	return t.sessionCall(at, function, arguments)
}

// extract gives a numeric, so that dividing it keeps the fraction, and seconds with theirs.
func extract(at, field, value *node) *node {
	if field.Kind != String && !field.IsName() {
		return nil
	}
	switch name := strings.ToLower(field.Value()); name {
	case "second", "seconds", "sec", "secs", "s":
		return fill(at, "(CAST(date_part('microsecond', $1) AS DECIMAL(9,0)) * 0.000001)", value)
	case "millisecond", "milliseconds", "msec", "msecs", "ms":
		return fill(at, "(CAST(date_part('microsecond', $1) AS DECIMAL(9,0)) * 0.001)", value)
	case "epoch", "julian":
		return fill(at, "CAST(date_part($2, $1) AS DECIMAL(24,6))", value, literal(field, name))
	default:
		return fill(at, "CAST(date_part($2, $1) AS DECIMAL(18,0))", value, literal(field, name))
	}
}

// substring counts positions before the start of the text, where the engine would count from its end.
func substring(at *node, inner nodes) *node {
	arguments := inner.split(",", "from", "for")
	if separator := slices.IndexFunc(inner, func(n *node) bool { return n.Is("from", "for") }); inner.at(separator).Is("for") && len(arguments) > 1 {
		arguments = nodes{arguments[0], append(arguments[2:], text(at, "1"))[0], arguments[1]}
	}
	switch {
	case len(arguments) == 2:
		return fill(at, "@substring_from($1, $2)", arguments...)
	case len(arguments) == 3:
		return fill(at, "@substring_for($1, $2, $3)", arguments...)
	}
	return nil
}
