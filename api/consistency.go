package api

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

// A session token has the shape that Cosmos DB's SDKs parse and merge: a range, a version, an LSN, and the progress of
// a region. The LSN is a container's, on the scale of its change feed. The region's progress is an index of the log,
// and is all that a node needs of a token.
const (
	sessionPrefix = "0:-1#"
	sessionRegion = "#1="
)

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
		floor, err := sessionFloor(sessionToken)
		if err != nil {
			return nil, err
		}
		return context.WithValue(ctx, floorKey{}, floor), nil
	}
	return nil, fault.New(fault.Invalid, "the consistency level %.40q is not known: give Strong, Session or Eventual", level)
}

// linearizable undoes WithConsistency, for the reads that a change is based on.
func linearizable(ctx context.Context) context.Context {
	return context.WithValue(ctx, floorKey{}, nil)
}

// sessionFloor returns the index of the log that a list of tokens asks for. One that Cosmos DB itself gave names
// none, and gets the latest.
func sessionFloor(tokens string) (floor uint64, err error) {
	for token := range strings.FieldsFuncSeq(tokens, func(r rune) bool { return r == ',' || r == ' ' }) {
		index, err := strconv.ParseUint(token[strings.LastIndexAny(token, ":#=")+1:], 10, 64)
		if err != nil || !strings.Contains(token, ":") {
			return 0, fault.New(fault.Invalid, "the session token is not one that this cluster gave, such as %s7%s42", sessionPrefix, sessionRegion)
		}
		if !strings.HasPrefix(token, sessionPrefix) || !strings.Contains(token, sessionRegion) {
			index = math.MaxUint64
		}
		floor = max(floor, index)
	}
	return floor, nil
}

// SessionToken names a state that holds everything this node has answered so far. Of two tokens, the one that ends
// in the greater number is the later.
func (s *Service) SessionToken() string { return s.SessionTokenFor(nil) }

// SessionTokenFor is SessionToken with the LSN of a container's last change. c may be nil.
func (s *Service) SessionTokenFor(c *docstore.Container) string {
	view, lsn := s.store.View(), uint64(0)
	if c != nil {
		lsn = view.LSNBase(c) + view.Position(c.ID)
	}
	var buffer [64]byte
	token := strconv.AppendUint(append(buffer[:0], sessionPrefix...), lsn, 10)
	return string(strconv.AppendUint(append(token, sessionRegion...), view.Index, 10))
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
