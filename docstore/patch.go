package docstore

import (
	"errors"
	"time"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/dql/patch"
	"github.com/freshetdb/freshet/internal/fault"
)

// The size of a command bounds neither the documents that it patches nor the work of their conditions.
const (
	MaxPatchedBytes = MaxBulkBytes // of the documents that one write patches
	maxPatches      = MaxBatchOperations
)

func (c *Container) preparePatch(op *Operation) (document.Parsed, error) {
	key, err := c.keyFor(op.Key, op.ID)
	if err != nil {
		return document.Parsed{}, err
	}
	if len(op.Body) > document.MaxBytes {
		return document.Parsed{}, fault.New(fault.TooLarge, "the patch is %d bytes, and the limit is 2 MB", len(op.Body))
	}
	if err := patch.Check(op.Body); err != nil {
		return document.Parsed{}, err
	}
	return document.Parsed{JSON: op.Body, ID: op.ID, Key: key}, nil
}

// patch replaces the step's body, a patch, by the document that it makes of old. It returns 0 or a failure.
func (s *step) patch(t *transaction, old entry, room *allowance) verdict {
	if room.patched < old.size {
		return failedTooMuchPatched
	}
	room.patched -= old.size // a patch that fails has cost as much
	patched, err := s.patched(t, old, &room.effort)
	if err == nil {
		room.patched -= max(0, int64(len(patched.JSON))-old.size)
		s.body, s.ttl = patched.JSON, patched.TTL
		return 0
	}
	switch s.refusal = fault.From(err); {
	case errors.Is(err, fault.PreconditionFailed):
		return failedCondition
	case errors.Is(err, fault.TooLarge):
		return failedPatchSize
	}
	return failedPatch
}

func (s *step) patched(t *transaction, old entry, effort *patch.Effort) (document.Parsed, error) {
	c := t.container
	current := Document{Body: t.body(old.seq), Seq: old.seq, Created: old.created, Time: old.time, address: c.address()}
	body, err := effort.Apply(s.body,
		dql.Document{Body: current.Body, Whole: func() []byte { return current.AppendJSON(nil) }},
		dql.Env{Now: time.UnixMicro(t.now).UTC(), Seed: uint64(t.now)})
	if err != nil {
		return document.Parsed{}, err
	}
	patched, err := c.parse(nil, body)
	if err == nil && (string(patched.Key) != string(s.key) || patched.ID != string(s.id)) {
		err = fault.New(fault.Invalid, "a patch cannot change the id or the partition key (%s); create a new document and delete this one", c.Definition.Key)
	}
	return patched, err
}

// patchFailure explains a verdict of patch. A retry no longer has the details, which may quote the document.
func (s *step) patchFailure() error {
	switch {
	case s.refusal != nil:
		return s.refusal
	case s.verdict == failedCondition:
		return fault.New(fault.PreconditionFailed, "the condition of the patch was not true of the document %q", s.id)
	case s.verdict == failedPatchSize:
		return fault.New(fault.TooLarge, "the patch of the document %q went past a limit of size or work", s.id)
	}
	return fault.New(fault.Invalid, "the patch did not fit the document %q as it was", s.id)
}
