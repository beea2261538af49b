package analytical_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/orders"
	"github.com/freshetdb/freshet/lake/laketest"
)

func (w *world) wantAt(p *analytical.Point, c *analyticaltest.Container, want ...string) {
	w.t.Helper()
	docs, _, err := w.read(p, c.ID, analytical.At{})
	w.check(err)
	w.same("the point", docs, want...)
}

func (w *world) files(p *analytical.Point, c *analyticaltest.Container, columns ...string) (files []analytical.File, paths []string) {
	w.t.Helper()
	snapshot, err := p.Snapshot(w.t.Context(), c.ID, analytical.At{}, columns)
	w.check(err)
	for _, f := range snapshot.Files {
		path, err := f.Path(w.t.Context())
		w.check(err)
		paths = append(paths, path)
	}
	return snapshot.Files, paths
}

func (n *node) paths(c *analyticaltest.Container, columns ...string) []string {
	p := n.begin()
	defer p.Close()
	_, paths := n.files(p, c, columns...)
	return paths
}

func TestEmptyContainerAnswersWithoutTheLake(t *testing.T) {
	w := newWorld(t)
	n := w.start()
	n.store.GoAway()
	n.wantQuery(w.Create("db", "c"))
}

func TestPointStaysAtItsPosition(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	leader, follower := w.start(), w.start(w.asFollower)
	c.Put(doc("a", 1))
	leader.flush()
	c.Put(doc("a", 2))
	onLeader, onFollower := leader.begin(), follower.begin() // the follower has never read the lake
	c.Put(doc("a", 3), doc("b", 1))
	leader.wantQuery(c, doc("a", 3), doc("b", 1))
	leader.flush()
	w.wantAt(onLeader, c, doc("a", 2))
	w.wantAt(onFollower, c, doc("a", 2))
}

func TestQueryDoesNotWaitForACommit(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(docs(0, 3, 1)...)
	n.flush()
	c.Put(doc(3, 1))
	resume := n.holdAt("Create", n.flushing)
	c.Put(doc(0, 2), doc(3, 2))
	want := []string{doc(0, 2), doc(1, 1), doc(2, 1), doc(3, 2)}
	n.wantQuery(c, want...)
	before := n.paths(c)
	w.check(resume())
	n.wantQuery(c, want...)
	if after := n.paths(c); after[len(after)-1] != before[len(before)-1] {
		t.Error("the tail that was made during the commit was shredded again")
	}
}

func TestTailIsIncremental(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(docs(0, 2000, 1)...)
	first := n.paths(c)[0]
	seen := map[string]bool{first: true}
	var shredded int64
	const writes = 300
	for i := range writes {
		c.Put(doc(i*5, 2))
		p := n.begin()
		files, paths := w.files(p, c)
		p.Close()
		if len(paths) > 12 || paths[0] != first {
			t.Fatalf("after %d writes the tail is %v", i, paths)
		}
		for i, path := range paths {
			if !seen[path] {
				seen[path] = true
				shredded += files[i].Rows
			}
		}
	}
	if shredded > 12*writes {
		t.Errorf("%d writes shredded %d rows", writes, shredded)
	}
	if first, again := n.paths(c), n.paths(c); !slices.Equal(first, again) || len(n.localFiles()) != len(first) {
		t.Errorf("a repeated query got %v, then %v, and the folder has %v", first, again, n.localFiles())
	}
}

func TestPointsAtDifferentPositionsShareABacklog(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(docs(0, 1000, 1)...)
	early := n.begin()
	c.Put(doc(0, 2))
	late := n.paths(c)
	if _, paths := w.files(early, c); paths[0] != late[0] {
		t.Error("each point shredded the backlog for itself")
	}
	w.wantAt(early, c, docs(0, 1000, 1)...)
}

// Writers keep a sum constant while the sync and upkeep run; every query must see a whole transaction.
func TestConcurrentQueriesSeeWholeTransactions(t *testing.T) {
	w := newWorld(t)
	w.remote = laketest.NewMemory()
	c := w.Create("db", "c")
	c.Put(doc("a", 0), doc("b", 0))
	nodes := []*node{w.start(inBackground), w.start(w.asFollower, inBackground)}
	var running sync.WaitGroup
	for worker := range 4 {
		running.Go(func() {
			for i := range 150 {
				v, own := worker*1000+i, fmt.Sprint("own", worker, "-", i)
				c.Batch(analyticaltest.Put(doc("a", v)), analyticaltest.Put(doc("b", v)), analyticaltest.Put(doc(own, 1)))
				got, err := nodes[worker%2].query(c, analytical.At{})
				if err != nil || got[own] == "" || got["b"] != strings.Replace(got["a"], "a", "b", 1) {
					t.Errorf("got %q, %q and %q, error %v", got["a"], got["b"], got[own], err)
					return
				}
			}
		})
	}
	running.Wait()
	nodes[0].flush()
	got, err := nodes[1].query(c, analytical.At{})
	w.check(err)
	w.wantLake(slices.Collect(maps.Values(got))...)
}

func TestWideningIsOnline(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(docs(0, 3, 7)...)
	n.flush()
	c.Batch(analyticaltest.Delete("0"), analyticaltest.Put(doc("odd", `"x"`)))
	n.SetStepChanges(1) // so that the table counts as large
	resume := n.holdAt("Upload", n.flushing)
	if s := n.status(c); s.Failing || !strings.Contains(s.Cause, "changed its type") {
		t.Errorf("the status gives the cause %q", s.Cause)
	}
	w.wantLake(docs(0, 3, 7)...)

	p := n.begin()
	if files, _ := w.files(p, c, "id"); files[0].Name == "" {
		t.Error("a query that does not read the widened column got a stand-in")
	}
	files, paths := w.files(p, c, "v")
	rows, err := parquet.ReadFile[struct {
		V string `parquet:"v,optional"`
	}](paths[0])
	w.check(err)
	if got := fmt.Sprint(rows, files[0].Deleted); got != "[{} {7} {7}] {0}" || files[0].Layout.Field("_doc") != nil {
		t.Errorf("the stand-in holds %s under the columns %v", got, files[0].Layout.Fields)
	}
	c.Delete("1")
	if again := n.paths(c, "v"); again[0] != paths[0] {
		t.Error("the stand-in was not kept")
	}
	p.Close()

	w.check(resume())
	if s := w.wantLake(doc(1, 7), doc(2, 7), doc("odd", `"x"`)); s.Version != 1 {
		t.Errorf("widening took %d commits", s.Version)
	}
	n.wantQuery(c, doc(2, 7), doc("odd", `"x"`))
	toText := n.status(c).ToText
	if note, _ := toText[0].ToText(); len(toText) != 1 || note.ID != "odd" {
		t.Errorf("the status names the widenings %v", toText)
	}
}

func TestReinferenceCountsArchivedRows(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(doc("a", 1), doc("archived", 1.5), doc("bad", `"x"`))
	position := c.Batch(analyticaltest.Archive("archived"))
	n.flush()
	w.check(c.Feed.Advance(position))
	c.Delete("bad")
	c.Batch(analyticaltest.Directive(schema.ReinferDirective()))
	for _, n := range []*node{w.start(w.asFollower), n} {
		columns, err := n.Columns(t.Context(), c.ID)
		w.check(err)
		if columns[1].Type.Kind != schema.Double {
			t.Errorf("got the column %v, want a double", columns[1])
		}
		n.wantQuery(c, doc("a", 1), doc("archived", 1.5))
	}
}

func TestLongHeldPointSurvivesCompactionAndVacuum(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(docs(0, 5, 1)...)
	n.flush()
	c.Put(doc(0, 2))
	want := append(docs(1, 5, 1), doc(0, 2))
	read, unread := n.begin(), n.begin()
	w.wantAt(read, c, want...)
	c.Put(docs(0, 4, 3)...)
	n.flush()
	for range 2 {
		w.skip(48 * time.Hour)
		w.check(c.Feed.Advance(n.LakePosition(c.ID)))
		n.upkeep()
	}
	w.wantAt(read, c, want...)
	w.wantAt(unread, c, want...)

	read.Close()
	unread.Close()
	n.upkeep()
	w.wantOnlyNewestFiles()
	if left := n.localFiles(); len(left) > 0 {
		t.Errorf("local files outlive their points: %v", left)
	}
}

func BenchmarkWriteThenSnapshot(b *testing.B) {
	w := newWorld(b)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(orderDocuments(100_000)...)
	n.flush()
	updates := orderDocuments(5000)
	for i := 0; b.Loop(); i++ {
		c.Put(updates[i%len(updates)])
		n.paths(c)
	}
}

func BenchmarkSync(b *testing.B) {
	w := newWorld(b)
	n := w.start()
	batch := orderDocuments(100_000)
	for i := 0; b.Loop(); i++ {
		b.StopTimer()
		w.Create("db", fmt.Sprint("c", i)).Put(batch...)
		b.StartTimer()
		n.flush()
	}
}

func orderDocuments(count int) []string {
	all := make([]string, count)
	for i := range all {
		all[i] = string(orders.Append(nil, i, 0))
	}
	return all
}
