package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
)

const (
	purgePoll = 50 * time.Millisecond
	// lakePlace stands beside the members' ids among the places that a purge is erased from.
	lakePlace = "lake"
)

// Purge removes every version of the documents with these ids from the lake and from the store, the feed, the log
// and the caches of every member, and returns when that is done. It covers the dropped containers of that name too.
// Once begun, a purge finishes by itself, whatever happens to the caller or the nodes.
func (s *Service) Purge(ctx context.Context, name Name, ids []string) (purged wire.Purged, err error) {
	containers, err := s.containersToPurge(ctx, name)
	if err != nil {
		return purged, err
	}
	earlierFailure := s.purges.failure.Load()
	var begun []uint64
	for _, c := range containers {
		command, err := s.store.PurgeCommand(c, ids)
		if err != nil {
			return purged, err
		}
		outcome, err := s.change(ctx, command)
		if err != nil {
			return purged, err
		}
		begun, purged.Deleted = append(begun, outcome.Purge.ID), purged.Deleted+outcome.Purge.Deleted
	}
	return purged, s.awaitPurges(ctx, begun, earlierFailure)
}

// containersToPurge returns the containers that have the name, or had it and can be brought back.
func (s *Service) containersToPurge(ctx context.Context, name Name) (containers []*docstore.Container, err error) {
	c, err := s.containerToChange(ctx, name)
	if err == nil {
		containers, name = append(containers, c), Name{c.Database, c.Name}
	} else if !errors.Is(err, fault.NotFound) {
		return nil, err
	}
	for _, dropped := range s.store.View().Dropped() {
		if dropped.Database == name.Database && dropped.Name == name.Container {
			containers, err = append(containers, dropped), nil
		}
	}
	return containers, err
}

func (s *Service) awaitPurges(ctx context.Context, begun []uint64, earlierFailure *error) error {
	for {
		pending := s.store.View().Purges()
		i := slices.IndexFunc(pending, func(p docstore.Purge) bool { return slices.Contains(begun, p.ID) })
		if i < 0 {
			return nil
		}
		obstacle := s.purges.absentMember(ctx, pending[i])
		if failure := s.purges.failure.Load(); failure != nil && failure != earlierFailure {
			obstacle = *failure
		}
		if obstacle != nil {
			return fault.New(fault.Unavailable, "the documents are deleted, but not yet erased everywhere: %v. "+
				"The purge goes on by itself, and `freshet status` shows it until it is done", obstacle)
		}
		if !wait.For(ctx, purgePoll) {
			return ctx.Err()
		}
	}
}
