// Package analyticaltest is a small document store for tests of the analytical tables and of what reads them.
// Its catalog and index are in memory; its feeds are real. All methods may be called concurrently.
package analyticaltest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/fault"
)

// Source implements analytical.Source. It starts as the leader of term 1, in epoch 1.
type Source struct {
	tb        testing.TB
	published atomic.Pointer[view]
	term      atomic.Uint64 // 0 while it is not the leader

	mu         sync.Mutex
	epoch      uint64
	lastID     uint64
	containers map[uint64]*Container
}

// NewSource returns a store with no containers.
func NewSource(tb testing.TB) *Source {
	s := &Source{tb: tb, epoch: 1, containers: map[uint64]*Container{}}
	s.term.Store(1)
	s.change(func() {})
	return s
}

// change runs edit under the lock, and then publishes all containers together.
func (s *Source) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	v := &view{epoch: s.epoch}
	for _, id := range slices.Sorted(maps.Keys(s.containers)) {
		if c := s.containers[id]; c.dropped {
			v.dropped = append(v.dropped, c.described)
		} else {
			v.containers = append(v.containers, c.described)
		}
	}
	s.published.Store(v)
}

func (s *Source) check(err error) {
	if err != nil {
		s.tb.Helper()
		s.tb.Errorf("test source: %v", err)
	}
}

// Create adds an empty container.
func (s *Source) Create(database, name string) *Container {
	feed, err := changefeed.Open(s.tb.TempDir(), changefeed.Options{})
	if err != nil {
		s.tb.Fatal(err)
	}
	s.tb.Cleanup(func() { s.check(feed.Close()) })
	c := &Container{Feed: feed, source: s, versions: map[string]version{}}
	s.change(func() {
		s.lastID++
		c.ID = s.lastID
		c.described = analytical.Container{ID: c.ID, Database: database, Name: name, Feed: feed}
		s.containers[c.ID] = c
	})
	return c
}

// SetTerm makes this node the leader of a term, or with 0 a follower.
func (s *Source) SetTerm(term uint64) { s.term.Store(term) }

// SetEpoch starts another history.
func (s *Source) SetEpoch(epoch uint64) { s.change(func() { s.epoch = epoch }) }

// Follower returns the same store as a node that is never the leader sees it.
func (s *Source) Follower() analytical.Source { return follower{s} }

type follower struct{ *Source }

func (follower) Leader() (uint64, bool) { return 0, false }

// Barrier returns at once: every write is applied before it returns.
func (s *Source) Barrier(ctx context.Context) error { return ctx.Err() }

// Leader reports what SetTerm set.
func (s *Source) Leader() (uint64, bool) {
	term := s.term.Load()
	return term, term > 0
}

// View returns the state after the last change.
func (s *Source) View() analytical.View { return s.published.Load() }

// PinLive fixes the live versions of a container.
func (s *Source) PinLive(containerID uint64) (*analytical.Live, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, ok := s.containers[containerID]
	if !ok {
		return nil, fault.New(fault.NotFound, "there is no container %d", containerID)
	}
	release, err := c.Feed.Pin(c.described.Position)
	if err != nil {
		return nil, err
	}
	live := &analytical.Live{Position: c.described.Position, Seqs: roaring64.New(), Archived: roaring64.New(), Release: release}
	for _, v := range c.versions {
		if v.archived {
			live.Archived.Add(v.seq)
		} else {
			live.Seqs.Add(v.seq)
		}
	}
	return live, nil
}

type view struct {
	epoch               uint64
	containers, dropped []analytical.Container
}

func (v *view) Epoch() uint64                      { return v.epoch }
func (v *view) Containers() []analytical.Container { return v.containers }
func (v *view) Dropped() []analytical.Container    { return v.dropped }

func (v *view) Container(id uint64) (analytical.Container, bool) {
	i := slices.IndexFunc(v.containers, func(c analytical.Container) bool { return c.ID == id })
	if i < 0 {
		return analytical.Container{}, false
	}
	return v.containers[i], true
}
