package query_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb"
)

// DuckDB makes no database in a folder with a question mark in its path, such as a node's usual one.
func newCopyingNode(tb testing.TB) *node {
	return newNodeWith(tb, duckdb.Options{CopyRows: 1, SpillDir: tb.TempDir()})
}

// way is what a statement's plan reads.
type way struct{ copy, mask, files bool }

func (n *node) wayOf(sql string) way {
	n.tb.Helper()
	plan := n.rows("EXPLAIN " + sql)
	return way{strings.Contains(plan, "freshet#copy"), strings.Contains(plan, "freshet_live"), strings.Contains(strings.ToLower(plan), "parquet")}
}

func (n *node) rows(sql string) string {
	n.tb.Helper()
	return fmt.Sprintf("%s", must(n.ask(sql, ""))(n.tb).Rows)
}

// heat repeats a statement until it reads a copy alone.
func (n *node) heat(sql string) {
	n.tb.Helper()
	for start := time.Now(); n.wayOf(sql) != (way{copy: true}); {
		if time.Since(start) > time.Minute {
			n.tb.Fatalf("no copy serves %s", sql)
		}
		n.rows(sql)
		n.engine.AwaitCopies()
	}
}

func (n *node) copyFiles() []string {
	return must(filepath.Glob(filepath.Join(n.spillDir, "*", "copies", "*", "*")))(n.tb)
}

func (n *node) copies() int { return len(n.copyFiles()) }

func (n *node) numbered(name string, count int) *analyticaltest.Container {
	c := n.source.Create("db", name)
	for i := range count {
		c.Put(fmt.Sprintf(`{"id":"%d","n":%[1]d,"text":"%[1]d","o":{"text":"%[1]d"},"file_index":7}`, i))
	}
	n.flush()
	return c
}

func TestRowsThatACopyStillHoldsCanFailNothing(t *testing.T) {
	n := newCopyingNode(t)
	c := n.numbered("c", 20)
	c.Put(`{"id":"bad","n":9223372036854775807,"text":"x","o":{"text":"x"}}`)
	n.flush()
	n.heat("SELECT id, n, text, o, file_index FROM db.c")
	n.heat("SELECT o.text FROM db.c")
	c.Delete("bad")
	c.Put(`{"id":"3","n":30,"text":"30","o":{"text":"30"}}`)
	for sql, want := range map[string]string{
		"SELECT sum(text::INT), sum(o.text::INT), sum(file_index) FROM db.c":  "[[217,217,133]]",
		"SELECT count(*) FROM db.c WHERE text::INT > 5":                       "[[15]]",
		"SELECT count(*) FROM db.c WHERE o.text::INT > 5":                     "[[15]]",
		"SELECT count(*) FROM db.c WHERE o IS NOT NULL AND o.text::INT > 5":   "[[15]]",
		"SELECT count(*) FROM db.c WHERE n * 2 > 10":                          "[[15]]",
		"SELECT count(*) FROM db.c JOIN range(9) r(i) ON text::INT = i":       "[[8]]",
		"SELECT max(n), min(n), max(text) FROM db.c":                          `[[30,0,"9"]]`,
		"SELECT id, o.text FROM db.c ORDER BY n DESC LIMIT 2":                 `[["3","30"] ["19","19"]]`,
		"SELECT id FROM db.c QUALIFY row_number() OVER (ORDER BY n DESC) = 1": `[["3"]]`,
	} {
		if way := n.wayOf(sql); !way.copy {
			t.Errorf("%s reads %+v", sql, way)
		}
		if got := n.rows(sql); got != want {
			t.Errorf("%s gives %s, want %s", sql, got, want)
		}
	}
}

func TestThePastIsNotReadFromACopy(t *testing.T) {
	n := newCopyingNode(t)
	n.numbered("c", 20).Delete("19")
	n.flush()
	n.heat("SELECT sum(n) FROM db.c")
	if got := n.rows("SELECT (SELECT sum(n) FROM db.c), sum(n) FROM db.c AT (VERSION => 0)"); got != "[[171,190]]" {
		t.Error(got)
	}
}

func TestAQuietContainerLosesItsMask(t *testing.T) {
	n := newCopyingNode(t)
	c := n.numbered("c", 20)
	n.heat("SELECT sum(n) FROM db.c")
	c.Put(`{"id":"0","n":10}`)
	n.heat("SELECT sum(n) FROM db.c")
	if got := n.rows("SELECT sum(n) FROM db.c"); got != "[[200]]" || n.copies() != 1 {
		t.Errorf("%s from %d copies", got, n.copies())
	}
}

func TestForgettingRemovesCopiesWhileTheyAreRead(t *testing.T) {
	n := newCopyingNode(t)
	n.numbered("c", 20)
	n.heat("SELECT n FROM db.c")
	result := must(n.runner.Query(t.Context(), query.Request{SQL: "SELECT n, i FROM db.c, range(100000) r(i)"}))(t)
	defer result.Close()
	if n.runner.Forget(); n.copies() != 0 || n.wayOf("SELECT n FROM db.c").copy {
		t.Errorf("%d copies are left", n.copies())
	}
	var readErr error
	for readErr == nil {
		_, readErr = result.Next()
	}
	if rows := result.Stats().Rows; rows != 2_000_000 {
		t.Errorf("%d rows", rows)
	}
}

func TestCopiesStayWithinTheirShareOfTheDisk(t *testing.T) {
	// The smallest copy takes two blocks of 256 KiB and a header.
	for limit, want := range map[int64]int{100 << 10: 0, 1 << 20: 1} {
		n := newNodeWith(t, duckdb.Options{CopyRows: 1, SpillDir: t.TempDir(), SpillLimit: 4 * limit})
		for _, name := range []string{"a", "b", "c"} {
			n.numbered(name, 20)
			for range 3 {
				if got := n.rows("SELECT sum(n) FROM db." + name); got != "[[190]]" {
					t.Error(got)
				}
				n.engine.AwaitCopies()
			}
		}
		if n.copies() != want || n.wayOf("SELECT sum(n) FROM db.c").copy != (want > 0) {
			t.Errorf("%d copies within %d bytes, want %d of the last container", n.copies(), limit, want)
		}
	}
}

func TestCopiesComeAndGoUnderQueriesAndWrites(t *testing.T) {
	n := newCopyingNode(t)
	c := n.numbered("c", 50)
	stop := make(chan struct{})
	var readers sync.WaitGroup
	defer readers.Wait()
	defer close(stop)
	for range 3 {
		readers.Go(func() {
			for {
				a, err := n.ask("SELECT count(n), count(DISTINCT id), sum(n % 50) FROM db.c", "")
				if got := fmt.Sprintf("%s", a.Rows); err != nil || got != "[[50,50,1225]]" {
					t.Error(got, err)
					return
				}
				select {
				case <-stop:
					return
				default:
				}
			}
		})
	}
	for i := range 40 {
		c.Put(fmt.Sprintf(`{"id":"%d","n":%d}`, i*7%50, i*7%50+50*i))
		n.flush()
		if i%10 == 9 {
			n.runner.Forget()
			n.heat("SELECT id, n FROM db.c")
		}
	}
}

func TestQueriesGoOnWhereNoCopyCanBeMade(t *testing.T) {
	n := newNodeWith(t, duckdb.Options{CopyRows: 1})
	n.numbered("c", 20)
	for range 3 {
		if got := n.rows("SELECT sum(n) FROM db.c"); got != "[[190]]" {
			t.Error(got)
		}
		n.engine.AwaitCopies()
	}
	if n.wayOf("SELECT sum(n) FROM db.c").copy {
		t.Error("this folder takes copies now, so the other tests can use it")
	}
}

func TestADamagedCopyFailsOneQuery(t *testing.T) {
	n := newCopyingNode(t)
	n.numbered("c", 20)
	for range 2 {
		n.rows("SELECT sum(n) FROM db.c")
		n.engine.AwaitCopies()
	}
	path := n.copyFiles()[0]
	if err := os.WriteFile(path, make([]byte, must(os.Stat(path))(t).Size()), 0o600); err != nil {
		t.Fatal(err)
	}
	if a, err := n.ask("SELECT sum(n) FROM db.c", ""); err == nil || errors.Is(err, fault.Invalid) {
		t.Errorf("%s, %v", a.Rows, err)
	}
	if got := n.rows("SELECT sum(n) FROM db.c"); got != "[[190]]" {
		t.Error(got)
	}
}

func TestASmallContainerIsCopiedOnlyBesideALargeOne(t *testing.T) {
	n := newNodeWith(t, duckdb.Options{CopyRows: 20, SpillDir: t.TempDir()})
	n.numbered("large", 20)
	n.numbered("small", 5)
	n.heat("SELECT count(*) FROM db.large JOIN db.small USING (n)")
	if n.wayOf("SELECT sum(n) FROM db.small").copy {
		t.Error("a small query reads a copy")
	}
}
