package dialect

import (
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// spaces are what the embedded engine trims by default. Spark would trim only the first.
const spaces = "' \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000'"

type signature struct {
	name  string
	arity int
}

// forms are the operators, and the syntax that the parser turns into calls.
var forms = map[signature]string{
	{"+", 1}: "(+ %s)", {"-", 1}: "(- %s)", {"~", 1}: "(~ %s)",
	{"+", 2}: "(%s + %s)", {"-", 2}: "(%s - %s)", {"*", 2}: "(%s * %s)", {"%", 2}: "(%s %% %s)",
	{"&", 2}: "(%s & %s)", {"|", 2}: "(%s | %s)", {"||", 2}: "(%s || %s)",
	{"^", 2}: "power(%s, %s)", {"**", 2}: "power(%s, %s)",
	// Spark would round a quotient of decimals.
	{"/", 2}: "(%s / CAST(%s AS DOUBLE))",
	// The bitwise operations refuse all but integers, which the two engines divide alike.
	{"//", 2}: "((%s | 0) div (%s | 0))",

	// Spark's LIKE would take a backslash for an escape.
	{"~~", 2}: `(%s LIKE replace(%s, '\\', '\\\\'))`, {"!~~", 2}: `(%s NOT LIKE replace(%s, '\\', '\\\\'))`,
	{"~~*", 2}: `(%s ILIKE replace(%s, '\\', '\\\\'))`, {"!~~*", 2}: `(%s NOT ILIKE replace(%s, '\\', '\\\\'))`,
	{"like_escape", 3}: "`like`(%s, %s, %s)", {"not_like_escape", 3}: "(NOT `like`(%s, %s, %s))",
	{"ilike_escape", 3}: "`ilike`(%s, %s, %s)", {"not_ilike_escape", 3}: "(NOT `ilike`(%s, %s, %s))",
	{"regexp_matches", 2}: "(%s RLIKE %s)", {"regexp_full_match", 2}: `(%s RLIKE concat('\\A(?:', %s, ')\\z'))`,

	// Spark's functions of these names take their arguments the other way round.
	{"trim", 2}: "TRIM(BOTH %[2]s FROM %[1]s)", {"ltrim", 2}: "TRIM(LEADING %[2]s FROM %[1]s)",
	{"rtrim", 2}: "TRIM(TRAILING %[2]s FROM %[1]s)", {"position", 2}: "instr(%s, %s)",

	{"trim", 1}: "TRIM(BOTH " + spaces + " FROM %s)", {"ltrim", 1}: "TRIM(LEADING " + spaces + " FROM %s)",
	{"rtrim", 1}: "TRIM(TRAILING " + spaces + " FROM %s)", {"unnest", 1}: "explode(%s)",
}

// units are what INTERVAL n UNIT becomes.
var units = map[string]string{
	"to_years": "make_ym_interval(%s)", "to_quarters": "make_ym_interval(0, 3 * %s)", "to_months": "make_ym_interval(0, %s)",
	"to_weeks": "make_dt_interval(7 * %s)", "to_days": "make_dt_interval(%s)", "to_hours": "make_dt_interval(0, %s)",
	"to_minutes": "make_dt_interval(0, 0, %s)", "to_seconds": "make_dt_interval(0, 0, 0, %s)",
	"to_milliseconds": "make_dt_interval(0, 0, 0, %s / 1000)",
}

// dateParts are the fields of EXTRACT that Spark counts differently, or lacks.
var dateParts = map[string]string{
	"dow": "(dayofweek(%s) - 1)", "dayofweek": "(dayofweek(%s) - 1)", "isodow": "(weekday(%s) + 1)",
	"second": "second(%s)", "seconds": "second(%s)", "sec": "second(%s)", "secs": "second(%s)", "s": "second(%s)",
	// A date, or a timestamp without a zone, counts as one in UTC.
	"epoch": "(CASE WHEN typeof(%[1]s) = 'timestamp' THEN unix_micros(CAST(%[1]s AS TIMESTAMP_LTZ)) " +
		"ELSE timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', CAST(%[1]s AS TIMESTAMP_NTZ)) END / 1E6)",
}

// syntax prints a call that stands for syntax, and reports whether n is one.
func (p *printer) syntax(n node) (string, bool) {
	name, arguments := n.Function(), n.Arguments()
	var printed string
	switch form := forms[signature{name, len(arguments)}]; {
	case form != "":
		if name == "unnest" {
			if p.unnests++; p.unnests > 1 { // Spark would give every combination
				p.lacks(n, "more than one unnest in a select list")
			}
		}
		if strings.HasPrefix(name, "regexp_") && p.view != "" {
			p.differs(n, "a regular expression")
		}
		operands := make([]any, len(arguments))
		for i, argument := range arguments {
			operands[i] = p.expression(argument)
		}
		printed = fmt.Sprintf(form, operands...)
	case name == "list_value":
		printed = "array(" + p.list(arguments) + ")"
	case name == "row":
		printed = "`struct`(" + p.list(arguments) + ")"
	case name == "struct_pack":
		printed = "named_struct(" + sqltext.List(n.Children("arguments"), p.member) + ")"
	case name == "map" && len(arguments) == 2 && arguments[0].Function() == "list_value":
		printed = "map_from_arrays(" + p.list(arguments) + ")"
	case units[name] != "" && len(arguments) == 1:
		printed = fmt.Sprintf(units[name], p.amount(arguments[0]))
	case name == "date_part" && len(arguments) == 2:
		printed = p.extract(arguments[0], arguments[1])
	case name == "->>" && len(arguments) == 2:
		printed = p.jsonText(arguments[0], arguments[1])
	case p.isInList(n):
		printed = p.inListValue(arguments[1], arguments[0])
	default:
		return "", false
	}
	p.plainArguments(n)
	return printed, true
}

func (p *printer) member(argument node) string {
	name, value := argument.Text("name"), argument.Child("expression")
	if names := value.Texts("column_names"); name == "" && names != nil {
		name = names[len(names)-1]
	}
	return String(name) + ", " + p.expression(value)
}

// amount drops the parser's call of trunc, which on Spark is for dates. A cast truncates there.
func (p *printer) amount(n node) string {
	if truncated := n.Child("child"); truncated.Function() == "trunc" {
		return "CAST(" + p.list(p.plainArguments(truncated)) + " AS INT)"
	}
	return p.expression(n)
}

func (p *printer) extract(field, value node) string {
	name, isText := p.textOf(field)
	if form := dateParts[strings.ToLower(name)]; form != "" {
		return p.fill(form, p.expression(value))
	}
	if !isText {
		p.refuse(field, "on Spark, the field of date_part must be a string or a parameter")
	}
	return "date_part(" + String(name) + ", " + p.expression(value) + ")"
}
