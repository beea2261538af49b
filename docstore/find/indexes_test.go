package find_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/docstore/find"
	"github.com/freshetdb/freshet/internal/expect"
)

const shopSize = 6000

// shop has partitions of 20 documents, and one of 1,000.
func shop(t *testing.T, policy string) (*cluster, *node) {
	c := newCluster(t, 1, `{"id":"c","partitionKey":{"paths":["/t","/u"]},"indexingPolicy":`+policy+`}`)
	c.fill(shopSize, func(i int) string {
		t, u := fmt.Sprint("t", i%50), fmt.Sprint("u", i/1000)
		if i >= 5000 {
			t = "big"
		}
		return fmt.Sprintf(`{"id":"d%d","t":%q,"u":%q,"n":%d,"half":%d,"mail":"user%d@example.com","tags":["t%d"]}`, i, t, u, i*7919%shopSize, i%2, i, i%1000)
	})
	return c, c.nodes[0]
}

// wantPlan checks the first page of a query, once it has had the chance to ask for its indexes.
func (n *node) wantPlan(text, key string, rows int, maxRead int64, indexes string) {
	t := n.cluster.t
	t.Helper()
	request := find.Request{Text: text, Scope: docstore.Scope{Key: docstore.PartitionKey(key)}}
	page, err := n.page(find.Options{}, request)
	expect.NoError(t, err)
	scanned, err := n.page(find.Options{Scan: true}, request)
	expect.NoError(t, err)
	if len(page.Rows) != rows || page.Read > maxRead || indexes != "any" && fmt.Sprint(page.Indexes) != indexes {
		t.Errorf("%s: %d rows from %d documents through %v; want %d from at most %d through %s", text, len(page.Rows), page.Read, page.Indexes, rows, maxRead, indexes)
	}
	if !slices.Equal(texts(page.Rows), texts(scanned.Rows)) {
		t.Errorf("%s: got %s, and a scan gives %s", text, page.Rows, scanned.Rows)
	}
}

func TestQueriesReadOnlyWhatTheyNeed(t *testing.T) {
	_, n := shop(t, `{"includedPaths":[{"path":"/*"}],"compositeIndexes":[[{"path":"/half"},{"path":"/n","order":"descending"}]]}`)
	n.wantPlan(`SELECT * FROM c`, `["t1","u0"]`, 20, 20, "[]")
	n.wantPlan(`SELECT VALUE COUNT(1) FROM c`, `["t1"]`, 1, 100, "[]")
	n.wantPlan(`SELECT VALUE COUNT(1) FROM c`, `["big"]`, 1, 1000, "[]")
	n.wantPlan(`SELECT * FROM c WHERE c.t IN ("t1", "t2") AND c.u = "u3" ORDER BY c.n`, "", 40, 40, "[]")
	n.wantPlan(`SELECT * FROM c WHERE c.id = "d5001"`, `["big","u5"]`, 1, 1, "[]")
	n.wantPlan(`SELECT * FROM c WHERE c.id = "d5001"`, "", 1, 1, "[(/id ASC)]")
	n.wantPlan(`SELECT * FROM c WHERE c.mail = "user7@example.com" AND c.half = 1`, "", 1, 1, "[(/mail ASC)]")
	n.wantPlan(`SELECT * FROM c WHERE c.n >= 10 AND c.n < 25`, "", 15, 15, "[(/n ASC)]")
	n.wantPlan(`SELECT * FROM c WHERE c.n = 5 OR STARTSWITH(c.mail, "user599")`, "", 12, 12, "[(/n ASC) (/mail ASC)]")
	n.wantPlan(`SELECT * FROM c WHERE ARRAY_CONTAINS(c.tags, "t9")`, "", 6, 6, "[(/tags/[] ASC)]")
	n.wantPlan(`SELECT TOP 10 * FROM c ORDER BY c.n DESC`, "", 10, 10, "[(/n ASC)]")
	n.wantPlan(`SELECT TOP 10 * FROM c WHERE c.half = 1 ORDER BY c.n`, "", 10, 10, "[(/half DESC, /n ASC)]")
	n.wantPlan(`SELECT TOP 10 * FROM c ORDER BY c.n DESC`, `["big","u5"]`, 10, 10, "[(partition key ASC, /n ASC)]")
	n.wantPlan(`SELECT TOP 10 * FROM c ORDER BY c.n DESC`, `["big"]`, 10, 10, "[(/n ASC)]")
	n.wantPlan(`SELECT * FROM c WHERE c.half = 0`, "", 100, 101, "[(/half ASC)]")
	n.wantPlan(`SELECT * FROM c`, "", 100, 101, "any")
	// The order runs against the filter, so that the walk meets 5,000 documents that do not match.
	n.wantPlan(`SELECT TOP 10 * FROM c WHERE c.u >= "u5" ORDER BY c._ts`, "", 10, 100, "any")
}

func TestAKeyPrefixSentAsARangeReadsOnlyItsDocuments(t *testing.T) {
	_, n := shop(t, `{"indexingMode":"none"}`)
	start := n.container().Definition.Key.EffectiveKey(`["t1"]`)
	rows, metrics := n.all(find.Options{}, find.Request{Text: "SELECT * FROM c", Scope: docstore.Scope{Start: start, End: start + "FF"}})
	if want, _ := n.all(find.Options{}, find.Request{Text: `SELECT * FROM c WHERE c.t = "t1"`}); len(rows) != 100 || !slices.Equal(rows, want) || metrics.Read != 100 {
		t.Errorf("got %d rows from %d documents; want the prefix's 100", len(rows), metrics.Read)
	}
}

func TestThePolicyDecides(t *testing.T) {
	c, n := shop(t, `{"includedPaths":[{"path":"/n/?"}],"excludedPaths":[{"path":"/*"}]}`)
	expect.NoError(t, n.TendIndexes())
	expect.Eventually(t, "the named index is built unasked", func() bool { return len(n.indexFiles("*.run")) > 0 })
	n.wantPlan(`SELECT * FROM c WHERE c.n = 7`, "", 1, 1, "[(/n ASC)]")
	n.wantPlan(`SELECT VALUE COUNT(1) FROM c WHERE c.mail = "user7@example.com"`, "", 1, shopSize, "[]")

	c.pass(8 * 24 * time.Hour)
	expect.NoError(t, n.TendIndexes())
	if len(n.indexFiles("spec.json")) != 1 {
		t.Fatal("a named index was dropped for being unused")
	}
	c.redefine(`{"id":"c","indexingPolicy":{"indexingMode":"none"}}`)
	expect.NoError(t, n.TendIndexes())
	n.wantPlan(`SELECT VALUE COUNT(1) FROM c WHERE c.n = 7`, "", 1, shopSize, "[]")
	if files := n.indexFiles("*"); files != nil {
		t.Fatalf("%v outlived the policy", files)
	}
}

// stored returns a text as an index holds it.
func stored(text string) string { return string(value.AppendPrefixKey(nil, text)[1:]) }

func TestIndexFiles(t *testing.T) {
	const query = `SELECT * FROM c WHERE c.mail = "user7@example.com"`
	indexed := func(t *testing.T) (*cluster, *node) {
		c, n := shop(t, "{}")
		n.wantPlan(query, "", 1, 1, "[(/mail ASC)]")
		if !anyHolds(n.indexFiles("*"), stored("user7@example.com")) {
			t.Fatal("no file holds the index")
		}
		return c, n
	}
	wantNone := func(t *testing.T, n *node) {
		expect.NoError(t, n.TendIndexes())
		if files := n.indexFiles("*"); files != nil {
			t.Fatalf("%v are left", files)
		}
	}
	t.Run("survive a restart", func(t *testing.T) {
		_, n := indexed(t)
		before, err := os.Stat(n.indexFiles("*.run")[0])
		expect.NoError(t, err)
		n.restart()
		expect.NoError(t, n.TendIndexes())
		n.wantPlan(query, "", 1, 1, "[(/mail ASC)]")
		if after, err := os.Stat(n.indexFiles("*.run")[0]); err != nil || !after.ModTime().Equal(before.ModTime()) {
			t.Fatal("the index was built again", err)
		}
	})
	t.Run("are not believed when damaged", func(t *testing.T) {
		for _, damage := range []func([]byte) []byte{
			func(b []byte) []byte { return b[:len(b)/2] },
			func([]byte) []byte { return nil },
			func(b []byte) []byte {
				return []byte(strings.Replace(string(b), stored("user7@"), stored("user8@"), 1))
			},
		} {
			c, n := indexed(t)
			expect.NoError(t, n.Close())
			path := n.indexFiles("*.run")[0]
			content, err := os.ReadFile(path)
			expect.NoError(t, err)
			expect.NoError(t, os.WriteFile(path, damage(content), 0o600))
			n.open()
			n.wantPlan(query, "", 1, shopSize, "any")
			c.pass(time.Hour)
			expect.Eventually(t, "the index is built again", func() bool {
				expect.NoError(t, n.TendIndexes())
				_, metrics := n.all(find.Options{}, find.Request{Text: query})
				return metrics.Read == 1
			})
		}
	})
	t.Run("lose what is purged", func(t *testing.T) {
		for _, reopened := range []bool{false, true} {
			c, n := indexed(t)
			if reopened {
				n.restart()
			}
			c.apply(n.PurgeCommand(n.container(), []string{"d7"}))
			expect.NoError(t, n.Erase())
			n.wantPlan(query, "", 0, 0, "[(/mail ASC)]")
			if files := n.indexFiles("*"); anyHolds(files, stored("user7@example.com")) || !anyHolds(files, stored("user8@example.com")) {
				t.Fatal("the files do not hold just the other documents")
			}
		}
	})
	t.Run("go when long unused", func(t *testing.T) {
		c, n := indexed(t)
		n.restart()
		c.pass(8 * 24 * time.Hour)
		wantNone(t, n)
	})
	t.Run("go with the container", func(t *testing.T) {
		c, n := indexed(t)
		c.apply(docstore.DropContainerCommand(n.container(), docstore.Guard{}), nil)
		wantNone(t, n)
	})
	t.Run("go with the epoch", func(t *testing.T) {
		_, n := indexed(t)
		n.restart()
		expect.NoError(t, n.BeginEpoch(docstore.NewIdentity()))
		wantNone(t, n)
	})
	t.Run("go with a restore", func(t *testing.T) {
		c, n := indexed(t)
		expect.NoError(t, n.Checkpoint())
		snapshot, _, err := n.OpenSnapshot()
		expect.NoError(t, err)
		defer snapshot.Close()
		c.upsert(`{"id":"later","mail":"user7@example.com"}`)
		n.wantPlan(query, "", 2, 2, "[(/mail ASC)]")
		expect.NoError(t, n.Restore(snapshot))
		wantNone(t, n)
		n.wantPlan(query, "", 1, 1, "[(/mail ASC)]")
	})
	t.Run("are limited in number", func(t *testing.T) {
		c := newCluster(t, 1, `{"id":"c"}`)
		c.upsert(`{"id":"a"}`)
		for i := range 40 {
			c.nodes[0].all(find.Options{}, find.Request{Text: fmt.Sprintf("SELECT * FROM c WHERE c.p%d = 1", i)})
		}
		if files := c.nodes[0].indexFiles("spec.json"); len(files) != 32 || anyHolds(files, `"p0"`) || !anyHolds(files, `"p39"`) {
			t.Fatalf("%d indexes are kept; want the last 32", len(files))
		}
	})
}

// Each transaction swaps two values, so that every query must find each value once.
func TestQueriesBesideWrites(t *testing.T) {
	const size = 300
	c := newCluster(t, 1, `{"id":"c","partitionKey":{"paths":["/k"]},"changeFeedPolicy":{"maxBytes":1000}}`)
	document := func(i, value int) string { return fmt.Sprintf(`{"id":"d%d","k":1,"n":%d}`, i, value) }
	c.fill(size, func(i int) string { return document(i, i) })
	n, values, done := c.nodes[0], make([]int, size), make(chan struct{})
	for i := range values {
		values[i] = i
	}
	var readers sync.WaitGroup
	for _, text := range []string{"SELECT VALUE c.n FROM c WHERE c.n >= 0 AND c.n < 4 ORDER BY c.n", "SELECT TOP 4 VALUE c.n FROM c ORDER BY c.n"} {
		readers.Go(func() {
			for running := true; running; {
				if page, err := n.page(find.Options{}, find.Request{Text: text}); err != nil || fmt.Sprint(texts(page.Rows)) != "[0 1 2 3]" {
					t.Errorf("%s: %s, %v", text, page.Rows, err)
					return
				}
				select {
				case <-done:
					running = false
				default:
				}
			}
		})
	}
	for i := range 3000 {
		a, b := slices.Index(values, i%4), i*7%size
		values[a], values[b] = values[b], values[a]
		c.apply(docstore.WriteCommand(n.container(), docstore.Write{Operations: []docstore.Operation{
			{Kind: docstore.Upsert, Body: []byte(document(a, values[a]))}, {Kind: docstore.Upsert, Body: []byte(document(b, values[b]))},
		}}))
		if i%100 == 0 {
			n.compact()
		}
	}
	close(done)
	readers.Wait()
}
