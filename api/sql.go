package api

import (
	"context"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

// SQL starts a statement that sees every write acknowledged before the call. The caller closes the result.
func (s *Service) SQL(ctx context.Context, request wire.SQLRequest) (*query.Result, error) {
	if request.Engine != "" && request.Engine != "embedded" {
		return nil, fault.New(fault.Invalid, `this node has no engine %q: leave "engine" out, or give "embedded"`, request.Engine)
	}
	key, err := s.caller(ctx)
	if err != nil {
		return nil, err
	}
	return s.runner.Query(ctx, query.Request{SQL: request.SQL, Params: request.Params, Database: key.Database})
}
