package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/raft"
)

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
