package query_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb"
	"github.com/freshetdb/freshet/query/encode"
)

// node is real tables, a real lake and the real engine over an in-memory catalog. Only Flush writes its lake.
type node struct {
	tb       testing.TB
	dir      string
	spillDir string
	source   *analyticaltest.Source
	tables   *analytical.Tables
	engine   *duckdb.Engine
	runner   *query.Runner
	database string // of its requests
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func newNode(tb testing.TB, systemTables ...query.SystemTable) *node {
	tb.Helper()
	return newNodeWith(tb, duckdb.Options{}, systemTables...)
}

func newNodeWith(tb testing.TB, options duckdb.Options, systemTables ...query.SystemTable) *node {
	tb.Helper()
	// The folder's name would be a glob, a Hive partition and the end of a string, if it were not kept as text.
	n := &node{tb: tb, dir: filepath.Join(tb.TempDir(), "it's [a]*?", "id=7"), source: analyticaltest.NewSource(tb)}
	lakeDir, cacheDir := filepath.Join(n.dir, "lake"), filepath.Join(n.dir, "cache")
	store := must(lake.Open(tb.Context(), lakeDir, lake.Options{}))(tb)
	n.tables = must(analytical.Open(analytical.Config{Lake: store, Source: n.source, CacheDir: cacheDir, SyncInterval: analytical.Manual}))(tb)
	options.SpillDir, options.ReadableDirs = cmp.Or(options.SpillDir, filepath.Join(cacheDir, "spill")), []string{lakeDir, cacheDir}
	n.spillDir, n.engine = options.SpillDir, must(duckdb.Open(options))(tb)
	tb.Cleanup(func() { _, _, _ = n.engine.Close(), n.tables.Close(), store.Close() })
	n.runner = must(query.New(query.Config{Tables: n.tables, Engine: n.engine, SystemTables: systemTables}))(tb)
	return n
}

func (n *node) flush() {
	n.tb.Helper()
	if err := n.tables.Flush(n.tb.Context()); err != nil {
		n.tb.Fatal(err)
	}
}

type answer struct {
	Columns []query.Column
	Rows    []json.RawMessage
	Stats   query.Stats
}

func (n *node) ask(sql, params string) (answer, error) {
	result, err := n.runner.Query(n.tb.Context(), query.Request{SQL: sql, Params: json.RawMessage(params), Caller: query.Caller{Database: n.database}})
	if err != nil {
		return answer{}, err
	}
	defer result.Close()
	var body bytes.Buffer
	if err := encode.JSON(&body, result); err != nil {
		return answer{}, err
	}
	var a answer
	err = json.Unmarshal(body.Bytes(), &a)
	return a, err
}
