package filescan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// fits is the set of types that hold every cell of a column without changing it.
type fits uint16

const (
	fitsBoolean fits = 1 << iota
	fitsInteger
	fitsHugeInteger
	fitsDouble
	fitsDate
	fitsTimestamp
	fitsZoned
	fitsGrouped // an integer with a point before its last three digits, if it has more

	fitsAll = fitsGrouped<<1 - 1
)

func (f fits) narrowest() string {
	for i, name := range []string{"BOOLEAN", "BIGINT", "HUGEINT", doubleType, "DATE", "TIMESTAMP", zonedType} {
		if f&(1<<i) != 0 && f != fitsAll {
			return name
		}
	}
	return textType
}

func (f fits) mayBeGrouped() bool { return f&fitsGrouped != 0 && f.narrowest() == doubleType }

var looksLikeValue = regexp.MustCompile(`^-?\d+([.,]\d+)?$|^\d{4}-\d\d-\d\d`)

// fitsOf is the expression for the fits of one cell. Leading zeros and a plus sign keep a number text, as in a postcode.
func (t *Table) fitsOf(cell string) string {
	const timestamp = `\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?`
	text, number := trimmed(cell), t.number(cell)
	is := func(value, pattern, to string) string {
		return "regexp_full_match(" + value + ", '" + pattern + "') AND isfinite(TRY_CAST(" + value + " AS " + to + "))"
	}
	sql := "CASE"
	when := func(condition string, result fits) { sql += fmt.Sprintf(" WHEN %s THEN %d", condition, result) }
	when(text+" IS NULL", fitsAll)
	if format := t.set.DateFormat; format != "" {
		parsed := "try_strptime(" + text + ", " + sqltext.String(format) + ")"
		when(parsed+" = "+parsed+"::DATE", fitsDate|fitsTimestamp)
		when(parsed+" IS NOT NULL", fitsTimestamp)
	}
	isInteger := "TRY_CAST(" + number + " AS BIGINT)::VARCHAR = " + number
	when("strlen("+number+") < 16 AND "+isInteger, fitsInteger|fitsHugeInteger|fitsDouble|fitsGrouped)
	when(isInteger, fitsInteger|fitsHugeInteger)
	when("regexp_full_match("+number+`, '-?[1-9]\d{0,2}\.\d{3}')`, fitsDouble|fitsGrouped)
	// Programs print a double with up to 17 digits.
	when(is(number, `-?((0|[1-9]\d*)?\.\d+([eE][+-]?\d+)?|[1-9][eE][+-]\d+)`, doubleType)+
		" AND (strlen("+number+") < 18 OR strlen(trim(regexp_replace("+number+`, '[-.]|[eE].*', '', 'g'), '0')) < 18)`, fitsDouble)
	when("regexp_full_match("+number+`, '-?[1-9]\d{18,37}')`, fitsHugeInteger)
	when("lower("+text+") IN ('true', 'false')", fitsBoolean)
	if t.set.DateFormat == "" {
		when(is(text, `\d{4}-\d\d-\d\d`, "DATE"), fitsDate|fitsTimestamp)
		when(is(text, timestamp, "TIMESTAMP"), fitsTimestamp)
		when(is(text, timestamp+`(Z|[+-]\d\d(:?\d\d)?)`, "TIMESTAMPTZ"), fitsZoned)
	}
	return sql + " ELSE 0 END"
}

func trimmed(cell string) string { return "nullif(trim(" + cell + "), '')" }

// number spells a cell with a decimal point. With a decimal comma, a point that marks no thousands makes it no number.
func (t *Table) number(cell string) string {
	text := trimmed(cell)
	if t.set.DecimalSeparator != "," {
		return text
	}
	return "CASE WHEN regexp_full_match(" + text + `, '-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?') THEN translate(` + text + ", ',.', '.') ELSE translate(" + text + ", ',.', '.,') END"
}

// cellReader reads columns from rows whose cells have these names.
func (t *Table) cellReader(names []string) func(Column) string {
	return func(want Column) string {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, want.Name) })
		if i < 0 {
			return ""
		}
		value := trimmed(cell(i))
		switch whole, _ := digitsOf(want.Type.Name); {
		case want.Type.Name == textType && t.escapesFormulas():
			return "regexp_replace(" + cell(i) + ", " + sqltext.String("^'("+formulaStart+")") + `, '\1')`
		case want.Type.Name == textType:
			return cell(i)
		case whole >= 0 || isFloat(want.Type.Name):
			value = t.number(cell(i))
		case t.set.DateFormat != "" && (want.Type.Name == "DATE" || strings.HasPrefix(want.Type.Name, "TIMESTAMP")):
			return cast("strptime("+value+", "+sqltext.String(t.set.DateFormat)+")", want.Type)
		}
		if t.declared == nil {
			return cast(value, want.Type)
		}
		return t.conversion(want).of(value, Type{Name: textType}, want.Type, 0)
	}
}

// formulaStart matches text that a spreadsheet would run, and what escaping makes of such text, so that it can be undone.
const formulaStart = `'*[=+\-@\t\r]`

var formula = regexp.MustCompile("^" + formulaStart)

func (t *Table) escapesFormulas() bool { return t.set.EscapeFormulas != nil && *t.set.EscapeFormulas }

func (t *Table) headerName(text string) string {
	if t.escapesFormulas() && formula.MatchString(text) {
		text = strings.TrimPrefix(text, "'")
	}
	return strings.TrimSpace(text)
}
