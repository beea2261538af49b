package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
	"github.com/freshetdb/freshet/raft"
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

// purger does this node's part of the purges that the replicated state lists. The leader erases the lake first;
// then each member clears its copies of the lake's files, and reports.
type purger struct {
	service *Service
	failure atomic.Pointer[error] // of the last attempt

	// erasedLocally is the newest purge that the store and the log are free of. Erasing them is costly,
	// and need not be repeated while the lake is away.
	erasedLocally uint64
}

func (p *purger) advanceAll(ctx context.Context) error {
	var err error
	if purges := p.service.store.View().Purges(); len(purges) > 0 && p.service.raft.Ready() {
		if err = p.eraseLocally(ctx, purges[len(purges)-1].ID); err == nil {
			for _, purge := range purges {
				err = errors.Join(err, p.advance(ctx, purge))
			}
		}
	}
	if err != nil {
		p.failure.Store(&err)
	} else {
		p.failure.Store(nil)
	}
	return err
}

func (p *purger) eraseLocally(ctx context.Context, newest uint64) error {
	if newest <= p.erasedLocally {
		return nil
	}
	if err := p.service.store.Erase(); err != nil {
		return fmt.Errorf("erase from the store: %w", err)
	}
	if err := p.service.raft.EraseLog(ctx); err != nil {
		return fmt.Errorf("erase the log: %w", err)
	}
	p.erasedLocally = newest
	return nil
}

func (p *purger) advance(ctx context.Context, purge docstore.Purge) (err error) {
	s := p.service
	term, leads := tableSource{s}.Leader()
	var command []byte
	switch lakeErased := slices.Contains(purge.ErasedBy, lakePlace); {
	case !lakeErased && !leads:
		return s.claim.problem()
	case !lakeErased:
		err = s.tables.Erase(ctx, purge.ContainerID, purge.IDHashes)
		// A node that was deposed on the way has cleared only its own files.
		if termAfter, stillLeads := s.raft.Leader(); stillLeads && termAfter == term {
			command = docstore.PurgeErasedCommand(purge, lakePlace)
		}
	case !slices.Contains(purge.ErasedBy, s.raft.ID()):
		err = s.tables.Erase(ctx, purge.ContainerID, purge.IDHashes)
		s.runner.Forget()
		command = docstore.PurgeErasedCommand(purge, s.raft.ID())
	case leads && len(awaited(purge, s.raft.Members())) == 0:
		command = docstore.FinishPurgeCommand(purge)
	}
	if err != nil {
		return fmt.Errorf("erase from the lake: %w", err)
	}
	if command != nil {
		_, err = s.change(ctx, command)
	}
	return err
}

func awaited(purge docstore.Purge, members []raft.Member) []raft.Member {
	return slices.DeleteFunc(members, func(member raft.Member) bool { return slices.Contains(purge.ErasedBy, member.ID) })
}

// absentMember names a member that holds a purge up by being away, or is nil.
func (p *purger) absentMember(ctx context.Context, purge docstore.Purge) error {
	members, err := p.service.raft.Survey(ctx)
	for _, member := range awaited(purge, members) {
		if member.Silent {
			return fmt.Errorf("member %s does not answer; start it, or remove it and destroy its disk", member.ID)
		}
	}
	return err
}

// problem describes the purges that are held up, or is nil.
func (p *purger) problem() error {
	if failure := p.failure.Load(); failure != nil {
		return fmt.Errorf("a purge is not finished: %w", *failure)
	}
	return nil
}
