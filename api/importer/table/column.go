package table

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/freshetdb/freshet/analytical/schema/scalar"
	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/shellword"
)

// reading is one way to take a column's text. The empty set of readings is text.
type reading uint8

const (
	asBoolean reading = 1 << iota
	asNumber          // as JSON writes it
	asGrouped         // with a decimal point and marks between thousands
	asComma           // with a decimal comma
	asDayFirst
	asMonthFirst

	numeric = asNumber | asGrouped | asComma
)

// witness is a value that a message can point to.
type witness struct {
	line  int64
	value string
}

func (w *witness) keepFirst(line int64, value []byte) {
	if w.line == 0 {
		*w = witness{line, string(value[:min(len(value), 60)])}
	}
}

// column collects what the values of a column allow.
type column struct {
	name    string
	label   []byte // the name as JSON, and a colon
	unnamed bool

	readings reading // those that every value so far allows; after decide, at most one
	values   int64
	numbers  int64
	fraction witness // a number that is not a plain integer
	tooExact witness // a number that a double cannot hold
	notPlain witness // a value that is not a plain number
	repeats  int64   // how often that value occurs
}

func newColumn(name, written string) *column {
	return &column{name: name, label: append(records.AppendString(nil, []byte(name)), ':'), unnamed: written == "", readings: ^reading(0)}
}

func (c *column) observe(line int64, cell []byte) {
	if cell = bytes.TrimSpace(cell); len(cell) == 0 {
		return
	}
	c.values++
	var allowed reading
	number := cell
	if plainNumber(cell) {
		c.numbers++
		allowed = asNumber | asGrouped
		if isInteger(cell) {
			allowed = numeric
		}
	} else if c.notPlain.keepFirst(line, cell); string(cell) == c.notPlain.value {
		c.repeats++
	}
	for r := asBoolean; r <= asMonthFirst; r <<= 1 {
		if c.readings&r&^allowed != 0 {
			if converted, ok := convert(r, cell); ok {
				if allowed&numeric == 0 {
					number = converted
				}
				allowed |= r
			}
		}
	}
	if c.readings &= allowed; c.readings&numeric != 0 {
		if !isInteger(cell) {
			c.fraction.keepFirst(line, cell)
		}
		if c.tooExact.line == 0 && !scalar.FitsDouble(number) {
			c.tooExact.keepFirst(line, cell)
		}
	}
}

// decideTypes settles every column, or names all that are ambiguous.
func (f *file) decideTypes() error {
	var questions []string
	for _, c := range f.columns {
		if c.values == 0 || c.name == "id" || slices.Contains(f.Text, c.name) || slices.Contains(f.Text, "*") {
			c.readings = 0
			continue
		}
		if c.fraction.line > 0 && c.tooExact.line > 0 { // no numeric column holds both
			c.readings &^= numeric
			c.notPlain.keepFirst(c.tooExact.line, []byte(c.tooExact.value))
		}
		if question := f.decide(c); question != "" {
			questions = append(questions, fmt.Sprintf("%s, or --text %s to keep the column as text", question, shellword.Quote(c.name)))
		}
	}
	if len(questions) > 0 {
		return fault.New(fault.Invalid, "%s", strings.Join(questions, "\n"))
	}
	return nil
}

// decide leaves the column with one reading or none, or returns what the user has to settle.
func (f *file) decide(c *column) (question string) {
	about := func(w witness, format string, args ...any) string {
		return fmt.Sprintf("line %d: %q in column %q ", w.line, w.value, c.name) + fmt.Sprintf(format, args...)
	}
	const settleDecimal = "add --decimal comma (1.234,5) or --decimal point (1,234.5)"
	possible := c.readings
	c.readings = 0
	switch dates := possible & (asDayFirst | asMonthFirst); {
	case possible&asBoolean != 0:
		c.readings = asBoolean
	case possible&asNumber != 0 && c.fraction.line == 0:
		c.readings = asNumber
	case possible&numeric != 0 && f.Decimal != "":
		if c.readings = possible & map[string]reading{"comma": asComma, "point": asGrouped}[f.Decimal]; c.readings == 0 {
			return about(c.fraction, "does not fit --decimal %s: change that flag", f.Decimal)
		}
	case possible&asNumber != 0 && (possible&asComma == 0 || f.dialect.Delimiter != ";"):
		c.readings = asNumber
	case possible&asNumber != 0:
		return about(c.fraction, "may have a decimal point or a point between thousands: %s", settleDecimal)
	case possible&numeric != 0:
		return about(c.notPlain, "looks like a number with a decimal comma or grouped thousands: %s", settleDecimal)
	case dates != 0 && f.Dates != "":
		if c.readings = dates & map[string]reading{"dmy": asDayFirst, "mdy": asMonthFirst}[f.Dates]; c.readings == 0 {
			return fmt.Sprintf("column %q has dates that do not fit --dates %s: change that flag", c.name, f.Dates)
		}
	case dates == asDayFirst|asMonthFirst:
		return about(c.notPlain, "is a date whose day and month could be either way round: add --dates dmy or --dates mdy")
	case dates != 0:
		f.Note(about(c.notPlain, "stays text; --dates %s would make dates of the column", map[reading]string{asDayFirst: "dmy", asMonthFirst: "mdy"}[dates]))
	case c.numbers*2 > c.values && c.numbers+c.repeats == c.values && !strings.ContainsFunc(c.notPlain.value, unicode.IsDigit):
		f.Note(about(c.notPlain, "makes the whole column text; if it means no value, import into an empty container with --null %s",
			shellword.Quote(c.notPlain.value)))
	case c.numbers*2 > c.values:
		f.Note(about(c.notPlain, "would not survive as a number, so the whole column is text"))
	}
	return ""
}

func (c *column) appendValue(dst, cell []byte) []byte {
	if c.readings == 0 {
		return records.AppendString(dst, cell)
	}
	if cell = bytes.TrimSpace(cell); len(cell) == 0 {
		return append(dst, "null"...)
	}
	if c.readings != asNumber {
		cell, _ = convert(c.readings, cell)
	}
	return append(dst, cell...)
}
