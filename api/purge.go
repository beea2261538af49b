package api

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

const purgePoll = 20 * time.Millisecond

// Purge removes every version of the documents with these ids from the store, the feed, the log, caches and the lake,
// and returns when that is done. Once begun, a purge finishes by itself, whatever happens to the caller or the node.
func (s *Service) Purge(ctx context.Context, name Name, ids []string) (wire.Purged, error) {
	c, err := s.Container(ctx, name)
	if err != nil {
		return wire.Purged{}, err
	}
	command, err := s.store.PurgeCommand(c, ids)
	if err != nil {
		return wire.Purged{}, err
	}
	earlierFailure := s.purges.failure.Load()
	outcome, err := s.change(ctx, command)
	if err != nil {
		return wire.Purged{}, err
	}
	for slices.ContainsFunc(s.store.View().Purges(), func(p docstore.Purge) bool { return p.ID == outcome.Purge.ID }) {
		if failure := s.purges.failure.Load(); failure != nil && failure != earlierFailure {
			return wire.Purged{}, fault.New(fault.Unavailable, "the documents are deleted, but not yet erased everywhere: %v. "+
				"The node keeps trying, and `freshet status` shows the purge until it is done", *failure)
		}
		select {
		case <-ctx.Done():
			return wire.Purged{}, ctx.Err()
		case <-time.After(purgePoll):
		}
	}
	return wire.Purged{Deleted: outcome.Purge.Deleted}, nil
}

// purger carries out the purges that the replicated state lists.
type purger struct {
	service *Service
	failure atomic.Pointer[error] // of the last attempt

	// erasedLocally is the newest purge that the store and the log are free of. Erasing them is costly,
	// and need not be repeated while the lake is away.
	erasedLocally uint64
}

func newPurger(service *Service) *purger { return &purger{service: service} }

func (p *purger) finishAll(ctx context.Context) error {
	err := p.finish(ctx, p.service.store.View().Purges())
	if err != nil {
		p.failure.Store(&err)
	} else {
		p.failure.Store(nil)
	}
	return err
}

func (p *purger) finish(ctx context.Context, purges []docstore.Purge) error {
	if len(purges) == 0 {
		return nil
	}
	s := p.service
	if newest := purges[len(purges)-1].ID; newest > p.erasedLocally {
		if err := s.store.Erase(); err != nil {
			return fmt.Errorf("erase from the store: %w", err)
		}
		if err := s.raft.EraseLog(ctx); err != nil {
			return fmt.Errorf("erase the log: %w", err)
		}
		p.erasedLocally = newest
	}
	for _, purge := range purges {
		if err := s.tables.Erase(ctx, purge.ContainerID, purge.IDHashes); err != nil {
			return fmt.Errorf("erase from the lake: %w", err)
		}
		if _, err := s.change(ctx, docstore.FinishPurgeCommand(purge)); err != nil {
			return err
		}
	}
	return nil
}

// problem describes the purges that are held up, or is nil.
func (p *purger) problem() error {
	if failure := p.failure.Load(); failure != nil {
		return fmt.Errorf("a purge is not finished: %w", *failure)
	}
	return nil
}
