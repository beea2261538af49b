package analytical_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

// holdAt makes the first operation of a kind wait. It returns once work has reached it, with a function that lets
// it go on and returns work's result.
func (n *node) holdAt(method string, work func() error) (resume func() error) {
	reached, resumed, result := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	first := make(chan struct{}, 1)
	first <- struct{}{}
	n.store.Observe(func(called, _ string) {
		if called != method {
			return
		}
		select {
		case <-first:
			close(reached)
			<-resumed
		default:
		}
	})
	go func() { result <- work() }()
	select {
	case <-reached:
	case err := <-result:
		n.t.Fatalf("the work ended before any %s: %v", method, err)
	}
	resume = sync.OnceValue(func() error {
		close(resumed)
		return <-result
	})
	n.t.Cleanup(func() { _ = resume() })
	return resume
}

func (n *node) flushing() error { return n.Flush(n.t.Context()) }

func TestSyncNeedsNoSetupAndIdleContainersCostNothing(t *testing.T) {
	w := newWorld(t)
	n := w.start(inBackground)
	c := w.Create("db", "c")
	position := c.Put(doc("a", 1))
	w.eventually("the first write is in the lake", func() bool { return n.LakePosition(c.ID) == position })
	s := w.wantLake(doc("a", 1))
	if want := "map[container:1 epoch:1 position:1 term:1]"; fmt.Sprint(s.Info) != want {
		t.Errorf("the commit carries %v, want %s", s.Info, want)
	}

	var touched sync.Map
	n.store.Observe(func(method, name string) {
		if strings.HasPrefix(name, "db/c/") {
			touched.Store(method, name)
		}
	})
	other := w.Create("db", "other")
	for range 5 {
		position := other.Put(doc("a", 1))
		w.eventually("the other container is synced", func() bool { return n.LakePosition(other.ID) == position })
	}
	for method, name := range touched.Range {
		t.Errorf("an idle container cost %s %s", method, name)
	}
}

func TestManyContainersAreAllSynced(t *testing.T) {
	w := newWorld(t)
	w.remote = laketest.NewMemory()
	n := w.start(inBackground)
	for i := range 100 {
		w.Create("db", fmt.Sprint("c", i)).Put(doc("a", i))
	}
	w.eventually("all containers are synced", func() bool {
		for _, s := range n.Status() {
			if s.LagChanges > 0 || s.Rows != 1 {
				return false
			}
		}
		return true
	})
}

func TestUpdatesAndDeletesBecomeDeletionVectors(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	c.Put(docs(0, 4, 1)...)
	w.start().flush()
	c.Put(doc(1, 2))
	c.Delete("2")
	w.start().flush() // after a restart, rows are found through the file's own _seq column
	s := w.wantLake(doc(0, 1), doc(1, 2), doc(3, 1))
	if len(s.Files) != 2 || s.Files[0].Rows() != 4 || s.Files[0].DeletedRows() != 2 {
		t.Errorf("got %d files, the first with %d of %d rows deleted", len(s.Files), s.Files[0].DeletedRows(), s.Files[0].Rows())
	}
}

func TestSupersededVersionsShapeTheSchemaButAreNotWritten(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	c.Put(doc("a", 1.5), doc("a", 1))
	w.start().flush()
	s := w.wantLake(doc("a", 1))
	if got := s.Schema.Fields[1]; s.Files[0].Rows() != 1 || got.Name != "v" || got.Type.Kind != "double" {
		t.Errorf("got %d rows and the column %v", s.Files[0].Rows(), got)
	}
}

func TestBacklogIsCommittedInStepsThatEndWithTransactions(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	for i := range 4 {
		c.Batch(analyticaltest.Put(doc(i, 1)), analyticaltest.Put(doc(i, 2)), analyticaltest.Put(doc(i, 3)))
	}
	n := w.start()
	n.SetStepChanges(4)
	n.flush()
	history, err := n.History(t.Context(), c.ID)
	w.check(err)
	if len(history) != 2 || history[0].Position != 12 || history[1].Position != 6 {
		t.Errorf("got the history %v, want commits at 12 and 6", history)
	}
}

func TestChangesReachTheLakeOnceWhereverTheSyncFails(t *testing.T) {
	for _, kind := range []laketest.Fault{laketest.Fail, laketest.LoseAnswer, laketest.Crash, laketest.CrashAfter} {
		for operation, struck := 1, true; struck; operation++ {
			w := newWorld(t)
			w.remote = laketest.NewMemory()
			c := w.Create("db", "c")
			c.Put(docs(0, 3, 1)...)
			n := w.start()
			n.flush()
			c.Put(doc(0, 2), doc(3, 1))
			n.store.Inject(kind, operation)
			err := n.flushing()
			if struck = n.store.Heal(); !struck {
				w.check(err)
			}
			if kind >= laketest.Crash {
				n = w.start()
			}
			n.flush()
			if s := w.wantLake(doc(0, 2), doc(1, 1), doc(2, 1), doc(3, 1)); s.Version != 1 {
				t.Errorf("fault %d at operation %d: the table is at version %d, want 1", kind, operation, s.Version)
			}
		}
	}
}

func TestOnlyTheLeaderWrites(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	position := c.Put(doc("a", 1))
	follower := w.start(w.asFollower, inBackground)
	follower.store.Observe(func(method, name string) {
		if method != "Open" && method != "Exists" && method != "List" {
			t.Errorf("a follower did %s %s", method, name)
		}
	})
	follower.wantQuery(c, doc("a", 1))
	w.wantError(follower.Upkeep(t.Context()), fault.Unavailable, "leader")
	flushed := make(chan error)
	go func() { flushed <- follower.flushing() }()
	w.start().flush()
	w.check(<-flushed)
	if got := follower.LakePosition(c.ID); got != position {
		t.Errorf("the follower sees the lake at %d, want %d", got, position)
	}
}

// inTerm is a node that believes itself the leader of a term.
type inTerm struct {
	analytical.Source
	term uint64
}

func (s inTerm) Leader() (uint64, bool) { return s.term, true }

func TestDeposedLeaderIsFenced(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	c.Put(doc("a", 1))
	deposed := w.start(func(config *analytical.Config) { config.Source = inTerm{w.Source, 1} })
	deposed.flush()
	c.Put(doc("b", 1))
	resume := deposed.holdAt("Upload", deposed.flushing)
	w.SetTerm(2)
	w.start().flush()
	w.check(resume())

	c.Put(doc("c", 1))
	w.wantError(deposed.flushing(), fault.Conflict, "term 2")
	w.wantError(deposed.Upkeep(t.Context()), fault.Conflict, "term 2")
	if s := w.wantLake(doc("a", 1), doc("b", 1)); s.Version != 1 {
		t.Errorf("the table is at version %d, want 1", s.Version)
	}
}

func TestForeignLakeIsRefusedUntouched(t *testing.T) {
	for phrase, diverge := range map[string]func(*world, *analyticaltest.Container){
		"another history":    func(w *world, c *analyticaltest.Container) { w.SetEpoch(2); c.Put(docs(0, 5, 2)...) },
		"ahead of the store": func(_ *world, c *analyticaltest.Container) { c.Put(doc("a", 2)) },
	} {
		first := newWorld(t)
		first.Create("db", "c").Put(docs(0, 3, 1)...)
		first.start().flush()

		w := newWorld(t)
		w.lakeDir = first.lakeDir
		c := w.Create("db", "c")
		diverge(w, c)
		n := w.start()
		w.wantError(n.flushing(), fault.Conflict, phrase)
		w.wantError(n.Upkeep(t.Context()), fault.Conflict, phrase)
		_, err := n.query(c, analytical.At{})
		w.wantError(err, fault.Conflict, phrase)
		if s := n.status(c); !s.Failing || !strings.Contains(s.Cause, phrase) {
			t.Errorf("the status gives the cause %q", s.Cause)
		}
		c.Put(docs(0, 5, 3)...) // passing the lake's position does not make the two histories one
		w.wantError(w.start().flushing(), fault.Conflict, phrase)
		w.wantLake(docs(0, 3, 1)...)
	}
}

func TestUnreachableLakeStopsNeitherWritesNorQueriesUntilTheTailIsFull(t *testing.T) {
	w := newWorld(t)
	n := w.start(inBackground, func(c *analytical.Config) { c.MaxTail = 10 })
	n.store.GoAway()
	c := w.Create("db", "c")
	c.Put(docs(0, 10, 1)...)
	n.wantQuery(c, docs(0, 10, 1)...)
	position := c.Put(doc(10, 1))
	w.eventually("the status shows the cause", func() bool { return n.status(c).Failing })
	w.skip(time.Minute)
	if s := n.status(c); s.LagChanges != 11 || s.Lag < time.Minute || !strings.Contains(s.Cause, "injected") {
		t.Errorf("got the status %+v", s)
	}
	_, err := n.query(c, analytical.At{})
	w.wantError(err, fault.Unavailable, "11 changes", "injected")

	n.store.Heal()
	w.eventually("the sync catches up", func() bool { return n.LakePosition(c.ID) == position && n.status(c).Cause == "" })
	n.wantQuery(c, docs(0, 11, 1)...)
}

func TestLostLakeIsBuiltAgain(t *testing.T) {
	for _, retained := range []bool{true, false} {
		w := newWorld(t)
		c := w.Create("db", "c")
		c.Put(docs(0, 4, 1)...)
		c.Put(doc(0, 2))
		position := c.Delete("1")
		n := w.start()
		n.flush()
		if !retained {
			w.check(c.Feed.Advance(position))
		}
		w.check(os.RemoveAll(w.lakeDir + "/db"))
		_, err := n.query(c, analytical.At{})
		w.wantError(err, fault.Unavailable, "missing")

		resume := n.holdAt("Upload", n.flushing)
		c.Put(doc(2, 2)) // writes go on
		w.check(resume())
		w.wantLake(doc(0, 2), doc(2, 1), doc(3, 1))
		n.wantQuery(c, doc(0, 2), doc(2, 2), doc(3, 1))
	}
}

func TestSyncOffAndOnAgain(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	c.Put(docs(0, 4, 1)...)
	c.Batch(analyticaltest.Archive("0"))
	n := w.start(inBackground)
	n.flush()

	c.SetLake(`{"sync":false}`)
	_, err := n.query(c, analytical.At{})
	w.wantError(err, fault.Invalid, "sync of db.c is off")
	w.wantError(n.Flush(t.Context(), c.ID), fault.Invalid, "is off")
	c.Put(doc(1, `"text"`), doc(4, 1), doc(5, 1))
	c.Delete("2")
	position := c.Delete("5")
	w.eventually("the feed is let go", func() bool { return c.Feed.Advance(position) == nil && c.Feed.Horizon() == position })
	w.wantLake(docs(0, 4, 1)...)

	c.SetLake(`{}`)
	want := []string{doc(0, 1), doc(1, `"text"`), doc(3, 1), doc(4, 1)}
	n.wantQuery(c, want...) // it waits for a backfill that is quick
	w.wantLake(want...)
}

func TestRewriteModeNeedsNoDeletionVectors(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(docs(0, 4, 1)...)
	n.flush()
	c.Delete("0")
	n.flush()
	for i := 1; i < 3; i++ {
		c.SetLake(`{"deletionVectors":false}`)
		n.flush()
		if s := w.wantLake(docs(i, 4, 1)...); s.Files[0].Vector != nil || s.Properties["delta.enableDeletionVectors"] != "" {
			t.Errorf("version %d still has deletion vectors", s.Version)
		}
		c.Delete(fmt.Sprint(i))
	}
}

func TestCancelledFlushIsNoFailure(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	c.Put(doc("a", 1))
	n := w.start()
	ctx, cancel := context.WithCancel(t.Context())
	resume := n.holdAt("List", func() error { return n.Flush(ctx) })
	cancel()
	w.wantError(resume(), context.Canceled)
	if s := n.status(c); s.Failing {
		t.Errorf("the status gives the cause %q", s.Cause)
	}
}

func TestPathThatPolarsMisreadsDefaultsToRewriteMode(t *testing.T) {
	w := newWorld(t)
	w.lakeDir += "/my lake"
	c := w.Create("db", "c")
	c.Put(doc("a", 1))
	n := w.start()
	for _, step := range []struct {
		settings string
		want     lake.Mode
	}{{`{}`, lake.ModeRewrite}, {`{"deletionVectors":true}`, lake.ModeVectors}} {
		c.SetLake(step.settings)
		n.flush()
		if s := w.wantLake(doc("a", 1)); s.Mode != step.want {
			t.Errorf("%s gives the mode %d, want %d", step.settings, s.Mode, step.want)
		}
	}
}

func TestStatusNamesALakeThatCannotBeClaimed(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	var claim func() error
	n := w.start(func(config *analytical.Config) {
		claim = func() error { return config.Lake.Claim(t.Context(), "cluster") }
	})
	n.store.GoAway()
	err := claim()
	if s := n.status(c); err == nil || s.Cause != err.Error() {
		t.Errorf("the claim gave %v, and the cause is %q", err, s.Cause)
	}
	n.store.Heal()
	w.check(claim())
	if s := n.status(c); s.Cause != "" {
		t.Errorf("the cause is still %q", s.Cause)
	}
}
