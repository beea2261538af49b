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
	result, err := s.runner.Query(ctx, query.Request{SQL: request.SQL, Params: request.Params, Database: key.Database})
	// The query's barrier may have brought the key's revocation, and data written after it.
	if _, denied := s.caller(ctx); denied != nil {
		if err == nil {
			result.Close()
		}
		return nil, denied
	}
	return result, err
}
