package api

import (
	"context"
	"time"

	"github.com/freshetdb/freshet/internal/wait"
)

// expiryWait bounds how long a query waits for due expiries, should very many be due at once.
const expiryWait = 2 * time.Second

func (s *Service) startDuties() {
	var ctx context.Context
	ctx, s.stopDuties = context.WithCancel(context.Background())
	s.repeat(ctx, "measure the data disk", 100*time.Millisecond, s.gate.measureDisk)
	s.repeat(ctx, "reach the lake", time.Second, s.claim.attempt)
	s.repeat(ctx, "expire documents", 500*time.Millisecond, s.proposeDue)
	s.repeat(ctx, "compact the feeds", 2*time.Second, s.compactFeeds)
	s.repeat(ctx, "compress the feeds", time.Second, s.packFeeds)
	s.repeat(ctx, "free copies of columns", 250*time.Millisecond, s.freeCopies)
	s.repeat(ctx, "tend the indexes", time.Second, func(context.Context) error { return s.store.TendIndexes() })
	s.repeat(ctx, "finish a purge", 100*time.Millisecond, s.purges.advanceAll)
	s.repeat(ctx, "flush for other nodes", 100*time.Millisecond, s.flushForOthers)
	s.repeat(ctx, "publish the bytes that queries processed", scansInterval, s.publishScans)
	s.repeat(ctx, "align tables for other nodes", 50*time.Millisecond, s.alignForOthers())
	s.repeat(ctx, "take its place in the cluster", 100*time.Millisecond, s.settle)
}

// repeat runs a duty until ctx ends. A failing duty is tried at most once a second, and logged when it starts to fail.
func (s *Service) repeat(ctx context.Context, name string, pause time.Duration, duty func(context.Context) error) {
	s.duties.Go(func() {
		for failing := false; ; {
			err := duty(ctx)
			if ctx.Err() != nil {
				return
			}
			delay := pause
			if err != nil {
				delay = max(pause, time.Second)
			}
			if err != nil && !failing {
				s.logger.Warn("cannot "+name+"; will keep trying", "error", err)
			} else if err == nil && failing {
				s.logger.Info("can " + name + " again")
			}
			failing = err != nil
			if !wait.For(ctx, delay) {
				return
			}
		}
	})
}

// proposeDue has the leader log what the passing of time has made due.
func (s *Service) proposeDue(ctx context.Context) error {
	if _, isLeader := s.raft.Leader(); !isLeader || s.gate.admitChange() != nil {
		return nil
	}
	for now := time.Now().UnixMicro(); ; {
		commands, err := s.store.DueCommands(now)
		if err != nil || len(commands) == 0 {
			return err
		}
		for _, command := range commands {
			if _, err := s.propose(ctx, command); err != nil {
				return err
			}
		}
	}
}

// expireBeforeQuery does its best: a node that cannot log expiries, for a full disk say, still answers queries.
// The background duty meets the same error, and reports it.
func (s *Service) expireBeforeQuery(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, expiryWait)
	defer cancel()
	_ = s.proposeDue(ctx)
}

func (s *Service) compactFeeds(context.Context) error {
	return s.store.Compact(time.Now().UnixMicro(), s.tables.LakePosition)
}

// packFeeds leaves a nearly full disk alone, since a segment is there twice until the next checkpoint.
func (s *Service) packFeeds(ctx context.Context) error {
	packedAny := false
	for ctx.Err() == nil && s.gate.admitGrowth() == nil {
		packed, err := s.store.Pack(time.Now())
		if err != nil {
			return err
		}
		if !packed {
			break
		}
		packedAny = true
	}
	if !packedAny {
		return nil
	}
	return s.store.Checkpoint()
}

// freeCopies keeps what only speeds up queries from outlasting its container, or holding the room that writes need.
func (s *Service) freeCopies(context.Context) error {
	full := s.gate.full.Load() != nil
	s.runner.Retain(func(container uint64) bool {
		_, dropped := s.store.View().ContainerByID(container)
		return dropped == nil && !full
	})
	return nil
}
