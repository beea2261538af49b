package docstore

import (
	"bytes"
	"errors"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/internal/wire"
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
	outcome.Results = w.results(c.address())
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
	stopped, bytesRead := false, int64(0)
	for i := range w.steps {
		s := &w.steps[i]
		if stopped {
			s.verdict = failedAborted
			continue
		}
		s.verdict = s.run(t, &bytesRead)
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

func (s *step) run(t *transaction, bytesRead *int64) verdict {
	if s.kind == refused {
		return failedRefused
	}
	old := t.current(s.indexKey)
	exists := old.live() || old.archived() && s.kind == Delete
	s.version = old
	switch {
	case !exists && (s.kind == Replace || s.kind == Delete || s.kind == Read):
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
		if *bytesRead += old.size; *bytesRead > MaxPageBytes {
			return failedTooMuchRead
		}
		s.body = t.body(old.seq)
		return verdict(Found)
	case s.kind == Delete:
		t.remove(s.indexKey, old, changefeed.Change{PartitionKey: s.key, ID: s.id, Created: old.created})
		return verdict(Deleted)
	}
	if s.version = t.put(s, old); exists {
		return verdict(Replaced)
	}
	return verdict(Created)
}

func (w *write) results(at address) []Result {
	results := make([]Result, len(w.steps))
	for i := range w.steps {
		s := &w.steps[i]
		if s.verdict.failed() {
			results[i].Err = s.failure(at)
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

func (s *step) failure(at address) error {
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
	}
	return errAborted()
}

func errAborted() error {
	return fault.New(fault.Aborted, "not applied, because another operation of the request failed")
}

func errNoDocument(key PartitionKey, id string) error {
	return fault.New(fault.NotFound, "there is no document with the id %q and the partition key %s", id, key)
}

// summary holds what repeat needs beside the command itself.
func (w *write) summary(c *Container, position uint64) string {
	var buffer [64]byte
	data := wire.AppendUint(wire.AppendUint(wire.AppendUint(buffer[:0], c.DatabaseID), c.ID), position)
	for i := range w.steps {
		s := &w.steps[i]
		data = wire.AppendText(wire.AppendUint(data, uint64(s.verdict)), s.version.encode())
	}
	return string(data)
}

// repeat answers a write that has been applied before. Its summary is checked as far as that is cheap.
func (w *write) repeat(a *applier, summary string, outcome *Outcome) error {
	r := wire.NewReader([]byte(summary))
	at := address{epoch: a.catalog.Epoch, database: r.Uint(), container: r.Uint()}
	position, same := r.Uint(), at.container == w.container
	for i := range w.steps {
		s := &w.steps[i]
		s.verdict, s.version = verdict(r.Uint()), decodeEntry(r.Text())
		same = same && s.fits(s.verdict)
	}
	if !same || r.Err() != nil || r.More() {
		return fault.New(fault.Invalid, "request id %d was used for a different write; give each write its own", w.request.Seq)
	}
	for i := range w.steps {
		if s := &w.steps[i]; s.verdict == verdict(Found) {
			change, err := a.load(a.catalog.byID[w.container], s.version.seq)
			if s.body = change.Doc; err != nil {
				s.verdict, s.refusal = failedRefused, fault.From(err)
			}
		}
	}
	outcome.Position, outcome.Results = position, w.results(at)
	return nil
}

// fits reports whether the operation can have come to this verdict.
func (s *step) fits(v verdict) bool {
	switch {
	case v == failedAborted:
		return true
	case s.kind == refused || v == failedRefused:
		return s.kind == refused && v == failedRefused
	}
	return v.failed() || (s.kind == Read) == (v == verdict(Found)) && (s.kind == Delete) == (v == verdict(Deleted))
}

// load reads a version that may have been superseded, and that retention or a purge may therefore have taken.
// Whether it has differs between nodes, so no state may depend on that.
func (a *applier) load(c *Container, seq uint64) (change changefeed.Change, err error) {
	if c != nil {
		a.insist(func() (err error) {
			if change, err = readAppended(c.Feed, seq); errors.Is(err, fault.Gone) {
				return nil
			}
			return err
		})
	}
	if !change.Op.IsVersion() {
		return change, fault.New(fault.Gone, "the version that the first attempt read is no longer kept")
	}
	return change, nil
}
