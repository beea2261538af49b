package api

import (
	"context"
	"slices"

	"github.com/freshetdb/freshet/docstore"
)

// Target finds a container to write to. The write itself is ordered by the log, so the usual case needs no barrier.
func (s *Service) Target(ctx context.Context, name Name) (*docstore.Container, error) {
	if c, err := findContainer(s.store.View(), name); err == nil {
		return c, s.allowWrite(ctx, c.Database)
	}
	return s.containerToChange(ctx, name)
}

// Write applies operations to a container, and returns a result for each. The error is for the write as a whole.
func (s *Service) Write(ctx context.Context, c *docstore.Container, write docstore.Write) ([]docstore.Result, error) {
	command, err := s.allowedWriteCommand(ctx, c, write)
	if err != nil {
		return nil, err
	}
	return resultsOf(s.raft.Propose(ctx, command))
}

// SubmitWrite is Write without the wait. The writes of one goroutine are applied in order. done is called once,
// perhaps before SubmitWrite returns, and must not block.
func (s *Service) SubmitWrite(ctx context.Context, c *docstore.Container, write docstore.Write, done func([]docstore.Result, error)) {
	command, err := s.allowedWriteCommand(ctx, c, write)
	if err != nil {
		done(nil, err)
		return
	}
	s.raft.Submit(command, func(result any, err error) { done(resultsOf(result, err)) })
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
func (s *Service) Read(ctx context.Context, name Name, partitionKey, id string) (docstore.Document, error) {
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

// Paging chooses a page of a list.
type Paging struct {
	Continuation string // from the page before
	Limit        int    // below 1 for the default
}

// List returns a page of a container's documents: all, or those under a partition key or its first levels.
func (s *Service) List(ctx context.Context, name Name, keyPrefix string, paging Paging) (*docstore.Container, docstore.Page, error) {
	c, err := s.Container(ctx, name)
	if err != nil {
		return nil, docstore.Page{}, err
	}
	key, err := c.Definition.Key.ParsePrefix(keyPrefix)
	if err != nil {
		return nil, docstore.Page{}, err
	}
	page, err := s.store.List(c, key, paging.Continuation, paging.Limit)
	return c, page, err
}
