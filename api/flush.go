package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

// flushRecord names the containers that some node last wanted flushed. Only the leader writes the lake, and the log
// is the way to reach it.
const flushRecord = "flush"

const flushReminder = time.Second

type flushWish struct {
	Count      uint64   `json:"count"` // makes each wish a change, even for the same containers
	Containers []uint64 `json:"containers"`
}

// Flush returns once the lake holds every write acknowledged before the call, to the named containers or else to all.
func (s *Service) Flush(ctx context.Context, names ...Name) (wire.Flushed, error) {
	ctx, flushed := linearizable(ctx), wire.Flushed{Containers: []wire.ContainerStatus{}}
	ids, err := s.containersToFlush(ctx, names)
	if err != nil || len(ids) == 0 {
		return flushed, err
	}
	if err := s.claim.attempt(ctx); err != nil {
		return flushed, err
	}
	if err := s.flushTables(ctx, ids); err != nil {
		return flushed, err
	}
	view := s.store.View()
	for _, table := range s.tables.Status() {
		if slices.Contains(ids, table.ContainerID) {
			flushed.Containers = append(flushed.Containers, containerStatus(view, table))
		}
	}
	return flushed, nil
}

func (s *Service) containersToFlush(ctx context.Context, names []Name) (ids []uint64, err error) {
	for _, name := range names {
		c, err := s.Container(ctx, name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, c.ID)
	}
	if len(names) > 0 {
		return ids, nil
	}
	databases, err := s.Databases(ctx)
	for _, db := range databases {
		for _, c := range s.store.View().ContainersIn(db.Name) {
			if c.Definition.Sync {
				ids = append(ids, c.ID)
			}
		}
	}
	return ids, err
}

// flushTables keeps asking the leader for as long as this node is not it. So a flush survives a failover, and ends
// when the node is cut off.
func (s *Service) flushTables(ctx context.Context, ids []uint64) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	flushed := make(chan error, 1)
	go func() { flushed <- s.tables.Flush(ctx, ids...) }()
	for {
		if err := s.wishFlush(ctx, ids); err != nil && !errors.Is(err, fault.OutcomeUnknown) {
			cancel()
			if <-flushed == nil {
				return nil
			}
			return err
		}
		select {
		case err := <-flushed:
			return err
		case <-time.After(flushReminder):
		}
	}
}

func (s *Service) wishFlush(ctx context.Context, ids []uint64) error {
	if _, isLeader := s.raft.Leader(); isLeader {
		return nil
	}
	return updateRecord(ctx, s, flushRecord, func(wish *flushWish) error {
		wish.Count++
		wish.Containers = slices.Compact(slices.Sorted(slices.Values(append(wish.Containers, ids...))))
		return nil
	})
}

// flushForOthers has the leader grant what other nodes have wished.
func (s *Service) flushForOthers(ctx context.Context) error {
	view := s.store.View()
	if _, leads := (tableSource{s}).Leader(); !leads || view.Record(flushRecord).Value == nil {
		return nil
	}
	wish, err := readRecord[flushWish](view, flushRecord)
	if err != nil {
		return err
	}
	for _, id := range wish.Containers {
		// The node that asked finds out for itself whether the lake got there, and the sync reports failures.
		_ = s.tables.Flush(ctx, id)
	}
	if _, err = s.change(ctx, docstore.SetRecordCommand(flushRecord, view.Record(flushRecord), nil)); errors.Is(err, fault.PreconditionFailed) {
		return nil
	}
	return err
}
