package duckdb

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

const endless = "SELECT i FROM range(1000000000000) t(i)"

func openEngine(tb testing.TB, options Options) *Engine {
	tb.Helper()
	options.SpillDir = tb.TempDir()
	engine, err := Open(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = engine.Close() })
	return engine
}

// start runs a statement that names no table.
func start(ctx context.Context, engine *Engine, sql string) (query.Statement, error) {
	statement, err := engine.Prepare(ctx, sql, nil, query.Scope{})
	if err != nil {
		return nil, err
	}
	if _, _, err := statement.Execute(nil); err != nil {
		statement.Close()
		return nil, err
	}
	return statement, nil
}

func mustStart(t *testing.T, ctx context.Context, engine *Engine, sql string) query.Statement { //nolint:revive // t comes first in helpers
	t.Helper()
	statement, err := start(ctx, engine, sql)
	if err != nil {
		t.Fatal(err)
	}
	return statement
}

// drain closes the statement, and returns the first value of its last batch.
func drain(statement query.Statement) (value string, err error) {
	defer statement.Close()
	for {
		batch, err := statement.Next()
		if errors.Is(err, io.EOF) {
			return value, nil
		} else if err != nil {
			return "", err
		}
		value = strings.Clone(batch.Column(0).ValueStr(0))
		batch.Release()
	}
}

func answer(ctx context.Context, engine *Engine, sql string) (string, error) {
	statement, err := start(ctx, engine, sql)
	if err != nil {
		return "", err
	}
	return drain(statement)
}

func expect(t *testing.T, engine *Engine, sql, want string) {
	t.Helper()
	if got, err := answer(t.Context(), engine, sql); err != nil || got != want {
		t.Fatalf("%.200s gave %q, %v; want %q", sql, got, err, want)
	}
}

// unguarded runs a statement that the guard has not seen.
func unguarded(t *testing.T, engine *Engine, sql string) error {
	t.Helper()
	s, err := engine.acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer engine.release(s)
	return s.exec(t.Context(), sql)
}

func TestSecondWall(t *testing.T) {
	root := t.TempDir()
	lake := filepath.Join(root, "lake")
	inside, outside, sibling := filepath.Join(lake, "a.csv"), filepath.Join(root, "a.csv"), filepath.Join(lake+"-other", "a.csv")
	for _, path := range []string{inside, outside, sibling} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("a\n1\n"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	engine := openEngine(t, Options{ReadableDirs: []string{lake}})
	if err := unguarded(t, engine, "FROM "+sqltext.String(inside)); err != nil {
		t.Fatal(err)
	}
	for _, sql := range []string{
		"FROM " + sqltext.String(outside),
		"FROM " + sqltext.String(sibling),
		"FROM " + sqltext.String(lake+"/../a.csv"),
		"COPY (SELECT 1) TO " + sqltext.String(outside),
		"SET enable_external_access = true",
		"SET memory_limit = '1TB'",
		"SET Calendar = 'japanese'",
	} {
		if err := unguarded(t, engine, sql); err == nil {
			t.Errorf("%s ran", sql)
		}
	}
	expect(t, engine, "SELECT TIMESTAMPTZ '2024-01-01 09:00:00+09'::VARCHAR", "2024-01-01 00:00:00+00")
}

func TestInvalidatedEngineRestarts(t *testing.T) {
	dir := t.TempDir()
	engine := openEngine(t, Options{ReadableDirs: []string{dir}})
	first, second := sqltext.String(filepath.Join(dir, "1.parquet")), sqltext.String(filepath.Join(dir, "2.parquet"))
	if err := unguarded(t, engine, "COPY (SELECT {'x': 1, 'd': {'p': 2}} s) TO "+first+"; COPY (SELECT {'z': 3} s) TO "+second); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		running, spare := mustStart(t, t.Context(), engine, "SELECT i FROM range(5000000) t(i)"), mustStart(t, t.Context(), engine, "SELECT 1")
		spare.Close()
		// This defect of DuckDB's is why scans never use union_by_name.
		err := unguarded(t, engine, "SELECT s.d.p FROM read_parquet(["+first+", "+second+"], union_by_name = true)")
		if failed, ok := errors.AsType[*engineError](err); !ok || !failed.invalidates() {
			t.Fatalf("got %v; the test needs another way to invalidate DuckDB", err)
		}
		expect(t, engine, "SELECT 42", "42")
		if _, err := drain(running); err != nil && (!errors.Is(err, fault.Internal) || strings.Contains(err.Error(), dir)) {
			t.Errorf("the running query failed with %v", err)
		}
		expect(t, engine, "SELECT 43", "43")
	}
	if folders, err := os.ReadDir(engine.options.SpillDir); err != nil || len(folders) != 1 {
		t.Errorf("%d instances are left, %v", len(folders), err)
	}
}

func TestCancelInterrupts(t *testing.T) {
	engine := openEngine(t, Options{})
	for _, sql := range []string{endless, "SELECT sum(i) FROM range(1000000000000) t(i)"} {
		// The cancellation lands anywhere from before the statement starts to well inside it.
		for range 20 {
			ctx, cancel := context.WithCancel(t.Context())
			statement, err := engine.Prepare(ctx, sql, nil, query.Scope{})
			if err != nil {
				t.Fatal(err)
			}
			go cancel()
			if _, _, err = statement.Execute(nil); err == nil {
				_, err = drain(statement)
			} else {
				statement.Close()
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%s ended with %v", sql, err)
			}
			expect(t, engine, "SELECT 1", "1")
		}
	}
}

func TestClosingStopsTheWorkAheadOfTheReader(t *testing.T) {
	engine := openEngine(t, Options{Threads: 2})
	for _, sql := range []string{"SELECT sum(i) FROM range(1000000000000) t(i)", endless + " WHERE hash(i) = 1"} {
		for range 10 {
			statement := mustStart(t, t.Context(), engine, sql)
			expect(t, engine, "SELECT 1", "1") // meanwhile a thread takes up the work
			statement.Close()
		}
	}
	expect(t, engine, "SELECT 1", "1")
}

func TestCloseEndsQueries(t *testing.T) {
	engine := openEngine(t, Options{})
	running := mustStart(t, t.Context(), engine, endless)
	if err := engine.Close(); err != nil {
		t.Fatal(err)
	}
	_, runningErr := drain(running)
	if _, err := answer(t.Context(), engine, "SELECT 1"); !errors.Is(runningErr, fault.Unavailable) || !errors.Is(err, fault.Unavailable) {
		t.Errorf("got %v and %v", runningErr, err)
	}
}

func TestMemoryLimit(t *testing.T) {
	engine := openEngine(t, Options{MemoryLimit: 48 << 20, Threads: 1})
	expect(t, engine, "SELECT count(*) FROM (SELECT DISTINCT i, i * 2, i * 3 FROM range(3000000) t(i))", "3000000")
	_, err := answer(t.Context(), engine, "SELECT len(list(i)) FROM range(100000000) t(i)")
	if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "48 MiB") {
		t.Errorf("a list larger than memory gave %v", err)
	}
	expect(t, engine, "SELECT 1", "1")
}

func TestSpillLimit(t *testing.T) {
	engine := openEngine(t, Options{MemoryLimit: 48 << 20, SpillLimit: 1 << 20, Threads: 1})
	_, err := answer(t.Context(), engine, "SELECT count(*) FROM (SELECT DISTINCT hash(i), hash(-i) FROM range(3000000) t(i))")
	if !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "spill space") {
		t.Errorf("a query larger than the spill space gave %v", err)
	}
}

func TestAQueryLeavesMemoryToOthers(t *testing.T) {
	for share, leaves := range map[int64]bool{16 << 20: true, 128 << 20: false} {
		engine := openEngine(t, Options{MemoryLimit: 128 << 20, QueryMemory: share, Threads: 1})
		unread := mustStart(t, t.Context(), engine, `WITH t AS NOT MATERIALIZED (SELECT hash(i) AS h FROM range(1500000) t(i))
			FROM t JOIN t AS u USING (h), range(10)`)
		batch, err := unread.Next()
		if err != nil {
			t.Fatal(err)
		}
		batch.Release()
		if _, err = answer(t.Context(), engine, "SELECT len(list(i)) FROM range(4000000) t(i)"); (err == nil) != leaves {
			t.Errorf("beside a join with a share of %d bytes: %v", share, err)
		}
		unread.Close()
	}
}
