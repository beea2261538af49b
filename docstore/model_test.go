package docstore_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

type modelDocument struct {
	body, etag string
	time, ttl  int64
	n          int
}

// modelOperation is an operation with the ttl and the n that its document has. A patch adds n, unless the sum is over 5.
type modelOperation struct {
	docstore.Operation
	ttl int64
	n   int
}

// model is one container as a map from key and id to document.
type model struct {
	defaultTTL int64
	unique     bool // n is a unique key
	documents  map[[2]string]modelDocument
}

func (m *model) expire(now int64) {
	maps.DeleteFunc(m.documents, func(_ [2]string, d modelDocument) bool {
		ttl := d.ttl
		if ttl == 0 {
			ttl = m.defaultTTL
		}
		return m.defaultTTL != 0 && ttl > 0 && now >= d.time+ttl*second
	})
}

// run returns the status or the kind of fault that the operation must have.
func (m *model) run(op modelOperation, now int64) any {
	identity := [2]string{string(op.Key), op.ID}
	old, exists := m.documents[identity]
	switch {
	case !exists && (op.Kind == docstore.Replace || op.Kind == docstore.Delete || op.Kind == docstore.Read || op.Kind == docstore.Patch):
		return fault.NotFound
	case exists && op.Kind == docstore.Create:
		return fault.Conflict
	case exists && op.IfMatch != "" && op.IfMatch != old.etag:
		return fault.PreconditionFailed
	case exists && op.Kind == docstore.Ensure && old.body != string(op.Body):
		return fault.Conflict
	case exists && op.Kind == docstore.Ensure:
		return docstore.Unchanged
	case op.Kind == docstore.Read:
		return docstore.Found
	case op.Kind == docstore.Delete:
		delete(m.documents, identity)
		return docstore.Deleted
	}
	next := modelDocument{body: string(op.Body), time: now, ttl: op.ttl, n: op.n}
	if op.Kind == docstore.Patch {
		if next.ttl, next.n = old.ttl, old.n+op.n; next.n > 5 {
			return fault.PreconditionFailed
		}
		next.body = strings.Replace(old.body, fmt.Sprint(`"n":`, old.n), fmt.Sprint(`"n":`, next.n), 1)
	}
	for other, d := range m.documents {
		if m.unique && other != identity && other[0] == identity[0] && d.n == next.n {
			return fault.Conflict
		}
	}
	if m.documents[identity] = next; exists {
		return docstore.Replaced
	}
	return docstore.Created
}

// simulation drives a leader and a follower. They share the log, and checkpoint, compact and crash on their own.
type simulation struct {
	t                *testing.T
	random           *rand.Rand
	leader, follower *node
	container        *docstore.Container
	model            model
	archiving        bool
	requests         uint64
}

func TestModel(t *testing.T) {
	seeds := uint64(6)
	if n, err := strconv.ParseUint(os.Getenv("FRESHET_TEST_SEEDS"), 10, 64); err == nil {
		seeds = n
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			options := docstore.Options{SegmentBytes: 4 << 10}
			s := &simulation{t: t, random: rand.New(rand.NewPCG(seed, 0)), leader: newNode(t, options), follower: blankNode(t, options)}
			s.model.documents, s.archiving = map[[2]string]modelDocument{}, seed%2 == 1
			s.model.unique = seed%3 != 0
			s.container = s.leader.create(s.definition())
			for range 400 {
				s.step()
				s.compareWithModel()
			}
			s.compareNodes()
		})
	}
}

func (s *simulation) definition() string {
	ttl, analytical := "null", 0
	if s.model.defaultTTL != 0 {
		ttl = fmt.Sprint(s.model.defaultTTL)
	}
	if s.archiving {
		analytical = []int{-1, 0, 90}[s.random.IntN(3)]
	}
	unique := ""
	if s.model.unique {
		unique = `{"paths":["/n"]}`
	}
	return fmt.Sprintf(`{"id":"c","partitionKey":{"paths":["/p"]},"defaultTtl":%s,"analyticalStorageTtl":%d,
		"changeFeedPolicy":{"retentionDuration":1,"maxBytes":6000},"uniqueKeyPolicy":{"uniqueKeys":[%s]}}`, ttl, analytical, unique)
}

func (s *simulation) step() {
	either := []*node{s.leader, s.follower}[s.random.IntN(2)]
	switch n := s.random.IntN(100); {
	case n < 57:
		s.write()
	case n < 59:
		s.deleteByKey()
	case n < 60:
		expect.NoError(s.t, s.leader.apply(docstore.DropContainerCommand(s.container, docstore.Guard{Confirmed: true})).Err)
		expect.NoError(s.t, either.Checkpoint())
		expect.NoError(s.t, s.leader.apply(docstore.UndropContainerCommand(s.container)).Err)
	case n < 72:
		s.model.expire(s.leader.now.Add(s.random.Int64N(20 * second)))
	case n < 78:
		s.leader.sweep()
		if got := s.leader.View().Progress(s.container.ID).Documents; got != int64(len(s.model.documents)) {
			s.t.Fatalf("%d documents after a sweep; want %d", got, len(s.model.documents))
		}
	case n < 81:
		s.model.defaultTTL = []int64{0, -1, 20, 60}[s.random.IntN(4)]
		expect.NoError(s.t, s.leader.redefine(s.container, s.definition(), docstore.Guard{Confirmed: true}))
		s.model.expire(s.leader.now.Load())
	case n < 85:
		expect.NoError(s.t, either.Checkpoint())
	case n < 88:
		for range 3 {
			_, err := either.Pack(time.UnixMicro(s.leader.now.Load()))
			expect.NoError(s.t, err)
		}
	case n < 92:
		expect.NoError(s.t, either.Compact(s.leader.now.Load(), lakeHasAll))
	case n < 95:
		either.crash()
	case n < 96:
		expect.NoError(s.t, s.follower.Restore(bytes.NewReader(s.leader.snapshot())))
		s.compareNodes()
	case n < 97:
		s.purge()
	default:
		s.compareNodes()
	}
}

func (s *simulation) operation() (op modelOperation) {
	p := s.random.IntN(3)
	op.Operation = docstore.Operation{Kind: docstore.OperationKind(1 + s.random.IntN(7)), ID: fmt.Sprint("d", s.random.IntN(12)), Key: docstore.PartitionKey(fmt.Sprintf("[%d]", p))}
	if s.random.IntN(2) == 0 {
		op.Kind = docstore.Upsert
	}
	old, exists := s.model.documents[[2]string{string(op.Key), op.ID}]
	if exists && s.random.IntN(3) == 0 {
		op.Kind = docstore.Patch
	}
	if op.Kind == docstore.Delete && s.archiving && !exists {
		op.Kind = docstore.Read // it could find an archived row, of which the model knows nothing
	}
	if exists && op.Kind != docstore.Delete && s.random.IntN(4) == 0 {
		op.IfMatch = []string{old.etag, old.etag, `"stale"`}[s.random.IntN(3)]
	}
	member := ""
	if op.ttl = []int64{0, 0, 0, -1, 10, 100}[s.random.IntN(6)]; op.ttl != 0 {
		member = fmt.Sprintf(`,"ttl":%d`, op.ttl)
	}
	if op.n = s.random.IntN(2); s.model.unique {
		op.n = s.random.IntN(8)
	}
	op.Body = fmt.Appendf(nil, `{"id":%q,"p":%d,"n":%d%s}`, op.ID, p, op.n, member)
	if op.Kind == docstore.Patch {
		op.Body = fmt.Appendf(nil, `{"condition":"from c where c.n + %d <= 5","operations":[{"op":"incr","path":"/n","value":%[1]d}]}`, op.n)
	}
	return op
}

func (s *simulation) write() {
	s.requests++
	w := docstore.Write{Mode: docstore.Mode(s.random.IntN(3)), Request: docstore.RequestID{Seq: s.requests, Oldest: s.requests}}
	before, stopped := maps.Clone(s.model.documents), false
	var want []any
	for range 1 + s.random.IntN(6) {
		op := s.operation()
		w.Operations, want = append(w.Operations, op.Operation), append(want, fault.Aborted)
		if stopped {
			continue
		}
		verdict := s.model.run(op, s.leader.now.Load())
		_, failed := verdict.(fault.Kind)
		if stopped = failed && w.Mode != docstore.Independent; failed && w.Mode == docstore.Atomic {
			s.model.documents, want = before, slices.Repeat([]any{fault.Aborted}, len(want))
		}
		want[len(want)-1] = verdict
	}
	command := s.leader.command(s.container, w)
	outcome := s.leader.apply(command)
	for i, result := range outcome.Results {
		var got any = result.Status
		if result.Err != nil {
			got = fault.From(result.Err).Kind
		}
		if got != want[i] {
			s.t.Fatalf("operation %d of %+v: got %v (%v); want %v", i, w, got, result.Err, want[i])
		}
		identity := [2]string{string(result.Document.Key), result.Document.ID}
		if d, ok := s.model.documents[identity]; ok && (got == docstore.Created || got == docstore.Replaced) {
			d.etag = result.Document.ETag()
			s.model.documents[identity] = d
		}
	}
	if s.random.IntN(10) == 0 {
		if s.random.IntN(4) == 0 {
			s.leader.crash()
		}
		if again := s.leader.apply(command); !reflect.DeepEqual(withoutMessages(again), withoutMessages(outcome)) {
			s.t.Fatalf("a retry gave %+v; the first attempt %+v", again, outcome)
		}
	}
}

// withoutMessages keeps only the kind of each failure, since a retried patch is told less about its own.
func withoutMessages(outcome *docstore.Outcome) *docstore.Outcome {
	for i, result := range outcome.Results {
		if result.Err != nil {
			outcome.Results[i].Err = fault.From(result.Err).Kind
		}
	}
	return outcome
}

func (s *simulation) deleteByKey() {
	key := fmt.Sprintf("[%d]", s.random.IntN(3))
	deletion := docstore.KeyDeletion{ContainerID: s.container.ID, Key: docstore.PartitionKey(key), Archived: s.random.IntN(2) == 0}
	expect.NoError(s.t, s.leader.apply(deletion.Command()).Err)
	maps.DeleteFunc(s.model.documents, func(identity [2]string, _ modelDocument) bool { return identity[0] == key })
}

func (s *simulation) purge() {
	id := fmt.Sprint("d", s.random.IntN(12))
	command, err := s.leader.PurgeCommand(s.container, []string{id})
	expect.NoError(s.t, err)
	for range s.random.IntN(4) {
		s.write()
	}
	outcome := s.leader.apply(command)
	expect.NoError(s.t, outcome.Err)
	maps.DeleteFunc(s.model.documents, func(identity [2]string, _ modelDocument) bool { return identity[1] == id })
	s.catchUp()
	for _, n := range []*node{s.leader, s.follower} {
		expect.NoError(s.t, n.Erase())
		if n.holds(`"` + id + `"`) {
			s.t.Fatalf("%s is still on disk", id)
		}
	}
	s.leader.apply(docstore.FinishPurgeCommand(*outcome.Purge))
}

func (s *simulation) compareWithModel() {
	listed := s.leader.list(s.container, "", 1+s.random.IntN(20))
	if len(listed) != len(s.model.documents) {
		s.t.Fatalf("listed %d documents; want %d", len(listed), len(s.model.documents))
	}
	for _, d := range listed {
		read, err := s.leader.Read(s.container, d.Key, d.ID)
		expect.NoError(s.t, err)
		want := s.model.documents[[2]string{string(d.Key), d.ID}]
		if !reflect.DeepEqual(read, d) || string(d.Body) != want.body || d.ETag() != want.etag || d.Time != want.time {
			s.t.Fatalf("listed %+v and read %+v; want %+v", d, read, want)
		}
	}
}

func (s *simulation) catchUp() {
	s.follower.log = s.leader.log
	s.follower.now.Store(s.leader.now.Load())
	s.follower.replay()
}

func (s *simulation) compareNodes() {
	s.catchUp()
	horizon := max(s.leader.fresh(s.container).Feed.Horizon(), s.follower.fresh(s.container).Feed.Horizon())
	state := func(n *node) []any {
		expect.NoError(s.t, n.Check())
		live, err := n.PinLive(s.container.ID)
		expect.NoError(s.t, err)
		defer live.Release()
		changes := n.changes(s.container, horizon)
		for _, change := range changes {
			// An archived row's body is the only previous image that may be gone.
			if _, err := n.fresh(s.container).Feed.Get(change.Prev); err != nil && change.Op == changefeed.OpReplace {
				s.t.Fatalf("the previous image of change %d: %v", change.Seq, err)
			}
		}
		return []any{
			n.View().Progress(s.container.ID), string(n.fresh(s.container).AppendJSON(nil)), n.list(s.container, "", 0),
			live.Seqs.ToArray(), live.Archived.ToArray(), changes,
		}
	}
	if leader, follower := state(s.leader), state(s.follower); !reflect.DeepEqual(leader, follower) {
		s.t.Fatalf("the nodes differ:\n%+v\n%+v", leader, follower)
	}
}
