package query_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb"
)

// Each of these has a plan with state of its own: filters that are set while it runs, hash tables, or sorted runs.
const statefulPlans = `SELECT count(*), sum(n), min(n), max(n), max(id) FROM @a
	SELECT max(n) FROM @a
	SELECT id FROM @a ORDER BY n DESC, id LIMIT 3
	SELECT id, g FROM @a ORDER BY n LIMIT 2 OFFSET 1
	SELECT g, count(DISTINCT n), median(n) FROM @a GROUP BY g ORDER BY g
	SELECT count(*), sum(a.n) FROM @a JOIN @b USING (n)
	SELECT count(*), count(a.n), count(b.n) FROM @a FULL JOIN @b USING (id)
	SELECT id FROM @a WHERE n = (SELECT max(n) FROM @b)
	SELECT count(*) FROM @a WHERE n NOT IN (SELECT n FROM @b)
	SELECT sum(b.n) FROM @a ASOF JOIN @b ON a.n >= b.n
	SELECT id FROM @a WHERE n = (SELECT max(n) FROM @b WHERE b.g = a.g) ORDER BY id
	SELECT id FROM @a QUALIFY row_number() OVER (PARTITION BY g ORDER BY n DESC) = 1 ORDER BY id
	SELECT sum(CASE WHEN n = (SELECT max(n) FROM @a) AND g < 2 THEN error('midway') ELSE n END) FROM @a`

// Writes change only the masks and the lists of files, so that the engine keeps the statement. A text that is new to it gives the right answer.
func TestARepeatedStatementAnswersAsANewOne(t *testing.T) {
	const rows, rounds = 200, 3
	// All statements name the same columns, since other columns would make other views.
	tables := strings.NewReplacer("@a", "(SELECT id, n, g FROM db.a) a", "@b", "(SELECT id, n, g FROM db.b) b")
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			random, n := rand.New(rand.NewPCG(seed, 2)), newCopyingNode(t)
			containers, trimmed := [2]*analyticaltest.Container{n.source.Create("db", "a"), n.source.Create("db", "b")}, [2]int{}
			for _, c := range containers {
				docs := make([]string, rows)
				for i := range docs {
					docs[i] = fmt.Sprintf(`{"id":"%d","n":%[1]d,"g":%d}`, i, random.IntN(4))
				}
				c.Put(docs...)
			}
			n.flush()
			n.heat(tables.Replace("SELECT sum(a.n) FROM @a JOIN @b USING (n)"))
			outcome := func(sql string) string {
				a, err := n.ask(sql, "")
				if err != nil && !strings.Contains(err.Error(), "Error: midway") {
					t.Fatal(err)
				}
				return fmt.Sprintf("%s %t", a.Rows, err == nil)
			}
			upkeep := []func(){n.flush, n.runner.Forget, func() { containers[0].Put(`{"id":"new","n":100.5,"g":9}`) }}
			for round := range rounds {
				for sql := range strings.SplitSeq(tables.Replace(statefulPlans), "\n") {
					outcome(sql)
					if unread, err := n.runner.Query(t.Context(), query.Request{SQL: sql}); err == nil {
						unread.Close()
					}
					k := random.IntN(2)
					containers[k].Batch(analyticaltest.Delete(strconv.Itoa(trimmed[k])), analyticaltest.Delete(strconv.Itoa(rows-1-trimmed[k])))
					if trimmed[k]++; random.IntN(2) == 0 {
						containers[k].Put(fmt.Sprintf(`{"id":"late%d","n":%d,"g":%d}`, trimmed[k], (rows+trimmed[k])*(1-2*random.IntN(2)), random.IntN(4)))
					}
					if got, want := outcome(sql), outcome(strings.Repeat(" ", round+1)+sql); got != want {
						t.Fatalf("round %d: %s\n got %s\nwant %s", round, sql, got, want)
					}
				}
				n.engine.AwaitCopies()
				upkeep[random.IntN(len(upkeep))]()
			}
		})
	}
}

func TestAClosedStatementHoldsNoMemory(t *testing.T) {
	n := newNodeWith(t, duckdb.Options{MemoryLimit: 48 << 20, Threads: 1})
	n.numbered("c", 3)
	for _, other := range []string{
		"1",
		"SELECT max(n) FROM db.c",
		"SELECT count(*) FROM db.c",
		"SELECT typeof((SELECT n FROM db.c))",
		"SELECT max(n) FROM db.c WHERE n > 9",
		"SELECT count(*) FROM (DESCRIBE db.c)",
		"WITH unused AS (SELECT n FROM db.c) SELECT 1",
	} {
		// The lists of a few such statements would fill the memory.
		for i := range 4 {
			sql := fmt.Sprintf("SELECT len(list(i)), (%s) FROM range(%d) t(i)", other, 1_000_000+i)
			if _, err := n.ask(sql, ""); err != nil {
				t.Errorf("%s: %v", sql, err)
				break
			}
		}
	}
}

func TestAClosedStatementOnACopyHoldsNoMemory(t *testing.T) {
	n := newNodeWith(t, duckdb.Options{MemoryLimit: 384 << 20, Threads: 1, CopyRows: 1, SpillDir: t.TempDir()})
	n.numbered("c", 3)
	n.heat("SELECT sum(n) FROM db.c")
	for i := range 12 {
		n.rows(fmt.Sprintf("SELECT len(list(i)), (SELECT sum(n) FROM db.c) FROM range(%d) t(i)", 3_000_000+i))
	}
}

func TestAClosedStatementHoldsNoFile(t *testing.T) {
	n := newNode(t)
	n.numbered("c", 3)
	n.expect("SELECT sum(n) FROM db.c", "[3]")
	for _, link := range must(filepath.Glob("/proc/self/fd/*"))(t) {
		if file, _ := os.Readlink(link); strings.HasPrefix(file, n.dir) && strings.HasSuffix(file, ".parquet") {
			t.Errorf("%s is still open", file)
		}
	}
}
