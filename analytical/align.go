package analytical

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/freshetdb/freshet/lake"
)

// Versions holds a Delta version for each of some containers, by id. Together they show one point of the log.
type Versions = map[uint64]int64

// NoVersion stands for a container that has had no change, and so has no table.
const NoVersion = -1

// ErrNeedsLeader is the error of Align when it takes a commit, and this node is not the leader.
var ErrNeedsLeader error = errNotLeader

// Align returns versions that show the containers at one point of the log, with every write acknowledged before the
// call. It serves engines that read the lake alone, and commits what they would miss.
func (ts *Tables) Align(ctx context.Context, containerIDs []uint64) (Versions, error) {
	view, err := ts.currentView(ctx)
	if err != nil {
		return nil, err
	}
	var tables []*table
	positions := map[*table]uint64{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(containerIDs))) {
		c, err := findContainer(view, id)
		if err != nil {
			return nil, err
		}
		t := ts.table(c)
		if _, err := t.syncedSettings(c); err != nil {
			return nil, err
		}
		tables, positions[t] = append(tables, t), c.Position
	}
	// Long work, such as a backfill or a widening, is done here, where it holds up no other table.
	var group errgroup.Group
	for _, t := range tables {
		group.Go(func() error { return t.explainFlush(t.syncThrough(ctx, positions[t])) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if versions := ts.alignedAlready(positions); versions != nil {
		return versions, nil
	}
	for conflicts := 0; ; conflicts++ {
		if versions, err := ts.commitTogether(ctx, tables); !errors.Is(err, lake.ErrConflict) || conflicts == conflictRetries {
			return versions, err
		}
	}
}

func (t *table) explainFlush(err error) error {
	if err != nil {
		return fmt.Errorf("flush %s: %w", t.name, explainFullDisk(err))
	}
	return nil
}

// alignedAlready returns the tables' newest versions if they have reached these positions and are known to show one
// point, as any version of a single table does.
func (ts *Tables) alignedAlready(positions map[*table]uint64) Versions {
	view, versions := ts.config.Source.View(), Versions{}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for t, position := range positions {
		c, exists := view.Container(t.id)
		if len(positions) > 1 {
			position = c.Position
		}
		if !exists || t.base == nil || !t.base.satisfies(t.id, position) || len(positions) > 1 && t.base.position > position {
			return nil
		}
		versions[t.id] = t.base.version(t.id)
	}
	return versions
}

// version returns the number of a base.
func (img *image) version(containerID uint64) int64 {
	if !img.origin.record.holds(containerID) {
		return NoVersion
	}
	return img.origin.newest.Version
}

// commitTogether stops the tables' syncs, so that none can pass the point that it then chooses, and commits each
// table at exactly that point.
func (ts *Tables) commitTogether(ctx context.Context, tables []*table) (Versions, error) {
	if ts.term() == 0 {
		return nil, errNotLeader
	}
	slices.SortFunc(tables, func(a, b *table) int { return cmp.Compare(a.folder.dir, b.folder.dir) }) // against deadlock
	point, err := ts.lockAndBegin(ctx, tables)
	if err != nil {
		return nil, err
	}
	defer point.Close()
	numbers := make([]int64, len(tables))
	var group errgroup.Group
	for i, t := range tables {
		group.Go(func() error {
			defer t.folder.writer.release()
			return t.explainFlush(ts.syncs.with(ctx, func() (err error) {
				numbers[i], err = t.commitAt(ctx, point)
				return err
			}))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	versions := Versions{}
	for i, t := range tables {
		versions[t.id] = numbers[i]
	}
	return versions, nil
}

// lockAndBegin returns a point and leaves the tables' writer locks held, or else holds nothing.
func (ts *Tables) lockAndBegin(ctx context.Context, tables []*table) (point *Point, err error) {
	for _, t := range tables {
		if err := t.folder.writer.acquire(ctx); err != nil {
			return nil, err
		}
		defer func() {
			if point == nil {
				t.folder.writer.release()
			}
		}()
		base, err := t.refresh(ctx)
		if err != nil {
			return nil, t.explainFlush(err)
		}
		base.release()
	}
	return ts.Begin(ctx)
}

// commitAt returns the version that holds the container as it is at a point. The writer lock must have been held
// since before the point began.
func (t *table) commitAt(ctx context.Context, point *Point) (int64, error) {
	c, err := findContainer(point.view, t.id)
	if err != nil || c.Position == 0 {
		return NoVersion, err
	}
	_, img, err := point.image(ctx, t.id, At{})
	switch {
	case err != nil:
		return 0, err
	case img.origin.newest == nil: // another leader has passed the point
		return 0, lake.ErrConflict
	case img.origin.record.holds(t.id) && img.origin.position == img.position:
		return img.version(t.id), nil
	}
	settings, err := t.settingsOf(c)
	if err != nil {
		return 0, err
	}
	files, err := img.describe(ctx, settings)
	if err != nil {
		return 0, err
	}
	base := t.currentBase()
	defer base.release()
	if base == nil || base.origin != img.origin {
		return 0, lake.ErrConflict
	}
	return base.origin.newest.Version + 1, t.publish(ctx, base.content, img.content, files, settings)
}
