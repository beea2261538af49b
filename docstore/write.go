package docstore

import (
	"bytes"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/dql/patch"
	"github.com/freshetdb/freshet/internal/fault"
)

// Status says what a successful operation did.
type Status uint8

// The statuses. Their numbers are stored.
const (
	Created Status = iota + 1
	Replaced
	Deleted
	Found     // by Read
	Unchanged // by Ensure
)

// Result is what came of one operation: an error, or a status and the version written, found or deleted.
// A deleted version has no Body.
type Result struct {
	Err      error
	Status   Status
	Document Document
}

// verdict is a Status or one of these failures. It is all that is remembered for a retry, so no id is.
type verdict uint8

const (
	failedRefused verdict = iota + 64
	failedMissing
	failedExists
	failedDiffers
	failedETag
	failedTooMuchRead
	failedAborted
	failedCondition
	failedPatch
	failedPatchSize
	failedTooMuchPatched

	failedUniqueKey verdict = 128 // plus the number of the key
)

func (v verdict) failed() bool { return v >= failedRefused }

func (w *write) apply(a *applier, outcome *Outcome) error {
	if err := a.checkVoid(w.voidedBy); err != nil {
		return err
	}
	named := w.request.Seq != 0
	if named {
		remembered, err := a.store.requests.Recall(w.request, a.now)
		if err != nil {
			return err
		}
		if remembered != "" {
			return w.repeat(a, remembered, outcome)
		}
	}
	c, err := a.catalog.container(w.container)
	if err != nil {
		return err
	}
	outcome.Position = w.run(a.begin(c))
	if named {
		a.store.requests.Remember(w.request, w.summary(c, outcome.Position))
	}
	outcome.Results = w.results(c.address(), c)
	return nil
}

func (a *applier) checkVoid(record []byte) error {
	if _, void := a.catalog.Records[string(record)]; void {
		return fault.New(fault.Unauthorized, "the key has been revoked")
	}
	return nil
}

// run returns the container's position afterwards.
func (w *write) run(t *transaction) uint64 {
	stopped, room := false, allowance{read: MaxPageBytes, patched: MaxPatchedBytes}
	for i := range w.steps {
		s := &w.steps[i]
		if stopped {
			s.verdict = failedAborted
			continue
		}
		s.verdict = s.run(t, &room)
		if s.verdict.failed() {
			t.rollBack()
			stopped = w.mode != Independent
			for j := 0; w.mode == Atomic && j < i; j++ {
				w.steps[j].verdict = failedAborted
			}
		} else if w.mode != Atomic {
			t.commit()
		}
	}
	t.commit()
	return t.progress.Position
}

// allowance is the bytes that a write may still read and patch, and the work that its patches have taken.
type allowance struct {
	read, patched int64
	effort        patch.Effort
}

func (s *step) run(t *transaction, room *allowance) verdict {
	if s.kind == refused {
		return failedRefused
	}
	old := t.current(s.indexKey)
	exists := old.live() || old.archived() && s.kind == Delete
	s.version = old
	switch {
	case !exists && (s.kind == Replace || s.kind == Delete || s.kind == Read || s.kind == Patch):
		return failedMissing
	case exists && s.kind == Create:
		return failedExists
	case exists && !t.container.address().matches(string(s.ifMatch), old.seq):
		return failedETag
	case exists && s.kind == Ensure:
		if bytes.Equal(t.body(old.seq), s.body) {
			return verdict(Unchanged)
		}
		return failedDiffers
	case s.kind == Read:
		if room.read -= old.size; room.read < 0 {
			return failedTooMuchRead
		}
		s.body = t.body(old.seq)
		return verdict(Found)
	case s.kind == Delete:
		t.remove(s.indexKey, old, changefeed.Change{PartitionKey: s.key, ID: s.id, Created: old.created})
		return verdict(Deleted)
	case s.kind == Patch:
		if failure := s.patch(t, old, room); failure != 0 {
			return failure
		}
	}
	if failure := t.claim(s.indexKey, old, s.body); failure != 0 {
		return failure
	}
	if s.version = t.put(s, old); exists {
		return verdict(Replaced)
	}
	return verdict(Created)
}

func (w *write) results(at address, c *Container) []Result {
	results := make([]Result, len(w.steps))
	for i := range w.steps {
		s := &w.steps[i]
		if s.verdict.failed() {
			results[i].Err = s.failure(at, c)
			continue
		}
		d := Document{Seq: s.version.seq, Created: s.version.created, Time: s.version.time, address: at}
		d.Key, d.ID = s.indexKey.identity().split()
		if s.kind == Read || s.kind.hasBody() && !w.omitBodies {
			d.Body = bytes.Clone(s.body)
		}
		results[i] = Result{Status: Status(s.verdict), Document: d}
	}
	return results
}

func (s *step) failure(at address, c *Container) error {
	switch s.verdict {
	case failedRefused:
		return s.refusal
	case failedMissing:
		return errNoDocument(PartitionKey(s.key), string(s.id))
	case failedExists:
		return fault.New(fault.Conflict, "a document with the id %q and the partition key %s already exists; upsert or replace it to overwrite it", s.id, s.key)
	case failedDiffers:
		return fault.New(fault.Conflict, "a different document with the id %q and the partition key %s already exists", s.id, s.key)
	case failedETag:
		return fault.New(fault.PreconditionFailed, "the document %q has changed: its etag is %s, not %s; read it again", s.id, at.etag(s.version.seq), s.ifMatch)
	case failedTooMuchRead:
		return fault.New(fault.TooLarge, "the reads of one request may return %d MB; read this document by itself", MaxPageBytes>>20)
	case failedTooMuchPatched:
		return fault.New(fault.TooLarge, "the documents that one request patches may add up to %d MB; patch this one by itself", MaxPatchedBytes>>20)
	case failedCondition, failedPatch, failedPatchSize:
		return s.patchFailure()
	}
	if s.verdict >= failedUniqueKey {
		return s.uniqueKeyFailure(c)
	}
	return errAborted()
}

func errAborted() error {
	return fault.New(fault.Aborted, "not applied, because another operation of the request failed")
}

func errNoDocument(key PartitionKey, id string) error {
	return fault.New(fault.NotFound, "there is no document with the id %q and the partition key %s", id, key)
}
