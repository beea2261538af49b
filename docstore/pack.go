package docstore

import (
	"fmt"
	"time"
)

// Compressing a feed costs about a fifth of what writing it did, so it mostly waits for heavy writing to end.
const (
	heavyBytesPerSecond = 4 << 20 // as backlogOf counts them
	heavyPackInterval   = 30 * time.Second
)

// packing is what one call of Pack leaves for the next.
type packing struct {
	calledAt time.Time
	dueSince time.Time // the last call that packed, or found the load light
	written  int64
}

// Pack compresses one finished segment of a feed, and reports whether it did. The space is freed by the next checkpoint.
// It judges the load by what has been written since the last call.
func (s *Store) Pack(now time.Time) (bool, error) {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	last, written := s.packing, s.written.Load()
	s.packing.calledAt, s.packing.written = now, written
	heavy := float64(written-last.written) > heavyBytesPerSecond*now.Sub(last.calledAt).Seconds()
	if !heavy {
		s.packing.dueSince = now
	} else if now.Sub(last.dueSince) < heavyPackInterval {
		return false, nil
	}
	for _, c := range s.View().Containers() {
		packed, err := c.Feed.Pack()
		if _, dropped := s.View().ContainerByID(c.ID); err != nil && dropped == nil {
			return false, fmt.Errorf("compress the feed of %s: %w", c, err)
		}
		if packed {
			s.packing.dueSince = now
			return true, nil
		}
	}
	return false, nil
}
