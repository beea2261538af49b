package api

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

// SQL starts a statement that sees every write acknowledged before the call. The caller closes the result.
func (s *Service) SQL(ctx context.Context, request wire.SQLRequest) (*query.Result, error) {
	asked, err := s.queryRequest(ctx, request)
	if err != nil {
		return nil, err
	}
	result, err := s.runner.Query(ctx, asked)
	// The query's barrier may have brought the key's revocation, and data written after it.
	if denied := asked.Allowed(); denied != nil {
		if err == nil {
			result.Close()
		}
		return nil, denied
	}
	return result, err
}

// DescribeSQL gives the types of a statement's parameters and columns without running it.
func (s *Service) DescribeSQL(ctx context.Context, request wire.SQLRequest) (*query.Description, error) {
	asked, err := s.queryRequest(ctx, request)
	if err != nil {
		return nil, err
	}
	description, err := s.runner.Describe(ctx, asked)
	if denied := asked.Allowed(); denied != nil {
		return nil, denied
	}
	return description, err
}

func (s *Service) queryRequest(ctx context.Context, request wire.SQLRequest) (query.Request, error) {
	if request.TimeoutMs < 0 {
		return query.Request{}, fault.New(fault.Invalid, "the timeout is %d ms: give one above zero, or none", request.TimeoutMs)
	}
	caller, err := s.queryCaller(ctx)
	return query.Request{
		SQL: request.SQL, Params: request.Params, ParamTypes: request.ParamTypes, Engine: request.Engine,
		DefaultDatabase: cmp.Or(request.Database, caller.Database), TimeZone: request.TimeZone,
		Timeout: time.Duration(min(request.TimeoutMs, math.MaxInt32)) * time.Millisecond, NoCache: request.NoCache,
		Caller: caller, Via: request.Via,
		Allowed: func() error {
			_, err := s.caller(ctx)
			return err
		},
	}, err
}

func (s *Service) queryCaller(ctx context.Context) (query.Caller, error) {
	key, err := s.caller(ctx)
	return query.Caller{Name: key.Name, Database: key.Database, MayWrite: !key.ReadOnly, Admin: key.IsMaster()}, err
}
