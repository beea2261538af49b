package filescan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

var looksLikeValue = regexp.MustCompile(`^-?\d+([.,]\d+)?$|^\d{4}-\d\d-\d\d`)

// fitsOf is the expression for the fits of one cell. Leading zeros and a plus sign keep a number text, as in a postcode.
func (t *Table) fitsOf(cell string) string {
	text, number := trimmed(cell), t.number(cell)
	var cases fitsCases
	cases.when(text+" IS NULL", fitsAll)
	if format := t.set.DateFormat; format != "" {
		parsed := "try_strptime(" + text + ", " + sqltext.String(format) + ")"
		cases.when(parsed+" = "+parsed+"::DATE", fitsDate|fitsTimestamp)
		cases.when(parsed+" IS NOT NULL", fitsTimestamp)
	}
	isInteger := "TRY_CAST(" + number + " AS BIGINT)::VARCHAR = " + number
	cases.when("strlen("+number+") < 16 AND "+isInteger, fitsInteger|fitsHugeInteger|fitsDouble|fitsGrouped)
	cases.when(fullMatch(number, `-?[1-9]\d{0,2}\.\d{3}`), fitsDouble|fitsGrouped)
	// Programs print a double with up to 17 digits.
	cases.when(reads(number, `-?((0|[1-9]\d*)?\.\d+([eE][+-]?\d+)?|[1-9][eE][+-]\d+)`, doubleType)+
		" AND (strlen("+number+") < 18 OR strlen(trim(regexp_replace("+number+`, '[-.]|[eE].*', '', 'g'), '0')) < 18)`, fitsDouble)
	cases.when(isInteger, fitsInteger|fitsHugeInteger)
	cases.when(fullMatch(number, `-?[1-9]\d{18,37}`), fitsHugeInteger)
	cases.when("lower("+text+") IN ('true', 'false')", fitsBoolean)
	if t.set.DateFormat == "" {
		cases.times(text)
	}
	return cases.sql()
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
