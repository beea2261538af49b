package analytical

import (
	"context"
	"errors"

	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/lake"
)

const conflictRetries = 3

// syncThrough commits until the lake has reached a position. It returns errNotLeader if that is another node's job.
func (t *table) syncThrough(ctx context.Context, target uint64) (err error) {
	defer func() { t.noteSync(ctx, err) }()
	for conflicts := 0; ; {
		var reached bool
		err := t.folder.writer.with(ctx, func() (err error) {
			reached, err = t.syncStep(ctx, target)
			return err
		})
		if errors.Is(err, errNoContainer) { // dropped meanwhile
			return nil
		}
		if errors.Is(err, lake.ErrConflict) && conflicts < conflictRetries {
			conflicts++
		} else if err != nil || reached {
			return err
		}
	}
}

// syncStep makes at most one commit, and reports whether the lake is then at the target.
func (t *table) syncStep(ctx context.Context, target uint64) (reached bool, err error) {
	slot := t.all.syncs
	if err := slot.acquire(ctx); err != nil {
		return false, err
	}
	defer func() {
		if slot != nil {
			slot.release()
		}
	}()
	c, exists := t.all.config.Source.View().Container(t.id)
	settings, err := t.settingsOf(c)
	if err != nil || !exists || !settings.Sync {
		return true, err
	}
	base, err := t.refresh(ctx)
	if err != nil {
		return false, err
	}
	defer base.release()
	_, leads := t.all.config.Source.Leader()
	if base.satisfies(t.id, target) && (!leads || base.hasMode(t.id, settings)) {
		return true, nil
	}
	if _, err := t.fence(ctx, base.origin.record); err != nil {
		return false, err
	}
	img, err := t.nextVersion(ctx, base, c, settings)
	if err != nil {
		return false, err
	}
	defer img.release()
	defer t.edit(func() { t.sealed, t.widening = 0, false })

	files, err := img.describe(ctx, settings)
	if err != nil {
		return false, err
	}
	if staleRows(files) > t.all.step.changes { // too long to hold up the syncs of other containers
		t.edit(func() { t.widening = true })
		slot.release()
		slot = nil
		if err := t.all.rewrites.acquire(ctx); err != nil {
			return false, err
		}
		slot = t.all.rewrites
	}
	return img.position >= target, t.publish(ctx, base.content, img.content, files, settings)
}

// satisfies reports whether a base shows the container at a position or later. An empty container needs no table.
func (img *image) satisfies(containerID, position uint64) bool {
	return position == 0 || img.origin.record.holds(containerID) && img.position >= position
}

func (img *image) hasMode(containerID uint64, settings Settings) bool {
	newest := img.origin.newest
	return !img.origin.record.holds(containerID) || newest.Mode == settings.mode() && newest.PublishesChanges() == settings.ChangeDataFeed
}

func staleRows(files []plan.File) (rows int64) {
	for _, f := range files {
		if f.Stale {
			rows += f.Rows - f.Deleted
		}
	}
	return rows
}

// nextVersion returns what the next commit should hold: the head, one step further unless it is far ahead already.
func (t *table) nextVersion(ctx context.Context, base *image, c Container, settings Settings) (*image, error) {
	if base.origin.feed == nil {
		return t.backfill(ctx, base, c, settings)
	}
	for {
		var head *image
		t.edit(func() {
			if head = t.head.retain(); head != nil {
				t.sealed = head.position
			}
		})
		if head == nil || head.origin != base.origin || head.origin.feed != c.Feed {
			head.release()
			return nil, lake.ErrConflict
		}
		if head.position >= c.Position || t.all.step.filledBy(head.tail) {
			return head, nil
		}
		head.release()
		t.edit(func() { t.sealed = 0 })
		if err := t.stepHead(ctx, c, extension{feed: c.Feed, through: c.Position, settings: settings}); err != nil {
			return nil, err
		}
	}
}

func (s stepSize) filledBy(tail []*segment) bool {
	for _, segment := range tail {
		s.changes -= segment.size().Changes
		s.bytes -= segment.bytes
	}
	return s.changes <= 0 || s.bytes <= 0
}

// publish commits a content, in one version with the rewriting of all files that need it.
func (t *table) publish(ctx context.Context, base, c content, files []plan.File, settings Settings) error {
	r, err := t.successor(ctx, c)
	if err != nil {
		return err
	}
	parts, err := t.materialize(ctx, c, plan.Commit(files), settings)
	if err != nil {
		return err
	}
	defer releaseParts(parts)
	commit, err := contentCommit(c, parts, settings)
	if err == nil && settings.ChangeDataFeed {
		err = t.addChangeData(ctx, &commit, base, c)
	}
	if err != nil {
		return err
	}
	if _, parked := c.origin.record.Parked[t.id]; parked {
		commit.Operation = operationRestore
	}
	return t.commitAndAdopt(ctx, c.origin.newest, commit, r)
}

func (t *table) commitAndAdopt(ctx context.Context, newest *lake.Snapshot, commit lake.Commit, r record) error {
	if err := t.commit(ctx, newest, commit, r); err != nil {
		return err
	}
	base, err := t.adopt(ctx)
	base.release()
	return err
}
