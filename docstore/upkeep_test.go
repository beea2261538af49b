package docstore_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

// wantChanges compares the feed after a seq with lines such as "delete a prev=1 expired".
func (n *node) wantChanges(c *docstore.Container, after uint64, want ...string) {
	n.t.Helper()
	var got []string
	for _, change := range n.changes(c, after) {
		line := fmt.Sprintf("%v %s prev=%d", change.Op, change.ID, change.Prev)
		for i, set := range []bool{change.Expired, change.Archived, change.Purged, change.LakeOnly} {
			if set {
				line += []string{" expired", " archived", " purged", " lake-only"}[i]
			}
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		n.t.Fatalf("the feed has %q; want %q", got, want)
	}
}

func TestExpiry(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	n.upsert(c, `{"id":"a"}`, `{"id":"b","ttl":5}`, `{"id":"c","ttl":-1}`, `{"id":"d","ttl":"junk"}`)
	n.now.Add(9 * second)
	n.sweep()
	n.wantIDs(c, "a b c d")

	expect.NoError(t, n.redefine(c, `{"id":"c","defaultTtl":10}`, docstore.Guard{}))
	n.wantIDs(c, "a c d")
	_, err := docstore.WriteCommand(n.fresh(c), docstore.Write{Operations: []docstore.Operation{op(docstore.Create, `{"id":"e","ttl":0}`)}})
	expect.ErrorIs(t, err, fault.Invalid, `"ttl"`)
	n.now.Add(second)
	n.wantIDs(c, "c")
	live, err := n.PinLive(c.ID)
	expect.NoError(t, err)
	live.Release()
	if got := fmt.Sprint(live.Seqs.ToArray(), live.Expired.ToArray()); got != "[1 2 3 4] [1 2 4]" {
		t.Errorf("live and expired are %s", got)
	}
	for i, change := range n.changes(c, 0) {
		if current, err := n.IsCurrent(c, &change); err != nil || current != (i == 2) {
			t.Errorf("IsCurrent(%d) = %v, %v", change.Seq, current, err)
		}
	}

	// Neither turning expiry off, nor a command made too early, undoes what has happened.
	expect.NoError(t, n.redefine(c, `{"id":"c"}`, docstore.Guard{}))
	due, err := n.DueCommands(n.now.Load())
	expect.NoError(t, err)
	expect.NoError(t, n.write(c, docstore.Atomic, op(docstore.Create, `{"id":"a"}`)).FirstError())
	n.applyAll(due...)
	n.wantIDs(c, "a c")
	n.wantChanges(c, 4, "delete a prev=1 expired", "create a prev=0", "delete b prev=2 expired", "delete d prev=4 expired")
}

func TestExpiriesComeInBoundedBatches(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","defaultTtl":1}`)
	var operations []docstore.Operation
	for i := range 9000 {
		operations = append(operations, op(docstore.Create, fmt.Sprintf(`{"id":"%d"}`, i)))
	}
	expect.NoError(t, errors.Join(n.write(c, docstore.Independent, operations...).FirstError(), n.Checkpoint()))
	due, err := n.DueCommands(n.now.Add(second))
	expect.NoError(t, err)
	if n.apply(due[0]); len(due) != 4 || n.View().Progress(c.ID).Documents != 8000 {
		t.Errorf("%d commands, of which the first left %+v", len(due), n.View().Progress(c.ID))
	}
	if n.sweep(); n.View().Progress(c.ID) != (docstore.Progress{Position: 18_000}) {
		t.Errorf("the sweep left %+v", n.View().Progress(c.ID))
	}
	expect.NoError(t, n.Check())
}

func TestArchivedRows(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","defaultTtl":10,"analyticalStorageTtl":100}`)
	n.upsert(c, `{"id":"a"}`, `{"id":"b"}`, `{"id":"c"}`)
	n.now.Add(10 * second)
	n.sweep()
	n.wantIDs(c, "")
	n.wantChanges(c, 3, "delete a prev=1 expired archived", "delete b prev=2 expired archived", "delete c prev=3 expired archived")

	n.upsert(c, `{"id":"a"}`)
	expect.NoError(t, n.write(c, docstore.Atomic, docstore.Operation{Kind: docstore.Delete, ID: "b"}).FirstError())
	n.now.Add(90 * second)
	n.sweep()
	n.wantChanges(c, 6, "create a prev=1", "delete b prev=2 lake-only", "delete c prev=3 expired lake-only", "delete a prev=7 expired archived")

	db, err := n.View().Database("db")
	expect.NoError(t, err)
	for _, err := range []error{
		n.apply(docstore.DropContainerCommand(c, docstore.Guard{})).Err,
		n.apply(docstore.DropDatabaseCommand(db, docstore.Guard{})).Err,
		n.redefine(c, `{"id":"c"}`, docstore.Guard{}),
		n.redefine(c, `{"id":"c","analyticalStorageTtl":99}`, docstore.Guard{}),
		n.redefine(c, `{"id":"c","analyticalStorageTtl":100,"lake":{"sync":false}}`, docstore.Guard{}),
	} {
		expect.ErrorIs(t, err, fault.PreconditionFailed, "1 archived rows")
	}
	expect.NoError(t, n.redefine(c, `{"id":"c","analyticalStorageTtl":-1}`, docstore.Guard{}))
	n.now.Add(30 * 86400 * second)
	n.sweep()
	expect.NoError(t, errors.Join(n.Compact(n.now.Load(), lakeHasAll), n.Check()))
	n.wantChanges(c, 0)
	expect.NoError(t, n.redefine(c, `{"id":"c"}`, docstore.Guard{Confirmed: true}))
	n.sweep()
	n.wantChanges(c, 10, "delete a prev=7 expired lake-only")
}

func TestHorizonWaitsForRetentionLakeAndPins(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c, unsynced := n.create(`{"id":"c"}`), n.create(`{"id":"d","lake":{"sync":false}}`)
	const day = 86400 * second
	compact := func(lake, want uint64) {
		t.Helper()
		expect.NoError(t, n.Compact(n.now.Load(), func(uint64) uint64 { return lake }))
		if got := c.Feed.Horizon(); got != want {
			t.Fatalf("the horizon is %d; want %d", got, want)
		}
	}
	n.upsert(unsynced, `{"id":"a"}`)
	n.upsert(c, `{"id":"a"}`, `{"id":"b"}`)
	n.now.Add(30 * day)
	n.upsert(c, `{"id":"a"}`)
	live, err := n.PinLive(c.ID)
	expect.NoError(t, err)
	n.upsert(c, `{"id":"b"}`)
	compact(0, 0)
	if unsynced.Feed.Horizon() != 1 {
		t.Error("a container without sync waits for the lake")
	}
	compact(1, 1)
	n.now.Add(6 * day)
	compact(4, 2)
	n.wantChanges(c, 0, "create a prev=0", "create b prev=0", "replace a prev=1", "replace b prev=2")
	n.now.Add(2 * day)
	compact(4, 3)
	n.wantChanges(c, 0, "create b prev=0", "replace a prev=1", "replace b prev=2")
	live.Release()
	compact(4, 4)
}

func TestSizeCapBoundsHistoryAlone(t *testing.T) {
	const maxBytes = 16 << 10
	n := newNode(t, docstore.Options{SegmentBytes: 8 << 10})
	c := n.create(fmt.Sprintf(`{"id":"c","changeFeedPolicy":{"maxBytes":%d}}`, maxBytes))
	for round := range 30 {
		for i := range 100 {
			n.upsert(c, fmt.Sprintf(`{"id":"%d","x":%q}`, i, strings.Repeat("x", 200)))
		}
		expect.NoError(t, errors.Join(n.Compact(start, lakeHasAll), n.Checkpoint()))
		live, onDisk := n.View().Progress(c.ID).Bytes, int64(0)
		for path, content := range n.files() {
			if strings.HasPrefix(path, n.feedDir(c)) {
				onDisk += int64(len(content))
			}
		}
		history := c.Feed.Usage().Readable - live
		if round == 0 && c.Feed.Horizon() != 0 || round > 0 && history < maxBytes*3/4 || history > maxBytes || onDisk > 2*(live+maxBytes) {
			t.Fatalf("round %d: horizon %d, %d bytes of history, %d on disk", round, c.Feed.Horizon(), history, onDisk)
		}
	}
}

func TestPurgeLeavesNoTrace(t *testing.T) {
	for _, finisher := range []string{"Erase", "Compact"} {
		n := newNode(t, docstore.Options{SegmentBytes: 512})
		c := n.create(`{"id":"c","partitionKey":{"paths":["/p"]},"defaultTtl":-1,"analyticalStorageTtl":-1}`)
		n.upsert(c, `{"id":"secret-id","p":1,"x":"secret text","ttl":1}`, `{"id":"secret-id","p":2,"x":"secret text"}`, `{"id":"other"}`,
			`{"id":"secret-id","p":2,"ttl":900}`, `{"id":"secret-old","x":"secret text"}`)
		expect.NoError(t, n.write(c, docstore.Atomic, docstore.Operation{Kind: docstore.Delete, ID: "secret-old", Key: "[{}]"}).FirstError())
		n.now.Add(second)
		n.sweep()
		expect.NoError(t, n.Checkpoint())

		command, err := n.PurgeCommand(c, []string{"secret-id", "secret-old"})
		expect.NoError(t, err)
		n.upsert(c, `{"id":"secret-id","p":3,"x":"secret text, written meanwhile"}`)
		purge := n.apply(command).Purge
		expect.NoError(t, n.Checkpoint())
		n.crash()
		if pending := n.View().Purges(); len(pending) != 1 || purge.Deleted != 3 || bytes.Contains(command, []byte("secret")) || !n.holds("secret") {
			t.Fatalf("after a crash the purges are %+v", pending)
		}
		if finisher == "Erase" {
			expect.NoError(t, n.Erase())
		}
		n.apply(docstore.FinishPurgeCommand(*purge))
		if finisher == "Compact" {
			expect.NoError(t, n.Compact(start, lakeHasAll))
		}
		if n.holds("secret") || len(n.View().Purges()) != 0 {
			t.Errorf("%s left a trace", finisher)
		}
		n.crash()
		expect.NoError(t, n.Check())
		n.wantIDs(c, "other")
		n.wantChanges(c, 0, "erased  prev=0", "erased  prev=0", "create other prev=0", "erased  prev=2", "erased  prev=0", "erased  prev=5",
			"erased  prev=1", "erased  prev=0", "delete  prev=1 purged lake-only", "delete  prev=4 purged", "delete  prev=8 purged", "delete  prev=0 purged")
		hash := sha256.Sum256([]byte("secret-id"))
		if last := n.changes(c, 10)[0]; last.Op != changefeed.OpDelete || !bytes.Equal(last.Doc, hash[:]) {
			t.Errorf("the last delete is %+v", last)
		}
	}
}
