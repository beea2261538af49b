package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/storetest"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

// node is a store with one container, partitioned by /key, and a log that applies at once.
// Each entry is a millisecond after the one before.
type node struct {
	*Feeds
	t      testing.TB
	c      *docstore.Container
	cutOff atomic.Bool

	applying sync.Mutex
	now      atomic.Int64
}

func newNode(t testing.TB, options Options) *node {
	n := &node{t: t}
	n.now.Store(time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro())
	n.Feeds = New(storetest.Open(t, t.TempDir(), docstore.Options{SegmentBytes: 4 << 20}, &n.now), n, options)
	n.commit(docstore.InitCommand(), nil)
	n.commit(docstore.CreateDatabaseCommand("db", nil))
	n.c = n.create(`{"id":"c","partitionKey":{"paths":["/key"]},"defaultTtl":-1,"analyticalStorageTtl":-1}`)
	return n
}

func (n *node) Confirm(context.Context, *docstore.Container) error {
	if n.cutOff.Load() {
		return fault.New(fault.Unavailable, "cut off")
	}
	return nil
}

func (n *node) Propose(_ context.Context, command []byte) error { return n.apply(command).FirstError() }

func (n *node) apply(command []byte) *docstore.Outcome {
	n.applying.Lock()
	defer n.applying.Unlock()
	entry := storetest.Entry{Now: n.pass(time.Millisecond).UnixMicro(), Commands: [][]byte{command}}
	return entry.Apply(n.store, n.store.AppliedIndex()+1)[0]
}

func (n *node) pass(d time.Duration) time.Time {
	return time.UnixMicro(n.now.Add(d.Microseconds())).UTC()
}

func (n *node) commit(command []byte, err error) *docstore.Outcome {
	n.t.Helper()
	expect.NoError(n.t, err)
	outcome := n.apply(command)
	expect.NoError(n.t, outcome.FirstError())
	return outcome
}

func (n *node) create(definition string) *docstore.Container {
	return n.commit(storetest.CreateContainer("db", definition)).Container
}

// write commits one transaction. "a1" upserts the document a under the key a with the value 1, "ab1" the document ab
// under the same key, and "-ab" deletes it. What starts with { is a whole document.
func (n *node) write(steps ...string) {
	n.t.Helper()
	var write docstore.Write
	for _, step := range steps {
		operation := docstore.Operation{Kind: docstore.Upsert, Body: []byte(step)}
		if id, isDelete := strings.CutPrefix(step, "-"); isDelete {
			operation = docstore.Operation{Kind: docstore.Delete, ID: id, Key: docstore.PartitionKey(`["` + id[:1] + `"]`)}
		} else if id := strings.TrimRight(step, "0123456789"); step[0] != '{' {
			operation.Body = fmt.Appendf(nil, `{"id":%q,"key":%q,"value":%q}`, id, id[:1], step)
		}
		write.Operations = append(write.Operations, operation)
	}
	n.commit(docstore.WriteCommand(n.c, write))
}

func (n *node) writeEach(steps ...string) {
	n.t.Helper()
	for _, step := range steps {
		n.write(step)
	}
}

func (n *node) position() uint64 { return n.store.View().Position(n.c.ID) }

// compact moves the horizon as far as pins let it.
func (n *node) compact(limit uint64) {
	n.t.Helper()
	expect.NoError(n.t, n.c.Feed.Advance(limit))
	_, err := n.c.Feed.Compact()
	expect.NoError(n.t, err)
}

// received is what a subscriber has been given, through the JSON that it would see.
type received struct {
	changes []wire.FeedChange
	token   string
}

func (r *received) add(b *Batch) error {
	for i := range b.Changes {
		var change wire.FeedChange
		if err := json.Unmarshal(b.Changes[i].AppendJSON(nil), &change); err != nil {
			return err
		}
		r.changes = append(r.changes, change)
	}
	if n := len(b.Changes); n > 0 && !b.Changes[n-1].TxnEnd {
		return errors.New("a batch ends inside a transaction")
	}
	r.token = string(b.Token)
	return nil
}

func valueOf(document []byte) string {
	var fields struct{ Value string }
	_ = json.Unmarshal(document, &fields)
	return fields.Value
}

// String writes changes as write takes them, then < and the previous value, * in a snapshot, and + if the transaction goes on.
func (r received) String() string {
	var words []string
	for _, c := range r.changes {
		word := valueOf(c.Document)
		if c.Op == "delete" {
			word = "-" + c.ID + c.IDHash[:min(6, len(c.IDHash))]
		}
		if c.Previous != nil {
			word += "<" + valueOf(c.Previous)
		}
		for i, set := range []bool{c.Snapshot, c.TxnContinues, c.Expired, c.Purged} {
			if set {
				word += []string{"*", "+", "(expired)", "(purged)"}[i]
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (n *node) try(request wire.FeedRequest) (r received, err error) {
	err = n.Read(n.t.Context(), n.c, request, r.add)
	return r, err
}

func (n *node) want(request wire.FeedRequest, want string) received {
	n.t.Helper()
	got, err := n.try(request)
	if expect.NoError(n.t, err); got.String() != want {
		n.t.Fatalf("%+v\n got %s\nwant %s", request, got, want)
	}
	return got
}

// follower is a stream that stalls until the test takes its next batch.
type follower struct {
	t       testing.TB
	batches chan received
	ended   chan error
}

func (n *node) follow(request wire.FeedRequest) *follower {
	f := &follower{n.t, make(chan received), make(chan error, 1)}
	request.Follow = true
	var running sync.WaitGroup
	n.t.Cleanup(running.Wait)
	ctx, c := n.t.Context(), n.c
	running.Go(func() {
		f.ended <- n.Read(ctx, c, request, func(b *Batch) error {
			var r received
			if err := r.add(b); err != nil {
				return err
			}
			select {
			case f.batches <- r:
			case <-ctx.Done():
			}
			return nil
		})
	})
	return f
}

func (f *follower) next() received {
	f.t.Helper()
	select {
	case r := <-f.batches:
		return r
	case err := <-f.ended:
		f.t.Fatalf("the stream ended: %v", err)
	case <-time.After(time.Minute):
		f.t.Fatal("no batch came")
	}
	panic("unreachable")
}

// want takes the next batch that has changes.
func (f *follower) want(want string) (got received) {
	f.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); len(got.changes) == 0 && time.Now().Before(deadline); {
		got = f.next()
	}
	if got.String() != want {
		f.t.Fatalf("got %s\nwant %s", got, want)
	}
	return got
}

// end takes batches until the stream ends.
func (f *follower) end() error {
	for timeout := time.After(time.Minute); ; {
		select {
		case <-f.batches:
		case err := <-f.ended:
			return err
		case <-timeout:
			return errors.New("the stream did not end")
		}
	}
}
