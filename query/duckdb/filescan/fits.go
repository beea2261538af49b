package filescan

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// fits is the set of types that hold some texts without changing what they say.
type fits uint16

const (
	fitsBoolean fits = 1 << iota
	fitsInteger
	fitsHugeInteger
	fitsDouble
	fitsDate
	fitsTimestamp
	fitsZoned
	fitsGrouped // an integer, perhaps with a point before its last three digits

	fitsAll = fitsGrouped<<1 - 1 // as there is no text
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

// fitsCases builds the expression for the fits of one text. The first case that holds decides.
type fitsCases []string

func (c *fitsCases) when(condition string, result fits) {
	*c = append(*c, fmt.Sprintf("WHEN %s THEN %d", condition, result))
}

// times adds ISO 8601, as far as microseconds hold it.
func (c *fitsCases) times(text string) {
	const timestamp = `\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?`
	c.when("NOT "+text+" LIKE '____-__-__%'", 0)
	c.when(reads(text, `\d{4}-\d\d-\d\d`, "DATE"), fitsDate|fitsTimestamp)
	c.when(reads(text, timestamp, "TIMESTAMP"), fitsTimestamp)
	c.when(reads(text, timestamp+`(Z|[+-]\d\d(:?\d\d)?)`, "TIMESTAMPTZ"), fitsZoned)
}

func (c *fitsCases) sql() string { return "CASE " + strings.Join(*c, " ") + " ELSE 0 END" }

func fullMatch(text, pattern string) string {
	return "regexp_full_match(" + text + ", '" + pattern + "')"
}

func reads(text, pattern, as string) string {
	return fullMatch(text, pattern) + " AND isfinite(TRY_CAST(" + text + " AS " + as + "))"
}

// fitsOfRows is the aggregate that runs each test over all rows.
func fitsOfRows(tests []string) string {
	return "[" + sqltext.List(tests, func(test string) string { return fmt.Sprintf("coalesce(bit_and(%s), %d)", test, fitsAll) }) + "]"
}

// decode reads a value from the first row of a source. With no row, it is JSON's null.
func (t *Table) decode(ctx context.Context, into any, value, source string) error {
	text, err := t.prober.Text(ctx, "SELECT coalesce((SELECT to_json("+value+") FROM "+source+" LIMIT 1), 'null')::VARCHAR")
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), into)
}
