package analytical

import (
	"context"
	"fmt"
	"slices"
)

// departed returns the tables whose containers the view no longer has, except those that need no more work until
// their time to be brought back has passed.
func (ts *Tables) departed(view View) []*table {
	term := ts.term()
	settled := map[uint64]bool{}
	for _, c := range view.Dropped() {
		t := ts.table(c)
		t.edit(func() { settled[c.ID] = t.retiredIn != nil && *t.retiredIn == term })
	}
	return slices.DeleteFunc(ts.allTables(), func(t *table) bool {
		_, exists := view.Container(t.id)
		return exists || settled[t.id]
	})
}

func (ts *Tables) retireDeparted(ctx context.Context, view View) error {
	for _, t := range ts.departed(view) {
		if err := t.retire(ctx); err != nil {
			return fmt.Errorf("remove the table of %s: %w", t.name, err)
		}
	}
	return nil
}

func isDropped(view View, containerID uint64) bool {
	return slices.ContainsFunc(view.Dropped(), func(c Container) bool { return c.ID == containerID })
}

// isGone reports whether a container neither exists nor can come back.
func isGone(view View, containerID uint64) bool {
	_, exists := view.Container(containerID)
	return !exists && !isDropped(view, containerID)
}

// retire follows a container's departure: it commits the removal of a dropped container's files, and deletes the
// table once the container cannot come back.
func (t *table) retire(ctx context.Context) (err error) {
	defer func() { t.noteSync(ctx, err) }()
	return t.folder.upkeep.with(ctx, func() error {
		return t.folder.writer.with(ctx, func() error {
			return t.all.syncs.with(ctx, func() error { return t.retireLocked(ctx) })
		})
	})
}

func (t *table) retireLocked(ctx context.Context) error {
	view, err := t.all.currentView(ctx)
	if err != nil {
		return err
	}
	if _, exists := view.Container(t.id); exists {
		return nil
	}
	t.unload()
	recoverable := isDropped(view, t.id)
	term := t.all.term()
	if term > 0 {
		if done, err := t.vacate(ctx, view); err != nil || !done {
			return err
		}
	}
	t.edit(func() { t.retiredIn = &term })
	if !recoverable {
		t.all.remove(t)
	}
	return nil
}

// vacate takes the container's rows out of the table. It is not done while a query holds files that should go.
func (t *table) vacate(ctx context.Context, view View) (done bool, err error) {
	newest, err := t.folder.lake.Refresh(ctx)
	if err != nil {
		return false, err
	}
	r, err := t.folder.readRecord(newest, view.Epoch())
	if err != nil {
		return true, nil //nolint:nilerr // A table that is not this store's holds nothing of the container.
	}
	if r.term, err = t.fence(ctx, r); err != nil {
		return false, err
	}
	if r.holds(t.id) {
		commit := difference(newest, nil)
		commit.Operation = operationDrop
		r.Parked, r.Dropped = r.park(newest, view, 0), true
		if err := t.commit(ctx, newest, commit, r); err != nil {
			return false, err
		}
	}
	if t.folder.wantedIn(view, r) {
		return true, nil
	}
	if len(t.folder.filesInUse()) > 0 {
		return false, nil
	}
	return true, t.folder.lake.Destroy(ctx)
}

// wantedIn reports whether a container that exists, or can come back, has a claim on the folder.
func (d *folder) wantedIn(view View, r record) bool {
	return slices.ContainsFunc(allContainers(view), func(c Container) bool {
		return c.tableDir() == d.dir || r.Format != 0 && c.ID == r.Container
	})
}
