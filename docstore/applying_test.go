package docstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func (n *node) feedDir(c *docstore.Container) string {
	return filepath.Join(n.dir, "current", "feeds", fmt.Sprint(c.ID))
}

// applyAside applies the next entry in the background.
func (n *node) applyAside(command []byte) <-chan []any {
	done, entry := make(chan []any, 1), n.AppliedIndex()+1
	go func() { done <- n.Apply(entry, start, [][]byte{command}) }()
	return done
}

func TestTimeNeverRunsBackwards(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	expect.NoError(t, n.Checkpoint())
	n.crash()
	n.now.Add(-60 * second)
	if d := n.upsert(c, `{"id":"a"}`); d.Time != start {
		t.Errorf("written at %d", d.Time)
	}
}

func TestResultsIgnoreTheLocalClock(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c","defaultTtl":10}`)
	n.upsert(c, `{"id":"a"}`)
	n.now.Add(3600 * second)
	outcome := <-n.applyAside(n.command(c, docstore.Write{Operations: []docstore.Operation{op(docstore.Create, `{"id":"a"}`)}}))
	expect.ErrorIs(t, outcome[0].(*docstore.Outcome).FirstError(), fault.Conflict, "exists")
}

func TestDiskErrorPausesApplying(t *testing.T) {
	for _, ending := range []string{"repaired", "closed"} {
		n := newNode(t, docstore.Options{})
		healthy, c := n.create(`{"id":"healthy"}`), n.create(`{"id":"c"}`)
		n.upsert(healthy, `{"id":"a"}`)
		before := n.AppliedIndex()
		expect.NoError(t, os.WriteFile(n.feedDir(c), nil, 0o600))
		done := n.applyAside(n.command(c, docstore.Write{Operations: []docstore.Operation{op(docstore.Create, `{"id":"b"}`)}}))
		expect.Eventually(t, "trouble", func() bool { return n.Trouble() != nil })
		n.wantIDs(healthy, "a")
		n.wantIDs(c, "")

		if ending == "closed" {
			expect.NoError(t, n.Close())
			if results := <-done; results != nil {
				t.Fatalf("got %v", results)
			}
			if n.open(); n.AppliedIndex() > before {
				t.Error("half an entry was checkpointed")
			}
			continue
		}
		expect.NoError(t, os.Remove(n.feedDir(c)))
		expect.NoError(t, errors.Join((<-done)[0].(*docstore.Outcome).FirstError(), n.Trouble()))
		n.wantIDs(c, "b")
	}
}

func TestFailedCheckpointIsMadeGood(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	n.upsert(c, `{"id":"a"}`)
	expect.NoError(t, os.Rename(n.feedDir(c), n.feedDir(c)+"-away"))
	if n.Checkpoint() == nil || n.Trouble() == nil {
		t.Fatal("a checkpoint succeeded without syncing the feed's folder")
	}
	n.upsert(c, `{"id":"b"}`)
	expect.NoError(t, os.Rename(n.feedDir(c)+"-away", n.feedDir(c)))
	expect.NoError(t, n.Checkpoint())
	expect.NoError(t, n.Trouble())
	n.log = nil
	n.crash()
	n.wantIDs(c, "a b")
	expect.NoError(t, n.Check())
}

func TestUnknownCommands(t *testing.T) {
	n := newNode(t, docstore.Options{})
	expect.ErrorIs(t, n.apply([]byte{1, 1, 0x80}).Err, fault.Invalid, "malformed")
	done := n.applyAside([]byte{1, 200})
	expect.Eventually(t, "trouble", func() bool { return strings.Contains(fmt.Sprint(n.Trouble()), "upgrade") })
	if expect.NoError(t, n.Close()); <-done != nil {
		t.Error("a newer command was skipped")
	}
}

// Every entry sets two documents in one container, and one in another, to the same number.
func TestReadersSeeWholeEntries(t *testing.T) {
	n := newNode(t, docstore.Options{CheckpointBytes: 64 << 10, SegmentBytes: 4 << 10})
	pairs, singles := n.create(`{"id":"pairs","changeFeedPolicy":{"maxBytes":1}}`), n.create(`{"id":"singles"}`)
	set := func(number int) {
		body := func(id string) docstore.Operation {
			return op(docstore.Upsert, fmt.Sprintf(`{"id":%q,"n":%d}`, id, number))
		}
		n.applyAll(n.command(pairs, docstore.Write{Operations: []docstore.Operation{body("a"), body("b")}}),
			n.command(singles, docstore.Write{Operations: []docstore.Operation{body("a")}}))
	}
	set(0)
	var others sync.WaitGroup
	done := make(chan struct{})
	repeat := func(action func() error) {
		others.Go(func() {
			for err := error(nil); ; err = action() {
				select {
				case <-done:
					return
				default:
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	repeat(func() error { return n.Compact(start, lakeHasAll) })
	repeat(func() error {
		page, err := n.List(pairs, "", "", 0)
		if err != nil || len(page.Documents) != 2 || page.Documents[0].Seq+1 != page.Documents[1].Seq {
			return fmt.Errorf("half a batch: %+v, %w", page, err)
		}
		d, err := n.Read(pairs, "", "b")
		if v := n.View(); err != nil || d.Seq > v.Position(pairs.ID) || v.Position(pairs.ID) != 2*v.Position(singles.ID) {
			return fmt.Errorf("read change %d at positions %d and %d: %w", d.Seq, v.Position(pairs.ID), v.Position(singles.ID), err)
		}
		return nil
	})
	for number := range 1500 {
		set(number)
	}
	close(done)
	others.Wait()
	expect.NoError(t, n.Check())
}

func TestRecoveryReturnsToTheCheckpoint(t *testing.T) {
	n := newNode(t, docstore.Options{})
	c := n.create(`{"id":"c"}`)
	n.upsert(c, `{"id":"a"}`)
	expect.NoError(t, n.Checkpoint())
	kept := n.log
	n.upsert(c, `{"id":"unsynced"}`)
	n.upsert(n.create(`{"id":"late"}`), `{"id":"unsynced"}`)
	n.log = kept
	n.crash()
	if n.wantIDs(c, "a"); n.AppliedIndex() != uint64(len(kept)) || n.holds("unsynced") {
		t.Errorf("recovered to entry %d", n.AppliedIndex())
	}
	_, err := docstore.Open(n.dir, docstore.Options{})
	expect.ErrorIs(t, err, fault.Conflict, "in use")
}

func TestSnapshotIsPinnedAndRestoreIsAllOrNothing(t *testing.T) {
	source, target := newNode(t, docstore.Options{SegmentBytes: 1 << 10}), newNode(t, docstore.Options{})
	c, own := source.create(`{"id":"c","changeFeedPolicy":{"maxBytes":1}}`), target.create(`{"id":"own"}`)
	target.upsert(own, `{"id":"mine"}`)
	source.upsert(c, slices.Repeat([]string{`{"id":"a"}`}, 50)...)
	expect.NoError(t, source.Checkpoint())
	index := source.AppliedIndex()
	stream, _, err := source.OpenSnapshot()
	expect.NoError(t, err)
	source.upsert(c, `{"id":"a"}`, `{"id":"later"}`)
	expect.NoError(t, errors.Join(source.Compact(start, lakeHasAll), source.Checkpoint()))
	snapshot, err := io.ReadAll(stream)
	expect.NoError(t, errors.Join(err, stream.Close()))

	flipped := func(i int) []byte {
		return slices.Concat(snapshot[:i], []byte{snapshot[i] ^ 2}, snapshot[i+1:])
	}
	for _, damaged := range [][]byte{nil, snapshot[:20], snapshot[:len(snapshot)/2], snapshot[:len(snapshot)-1], flipped(7), flipped(len(snapshot) - 9)} {
		if target.Restore(bytes.NewReader(damaged)) == nil {
			t.Fatalf("restored %d damaged bytes", len(damaged))
		}
		target.wantIDs(own, "mine")
	}
	changed := target.Changed(own.ID, 99)
	expect.NoError(t, target.Restore(bytes.NewReader(snapshot)))
	<-changed
	if target.wantIDs(c, "a"); target.AppliedIndex() != index || target.holds("mine") {
		t.Errorf("restored to entry %d", target.AppliedIndex())
	}

	// A crash just after the snapshot had arrived whole.
	expect.NoError(t, target.Close())
	expect.NoError(t, os.Rename(filepath.Join(target.dir, "current"), filepath.Join(target.dir, "received")))
	expect.NoError(t, os.MkdirAll(filepath.Join(target.dir, "current", "half-removed"), 0o700))
	target.open()
	target.wantIDs(c, "a")
	expect.NoError(t, target.Check())
}

func TestCheckFindsDamage(t *testing.T) {
	damage := func(suffix, old, replacement string) error {
		n := newNode(t, docstore.Options{})
		n.upsert(n.create(`{"id":"c"}`), `{"id":"needle","n":1}`)
		expect.NoError(t, errors.Join(n.Check(), n.Close()))
		for path, content := range n.files() {
			if strings.HasSuffix(path, suffix) {
				expect.NoError(t, os.WriteFile(path, bytes.ReplaceAll(content, []byte(old), []byte(replacement)), 0o600))
			}
		}
		store, err := docstore.Open(n.dir, docstore.Options{})
		if err != nil {
			return err
		}
		return errors.Join(store.Check(), store.Close())
	}
	if found, ok := errors.AsType[*changefeed.CorruptionError](damage(".seg", `"n":1`, `"n":2`)); !ok || found.Offset != 8 {
		t.Errorf("a damaged segment: %v", found)
	}
	for old, replacement := range map[string]string{"needle": "noodle", `"documents":1`: `"documents":2`} {
		if err := damage("index.db", old, replacement); !strings.Contains(fmt.Sprint(err), "index.db is damaged at offset") {
			t.Errorf("an index with %s: %v", replacement, err)
		}
	}
}

func TestDamageIsReportedAndNotPassedOn(t *testing.T) {
	source, target := newNode(t, docstore.Options{}), newNode(t, docstore.Options{})
	c, own := source.create(`{"id":"c"}`), target.create(`{"id":"own"}`)
	source.upsert(c, `{"id":"a","n":1}`)
	target.upsert(own, `{"id":"mine"}`)
	expect.NoError(t, errors.Join(source.Checkpoint(), c.Feed.Damage()))
	for path, content := range source.files() {
		if strings.HasSuffix(path, ".seg") {
			expect.NoError(t, os.WriteFile(path, bytes.ReplaceAll(content, []byte(`"n":1`), []byte(`"n":2`)), 0o600))
		}
	}
	if _, err := source.Read(c, "", "a"); err == nil || c.Feed.Damage() == nil {
		t.Errorf("the read gives %v, and the feed reports %v", err, c.Feed.Damage())
	}
	stream, _, err := source.OpenSnapshot()
	expect.NoError(t, err)
	defer stream.Close()
	if err := target.Restore(stream); !strings.Contains(fmt.Sprint(err), "the sender's copy of db.c is damaged") {
		t.Errorf("Restore: %v", err)
	}
	target.wantIDs(own, "mine")
}

func FuzzApply(f *testing.F) {
	n := newNode(f, docstore.Options{})
	c := n.create(`{"id":"c","defaultTtl":-1}`)
	f.Add(n.command(c, docstore.Write{
		Mode: docstore.Independent, Request: docstore.RequestID{Seq: 1},
		Operations: []docstore.Operation{op(docstore.Upsert, `{"id":"a","ttl":1}`), op(docstore.Create, `{`), {Kind: docstore.Read, ID: "a"}},
	})[2:])
	f.Fuzz(func(t *testing.T, write []byte) {
		results := n.Apply(n.AppliedIndex()+1, start, [][]byte{append([]byte{1, 1}, write...)})
		if err := results[0].(*docstore.Outcome).Err; err != nil && fault.From(err).Kind == fault.Internal {
			t.Fatal(err)
		}
	})
}
