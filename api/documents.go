package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

// Target finds a container to write to. The write itself is ordered by the log, so the usual case needs no barrier.
func (s *Service) Target(ctx context.Context, name Name) (*docstore.Container, error) {
	if c, err := findContainer(s.store.View(), name); err == nil {
		return c, s.allowWrite(ctx, c.Database)
	}
	return s.containerToChange(ctx, name)
}

// WriteTo is Target and Write, with a write that build makes for the container. A node that lags may know only a
// predecessor of the container, so a refusal stands only once it is clear that the name has not passed on.
func (s *Service) WriteTo(ctx context.Context, name Name, build func(*docstore.Container) (docstore.Write, error)) ([]docstore.Result, error) {
	attempt := func(c *docstore.Container) ([]docstore.Result, error) {
		write, err := build(c)
		if err != nil {
			return nil, err
		}
		return s.Write(ctx, c, write)
	}
	known, err := s.Target(ctx, name)
	if err != nil {
		return nil, err
	}
	results, err := attempt(known)
	if errors.Is(err, fault.NotFound) || errors.Is(err, fault.Invalid) {
		if current, missing := s.containerToChange(ctx, name); missing == nil && current.ETag() != known.ETag() {
			results, err = attempt(current)
		}
	}
	return perOperation(results, err)
}

// perOperation reports an invalid operation of a batch as it would one that failed while it ran.
func perOperation(results []docstore.Result, err error) ([]docstore.Result, error) {
	if invalid, ok := errors.AsType[*docstore.OperationError](err); ok && !errors.Is(err, fault.TooLarge) {
		return invalid.Results(), nil
	}
	return results, err
}

// Write applies operations to a container, and returns a result for each. The error is for the write as a whole.
func (s *Service) Write(ctx context.Context, c *docstore.Container, write docstore.Write) (_ []docstore.Result, err error) {
	defer s.metrics.Write.Done(time.Now(), &err)
	command, err := s.allowedWriteCommand(ctx, c, write)
	if err != nil {
		return nil, err
	}
	return resultsOf(s.raft.Propose(ctx, command))
}

// SubmitWrite is Write without the wait. The writes of one goroutine are applied in order. done is called once,
// perhaps before SubmitWrite returns, and must not block.
func (s *Service) SubmitWrite(ctx context.Context, c *docstore.Container, write docstore.Write, done func([]docstore.Result, error)) {
	started := time.Now()
	finish := func(result any, err error) {
		results, err := resultsOf(result, err)
		s.metrics.Write.Done(started, &err)
		done(perOperation(results, err))
	}
	if command, err := s.allowedWriteCommand(ctx, c, write); err != nil {
		finish(nil, err)
	} else {
		s.raft.Submit(command, finish)
	}
}

func resultsOf(result any, err error) ([]docstore.Result, error) {
	outcome, err := outcomeOf(result, err)
	if err != nil {
		return nil, err
	}
	return outcome.Results, nil
}

func (s *Service) allowedWriteCommand(ctx context.Context, c *docstore.Container, write docstore.Write) ([]byte, error) {
	if err := s.allowWrite(ctx, c.Database); err != nil {
		return nil, err
	}
	write.VoidedBy = retiredRecord(secretOf(ctx))
	admit := s.gate.admitChange
	if slices.ContainsFunc(write.Operations, func(op docstore.Operation) bool { return op.Body != nil }) {
		admit = s.gate.admitGrowth
	}
	if err := admit(); err != nil {
		return nil, err
	}
	return docstore.WriteCommand(c, write)
}

// Read returns the current version of a document. The partition key is a JSON array, and may be empty if the
// container is partitioned by /id.
func (s *Service) Read(ctx context.Context, name Name, partitionKey, id string) (_ docstore.Document, err error) {
	defer s.metrics.Read.Done(time.Now(), &err)
	c, err := s.Container(ctx, name)
	if err != nil {
		return docstore.Document{}, err
	}
	key, err := c.Definition.Key.ParseKey(partitionKey)
	if err != nil {
		return docstore.Document{}, err
	}
	return s.store.Read(c, key, id)
}

// ScopeText names a part of a container as requests do. The zero value is all of it.
type ScopeText struct {
	Key        string // a JSON array with a partition key or its first levels
	Start, End string // effective partition keys
}

// Parse reads the scope for a container.
func (t ScopeText) Parse(c *docstore.Container) (docstore.Scope, error) {
	return c.Definition.Key.ParseScope(t.Key, t.Start, t.End)
}

// Paging chooses a page of a list.
type Paging struct {
	Continuation string // from the page before
	Limit        int    // below 1 for the default
}

// List returns a page of the documents in a part of a container. With a range of effective keys it may be short.
func (s *Service) List(ctx context.Context, name Name, part ScopeText, paging Paging) (*docstore.Container, docstore.Page, error) {
	c, err := s.Container(ctx, name)
	if err != nil {
		return nil, docstore.Page{}, err
	}
	scope, err := part.Parse(c)
	if err != nil {
		return nil, docstore.Page{}, err
	}
	page, err := s.store.List(c, scope.Key, paging.Continuation, paging.Limit)
	page.Documents = slices.DeleteFunc(page.Documents, func(d docstore.Document) bool { return !c.Definition.Key.InRange(scope, d.Key) })
	return c, page, err
}

// Identify returns the partition key and the id of a document that is named by its _rid. A text that is no such _rid
// is taken for an id.
func (s *Service) Identify(ctx context.Context, name Name, partitionKey, rid string) (key, id string, err error) {
	c, err := s.Container(ctx, name)
	if err != nil || !c.IsDocumentRID(rid) {
		return partitionKey, rid, err
	}
	parsed, err := c.Definition.Key.ParseKey(partitionKey)
	if err == nil {
		parsed, id, err = s.store.Identify(c, parsed, rid)
	}
	return string(parsed), id, err
}

// DeleteByKey deletes the documents that have a partition key when it begins, and their archived rows too if that is
// confirmed. It is no transaction: after an error some may be left. It goes on if the caller stops waiting.
func (s *Service) DeleteByKey(ctx context.Context, name Name, partitionKey string, guard docstore.Guard) error {
	c, err := s.containerToChange(ctx, name)
	if err != nil {
		return err
	}
	key, err := c.Definition.Key.ParseKey(partitionKey)
	if err != nil {
		return err
	}
	step := &docstore.KeyDeletion{ContainerID: c.ID, Key: key, Archived: guard.Confirmed, VoidedBy: retiredRecord(secretOf(ctx))}
	for begun := false; step != nil; begun = true {
		outcome, err := s.change(context.WithoutCancel(ctx), step.Command())
		if err != nil && begun {
			return fault.New(fault.OutcomeUnknown, "only some of the documents have been deleted; send the request again: %v", err)
		} else if err != nil {
			return err
		}
		step = outcome.Rest
	}
	return nil
}
