//go:build interop

package spark

import (
	"encoding/json"
	"flag"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/tpch"
)

var scale = flag.Float64("scale", 0.01, "the scale factor of TPC-H")

// tolerance allows for Spark's average of decimals, which it rounds to six places.
const tolerance = 1e-4

func cells(a answer) [][]string {
	rows := make([][]string, len(a.Rows))
	for i, row := range a.Rows {
		for _, cell := range row {
			text := "NULL"
			if json.Unmarshal(cell, &text) != nil {
				text = string(cell)
			}
			rows[i] = append(rows[i], text)
		}
	}
	return rows
}

func TestTPCHAgreesOnBothEngines(t *testing.T) {
	ctx, n := t.Context(), start(t)
	reference, err := tpch.Generate(ctx, t.TempDir(), *scale)
	expect.NoError(t, err)
	defer reference.Close()
	expect.NoError(t, reference.Load(ctx, n.REST))
	n.CLI("flush")
	expect.NoError(t, reference.Change(ctx, n.REST, 0))
	queries, err := reference.Queries(ctx)
	if err != nil || len(queries) != 22 {
		t.Fatalf("%d queries, %v", len(queries), err)
	}
	if !*full { // an aggregate, a correlated subquery, and NOT IN
		queries = []tpch.Query{queries[0], queries[3], queries[15]}
	}
	before := executors(t)
	for _, q := range queries {
		for _, engine := range []string{"spark", "embedded"} {
			started := time.Now()
			a, err := n.ask(ctx, engine, wire.SQLRequest{SQL: q.SQL, Database: tpch.Database})
			t.Logf("query %d, %s: %v", q.Number, engine, time.Since(started).Round(time.Millisecond))
			if err == nil {
				err = q.Check(cells(a), tolerance)
			}
			if err != nil {
				t.Errorf("query %d, %s: %v", q.Number, engine, err)
			}
		}
	}
	for i, after := range executors(t) {
		if t.Logf("executor %s ran %d tasks", after.ID, after.CompletedTasks-before[i].CompletedTasks); after.CompletedTasks <= before[i].CompletedTasks {
			t.Errorf("executor %s ran no task", after.ID)
		}
	}
}
