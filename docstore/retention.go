package docstore

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Moving a horizon costs about as much for a few changes as for many, so it moves in steps: when changes are
// overdue by a part of their retention, or to a part below the size cap.
const (
	stepsPerRetention = 16
	maxOverdue        = 10 * time.Minute
)

// Compact applies the feeds' retention on this node, and rewrites the segments that are worth it. The space is
// freed by the next checkpoint. lakePosition says up to which seq the lake has taken a container's changes.
func (s *Store) Compact(now int64, lakePosition func(containerID uint64) uint64) error {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	var failures error
	if s.missedPurge() {
		failures = s.erase()
	}
	for _, c := range s.View().Containers() {
		if s.isClosing() {
			break
		}
		err := s.advance(c.ID, now, lakePosition)
		for more := err == nil; more && err == nil && !s.isClosing(); {
			more, err = c.Feed.Compact()
		}
		if _, dropped := s.View().ContainerByID(c.ID); err != nil && dropped == nil {
			failures = errors.Join(failures, fmt.Errorf("compact the feed of %s: %w", c, err))
		}
	}
	return failures
}

// missedPurge reports whether a purge was finished without this node having erased its own files.
func (s *Store) missedPurge() bool {
	return slices.ContainsFunc(s.toErase(), func(p Purge) bool {
		return !slices.ContainsFunc(s.View().Purges(), p.same)
	})
}

func (s *Store) advance(containerID uint64, now int64, lakePosition func(uint64) uint64) error {
	v := s.View()
	c, err := v.ContainerByID(containerID)
	if err != nil {
		return err
	}
	feed, settings, progress := c.Feed, &c.Definition, v.Progress(c.ID)
	usage := feed.Usage()
	limit := progress.Position
	if settings.Sync {
		limit = min(limit, lakePosition(c.ID))
	}
	if limit <= feed.Horizon() {
		return nil
	}

	cutoff := now - settings.Retention.Microseconds()
	target, err := feed.SeqAt(cutoff - min(settings.Retention/stepsPerRetention, maxOverdue).Microseconds())
	if err == nil && target > feed.Horizon() {
		target, err = feed.SeqAt(cutoff)
	}
	if excess := usage.Readable - progress.Bytes - settings.MaxHistoryBytes; err == nil && excess > 0 {
		var bySize uint64
		bySize, err = feed.HorizonFreeing(excess+settings.MaxHistoryBytes/stepsPerRetention, limit)
		target = max(target, bySize)
	}
	if err != nil {
		return err
	}
	return feed.Advance(min(target, limit))
}
