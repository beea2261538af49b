package tpch

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

// Query is one of the 22, with the reference's answer.
type Query struct {
	Number int
	SQL    string

	rows    [][]string
	inexact []bool // by column: its values are doubles, which depend on the order of summation
}

// Queries answers the 22 queries over the rows as they are now.
func (r *Reference) Queries(ctx context.Context) (queries []Query, err error) {
	err = r.eachText(ctx, "SELECT query FROM tpch_queries() ORDER BY query_nr", func(text string) error {
		queries = append(queries, Query{Number: len(queries) + 1, SQL: strings.TrimRight(text, "; \n")})
		return nil
	})
	for i := 0; err == nil && i < len(queries); i++ {
		err = r.answer(ctx, &queries[i])
	}
	return queries, err
}

func (r *Reference) answer(ctx context.Context, q *Query) error {
	err := r.eachText(ctx, "SELECT column_type FROM (DESCRIBE "+q.SQL+")", func(columnType string) error {
		q.inexact = append(q.inexact, columnType == "DOUBLE")
		return nil
	})
	if err != nil {
		return err
	}
	return r.eachText(ctx, "SELECT to_json(list_value(UNPACK(coalesce(COLUMNS(*)::VARCHAR, 'NULL'))))::VARCHAR FROM ("+q.SQL+")", func(line string) error {
		q.rows = append(q.rows, nil)
		return json.Unmarshal([]byte(line), &q.rows[len(q.rows)-1])
	})
}

// Check compares a result with the reference's. Cells are text, with NULL as "NULL" or "null", and dates as 1995-03-15.
// Decimals and integers must be equal; doubles may differ by the given share. Rows that tie may come in any order.
func (q Query) Check(rows [][]string, tolerance float64) error {
	if len(rows) != len(q.rows) {
		return fmt.Errorf("query %d gave %d rows, want %d", q.Number, len(rows), len(q.rows))
	}
	unmatched := slices.Clone(q.rows)
	for i, row := range rows {
		at := slices.IndexFunc(unmatched, func(want []string) bool { return q.sameRow(row, want, tolerance) })
		if at < 0 {
			return fmt.Errorf("query %d gave %q as row %d, want %q", q.Number, row, i+1, q.rows[i])
		}
		unmatched[at] = unmatched[0]
		unmatched = unmatched[1:]
	}
	return nil
}

func (q Query) sameRow(got, want []string, tolerance float64) bool {
	if len(got) != len(want) {
		return false
	}
	for i := range want {
		if got[i] == want[i] || got[i] == "null" && want[i] == "NULL" {
			continue
		}
		a, aIsNumber := new(big.Rat).SetString(got[i])
		b, bIsNumber := new(big.Rat).SetString(want[i])
		if !aIsNumber || !bIsNumber {
			return false
		}
		x, _ := a.Float64()
		y, _ := b.Float64()
		if a.Cmp(b) != 0 && (!q.inexact[i] || math.Abs(x-y) > tolerance*math.Abs(y)) {
			return false
		}
	}
	return true
}
