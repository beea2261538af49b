package ways_test

import (
	"flag"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/suite"
	"github.com/freshetdb/freshet/test/tpch"
)

var scale = flag.Float64("scale", 0.01, "the scale factor of TPC-H")

func TestTPCHEqualsPlainDuckDB(t *testing.T) {
	ctx, node := t.Context(), suite.Start(t, binary, "--sync-interval", "24h", "--sql-cache", "0")
	reference, err := tpch.Generate(ctx, t.TempDir(), *scale)
	expect.NoError(t, err)
	defer reference.Close()
	expect.NoError(t, reference.Load(ctx, node.REST))
	node.CLI("flush")
	expect.NoError(t, reference.Change(ctx, node.REST, 0))
	node.CLI("flush")
	expect.NoError(t, reference.Change(ctx, node.REST, 1))
	queries, err := reference.Queries(ctx)
	expect.NoError(t, err)
	if len(queries) != 22 {
		t.Fatalf("there are %d queries", len(queries))
	}
	eachWay(t, node, newKey(node, "analyst", "--read-only", "--database", tpch.Database), func(t *testing.T, run way) {
		for _, q := range queries {
			rows, err := run(ctx, q.SQL)
			if err == nil {
				err = q.Check(rows, 1e-12)
			}
			if err != nil {
				t.Errorf("query %d: %v", q.Number, err)
			}
		}
	})
	node.WantSQL("SELECT lag_changes > 0, lake_position > 0 FROM sys.sync WHERE container = 'lineitem'", "[[true,true]]")
}
