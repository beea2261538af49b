package api

import (
	"context"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

// sessionPrefix gives session tokens the shape that Cosmos DB's SDKs parse: a range, a version and a position.
const sessionPrefix = "0:-1#"

// floorKey marks a context whose reads may be served from any state at or past an index of the log.
type floorKey struct{}

// WithConsistency lets the reads made with the returned context be weaker than linearizable. Session sees at least
// what the answer that gave sessionToken saw. Eventual sees whatever this node has applied, even while it is cut off.
// Every level sees whole transactions, in order.
func WithConsistency(ctx context.Context, level, sessionToken string) (context.Context, error) {
	switch strings.ToLower(level) {
	case "", "strong", "boundedstaleness":
		return ctx, nil
	case "eventual", "consistentprefix":
		return context.WithValue(ctx, floorKey{}, uint64(0)), nil
	case "session":
		if sessionToken == "" {
			return context.WithValue(ctx, floorKey{}, uint64(0)), nil
		}
		position, hasPrefix := strings.CutPrefix(sessionToken, sessionPrefix)
		floor, err := strconv.ParseUint(position, 10, 64)
		if !hasPrefix || err != nil {
			return nil, fault.New(fault.Invalid, "the session token is not one that this cluster gave, such as %s42", sessionPrefix)
		}
		return context.WithValue(ctx, floorKey{}, floor), nil
	}
	return nil, fault.New(fault.Invalid, "the consistency level %.40q is not known: give Strong, Session or Eventual", level)
}

// linearizable undoes WithConsistency, for the reads that a change is based on.
func linearizable(ctx context.Context) context.Context {
	return context.WithValue(ctx, floorKey{}, nil)
}

// SessionToken names a state that holds everything this node has answered so far.
// Of two tokens the longer is the later, and of two equally long ones the greater.
func (s *Service) SessionToken() string {
	return sessionPrefix + strconv.FormatUint(s.store.View().Index, 10)
}

// View returns a state that holds every write acknowledged before the call, unless ctx asks for less.
// It checks no rights.
func (s *Service) View(ctx context.Context) (*docstore.View, error) {
	if floor, weak := ctx.Value(floorKey{}).(uint64); weak {
		if view := s.store.View(); view.Index >= floor {
			return view, nil
		}
	}
	if err := s.raft.Barrier(ctx); err != nil {
		return nil, err
	}
	return s.store.View(), nil
}
