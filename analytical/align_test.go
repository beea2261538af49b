package analytical_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/internal/fault"
)

func (n *node) align(containers ...*analyticaltest.Container) (analytical.Versions, error) {
	var ids []uint64
	for _, c := range containers {
		ids = append(ids, c.ID)
	}
	return n.Align(n.t.Context(), ids)
}

// valueAt reads the one document of a version.
func (n *node) valueAt(c *analyticaltest.Container, v int64) string {
	docs, err := n.query(c, version(v))
	n.check(err)
	return docs["0"]
}

func TestAlignCommitsWhatTheLakeLacks(t *testing.T) {
	n := newWorld(t).start()
	c, empty, other := n.Create("db", "c"), n.Create("db", "empty"), n.Create("db", "other")
	c.Put(doc(0, 1))
	other.Put(doc(0, 1))
	for range 2 {
		versions, err := n.align(c, empty, c)
		n.check(err)
		if len(versions) != 2 || versions[c.ID] != 0 || versions[empty.ID] != analytical.NoVersion {
			t.Fatalf("got %v", versions)
		}
	}
	n.wantLake(doc(0, 1))
	_, err := n.query(other, version(0))
	n.wantError(err, fault.NotFound, "no version in the lake")

	other.SetLake(`{"sync":false}`)
	_, err = n.align(c, other)
	n.wantError(err, fault.Invalid, "sync of db.other is off")
}

func TestAFollowerAlignsOnlyWhatNeedsNoCommit(t *testing.T) {
	w := newWorld(t)
	leader, follower := w.start(), w.start(w.asFollower)
	a, b := w.Create("db", "a"), w.Create("db", "b")
	a.Put(doc(0, 1))
	b.Put(doc(0, 1))
	if _, err := follower.align(a, b); !errors.Is(err, analytical.ErrNeedsLeader) {
		t.Fatalf("got %v", err)
	}
	leader.flush()
	if versions, err := follower.align(a, b); err != nil || len(versions) != 2 {
		t.Fatalf("got %v, %v", versions, err)
	}
}

// The writer changes a and then b, so at any one point a is level with b or one step ahead.
func TestAlignedVersionsShowOnePointUnderWritesAndWidenings(t *testing.T) {
	for name, tweaks := range map[string][]func(*analytical.Config){"manual": nil, "syncing": {inBackground}} {
		t.Run(name, func(t *testing.T) {
			n := newWorld(t).start(tweaks...)
			a, b := n.Create("db", "a"), n.Create("db", "b")
			value := func(step uint64) string { return doc(0, []any{step, float64(step) + 0.5, `"text"`}[min(step/150, 2)]) }
			ctx, stop := context.WithCancel(t.Context())
			var work sync.WaitGroup
			defer work.Wait()
			defer stop()
			a.Put(value(1))
			b.Put(value(1))
			paced := make(chan struct{}, 60)
			work.Go(func() {
				for step := uint64(2); ; step++ {
					select {
					case <-ctx.Done():
						return
					case <-paced:
					}
					a.Put(value(step))
					b.Put(value(step))
					_, _ = n.query(a, analytical.At{}) // moves the head past the point
				}
			})
			positionOf := func(c *analyticaltest.Container, v int64) uint64 {
				history, err := n.History(ctx, c.ID)
				n.check(err)
				position := history[history[0].Version-v].Position
				if got := n.valueAt(c, v); got != value(position) {
					t.Fatalf("version %d holds %s at position %d", v, got, position)
				}
				return position
			}
			for acknowledged := uint64(0); acknowledged < 400; {
				for len(paced) < cap(paced) {
					paced <- struct{}{}
				}
				written, _ := n.View().Container(b.ID)
				acknowledged = written.Position
				versions, err := n.align(b, a)
				n.check(err)
				atA, atB := positionOf(a, versions[a.ID]), positionOf(b, versions[b.ID])
				if atB < acknowledged || atA != atB && atA != atB+1 {
					t.Fatalf("a is at %d and b at %d, after b had %d", atA, atB, acknowledged)
				}
			}
		})
	}
}

func TestAHeldVersionNeedsNoTimeTravel(t *testing.T) {
	n := newWorld(t).start()
	c := n.Create("db", "c")
	c.SetLake(`{"timeTravelSeconds":0}`)
	c.Put(doc(0, 1))
	point := n.begin()
	versions, err := n.align(c)
	n.check(err)
	c.Put(doc(0, `"text"`))
	n.flush()
	held, err := point.Hold(t.Context(), c.ID, versions[c.ID])
	n.check(err)
	if got := held.Layout.Field("v").Type.String(); got != "bigint" || held.Files != 1 {
		t.Fatalf("v is %s, in %d files", got, held.Files)
	}
}
