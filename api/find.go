package api

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/find"
)

// DocumentQuery is a query in the document language, as a client sends it.
type DocumentQuery struct {
	Text       string          `json:"query"`
	Parameters []dql.Parameter `json:"parameters"`
}

// Find returns a page of the rows of a query over a container's documents.
func (s *Service) Find(ctx context.Context, name Name, query DocumentQuery, scope ScopeText, paging Paging) (_ *docstore.Container, _ find.Page, err error) {
	defer s.metrics.Find.Done(time.Now(), &err)
	c, err := s.Container(ctx, name)
	if err != nil {
		return nil, find.Page{}, err
	}
	request := find.Request{Text: query.Text, Parameters: query.Parameters, Continuation: paging.Continuation, Limit: paging.Limit}
	if request.Scope, err = scope.Parse(c); err != nil {
		return nil, find.Page{}, err
	}
	page, err := s.finder.Find(ctx, c, request)
	if errors.Is(err, find.ErrBehind) {
		if _, err = s.View(linearizable(ctx)); err == nil {
			page, err = s.finder.Find(ctx, c, request)
		}
	}
	return c, page, err
}
