package analytical

import (
	"context"
	"fmt"
	"time"

	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/lake"
)

const (
	// A table's files follow its layout once that has stood still for a while: longer for a large table, so that a
	// schema which keeps growing does not keep it being rewritten.
	settleTime   = 30 * time.Second
	settlePerRow = 100 * time.Microsecond
)

// Upkeep does all upkeep that can be done now, without waiting for its time to come: compaction, a checkpoint, log
// cleanup and vacuum. It covers the given containers, or else all. It needs the leader.
func (ts *Tables) Upkeep(ctx context.Context, containerIDs ...uint64) error {
	view, err := ts.currentView(ctx)
	if err != nil {
		return err
	}
	if len(containerIDs) == 0 {
		if err := ts.findStrays(ctx); err != nil {
			return err
		}
		if err := ts.retireDeparted(ctx, view); err != nil {
			return err
		}
		for _, c := range view.Containers() {
			containerIDs = append(containerIDs, c.ID)
		}
	}
	for _, id := range containerIDs {
		c, err := findContainer(view, id)
		if err != nil {
			return err
		}
		t := ts.table(c)
		err = t.folder.upkeep.with(ctx, func() error { return t.fullUpkeep(ctx, c) })
		if t.note(ctx, &t.upkeep, err); err != nil {
			return fmt.Errorf("upkeep of %s: %w", c, err)
		}
	}
	return nil
}

func (t *table) fullUpkeep(ctx context.Context, c Container) error {
	settings, err := t.settingsOf(c)
	if err != nil {
		return err
	}
	if settings.Sync {
		base, err := t.refresh(ctx)
		base.release()
		for more := err == nil; more; {
			more, err = t.compact(ctx, settings, plan.Thorough)
		}
		if err != nil {
			return err
		}
	} else {
		t.unload()
	}
	if err := t.clean(ctx, settings); err != nil || !t.folder.lake.Latest().Exists() {
		return err
	}
	return t.folder.lake.Checkpoint(ctx)
}

// upkeepDue reports whether anything that upkeep depends on has changed. Tables.mu must be held.
func (t *table) upkeepDue(settings Settings, now time.Time) bool {
	if settings.Sync && (t.base == nil || t.base.origin.newest == nil || t.widening || t.syncing.err != nil) {
		return false
	}
	return t.upkeep.err != nil || t.upkept != t.mark() || !t.upkeepAt.IsZero() && !now.Before(t.upkeepAt)
}

func (t *table) mark() upkeepMark {
	if t.base == nil {
		return upkeepMark{settings: t.settings}
	}
	return upkeepMark{base: t.base.origin, settings: t.settings}
}

// upkeepStep does a bounded amount of upkeep, so that tables take turns. A compaction changes the base, which makes
// the next step due.
func (t *table) upkeepStep(ctx context.Context) error {
	return t.folder.upkeep.with(ctx, func() error {
		c, exists := t.all.config.Source.View().Container(t.id)
		settings, err := t.settingsOf(c)
		if err != nil || !exists {
			return err
		}
		now := t.all.config.Now()
		var settledAt, cleanAt, calmAt time.Time
		var givesWay bool
		t.edit(func() {
			t.upkept = t.mark()
			// A shorter retention takes effect at once.
			t.cleanAt = earlier(t.cleanAt, now.Add(t.cleaningInterval(settings)))
			if t.base != nil {
				settledAt = t.reshapedAt.Add(max(settleTime, time.Duration(t.base.rows())*settlePerRow))
				if now.Before(t.pace.CalmAt) {
					calmAt = t.pace.CalmAt
				}
				pressed := !calmAt.IsZero() || c.Position > t.base.position+uint64(t.all.step.changes)
				givesWay = pressed && plan.CanWait(len(t.base.parts), t.base.rows(), t.base.deletedRows())
			}
			cleanAt = t.nextCleaning()
		})
		if t.folder.lake.CheckpointDue() {
			err = t.all.syncs.with(ctx, func() error { return t.folder.lake.Checkpoint(ctx) })
		}
		if err == nil && !cleanAt.IsZero() && !now.Before(cleanAt) {
			err = t.all.upkeeps.with(ctx, func() error { return t.clean(ctx, settings) })
		}
		scope := plan.Routine
		if !now.Before(settledAt) {
			scope, settledAt = plan.Settled, time.Time{}
		}
		if err == nil && settings.Sync && !givesWay {
			_, err = t.compact(ctx, settings, scope)
		}
		t.edit(func() { t.upkeepAt = earlier(earlier(settledAt, calmAt), t.nextCleaning()) })
		return err
	})
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// nextCleaning returns the zero time once all that was ever written is either needed or gone. Tables.mu must be held.
func (t *table) nextCleaning() time.Time {
	if t.cleanedTo.After(t.writtenAt) {
		return time.Time{}
	}
	return t.cleanAt
}

// cleaningInterval is short at first, so that a node which restarts often cleans too. Tables.mu must be held.
func (t *table) cleaningInterval(settings Settings) time.Duration {
	longest := time.Hour
	if t.cleanAt.IsZero() {
		longest = 5 * time.Minute
	}
	return min((settings.timeTravel()+t.all.config.QueryGrace)/8, longest)
}

// clean removes the versions that are past time travel, and the files that nothing needs.
func (t *table) clean(ctx context.Context, settings Settings) error {
	view, err := t.all.currentView(ctx)
	if err != nil {
		return err
	}
	now := t.all.config.Now()
	newest, err := t.folder.lake.Refresh(ctx)
	if err != nil {
		return err
	}
	r, err := t.folder.readRecord(newest, view.Epoch())
	if err != nil {
		return err
	}
	if _, err := t.fence(ctx, r); err != nil {
		return err
	}
	keepSince := now.Add(-settings.timeTravel() - t.all.config.QueryGrace)
	for id, parked := range r.Parked {
		if !isGone(view, id) {
			keepSince = earlier(keepSince, time.UnixMicro(parked.Time))
		}
	}
	if newest.Exists() {
		if err := t.folder.lake.CleanLog(ctx, keepSince.UnixMicro()); err != nil {
			return err
		}
	}
	inUse := t.folder.filesInUse()
	if _, err := t.folder.lake.Vacuum(ctx, lake.VacuumOptions{MinAge: t.all.config.QueryGrace, InUse: inUse}); err != nil {
		return err
	}
	t.edit(func() {
		t.cleanAt = now.Add(t.cleaningInterval(settings))
		if newest.Exists() && time.UnixMicro(newest.Time).After(t.writtenAt) {
			t.writtenAt = time.UnixMicro(newest.Time)
		}
		if len(inUse) <= len(newest.Files) {
			t.cleanedTo = keepSince
		}
	})
	return nil
}
