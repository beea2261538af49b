package analytical

import (
	"context"
	"errors"

	"github.com/freshetdb/freshet/internal/fault"
)

// folderProperty names the folder that a table was written in, so that a copy under another name is left alone.
const folderProperty = "freshet.folder"

// startSweep looks for strays once in each term in which this node leads.
func (ts *Tables) startSweep(ctx context.Context, r round) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if r.term == 0 || r.term == ts.sweptIn || !ts.sweep.ready(r.now) {
		return
	}
	ts.sweep.running = true
	ts.running.Go(func() {
		err := ts.findStrays(ctx) // the tables report a lake that is in trouble
		ts.mu.Lock()
		defer ts.mu.Unlock()
		ts.sweep.running = false
		if ts.sweep.finish(err, ts.config.Now()); err == nil {
			ts.sweptIn = r.term
		}
	})
}

// findStrays adds the tables of containers that the store forgot before their folders were deleted. They are then
// retired like any other.
func (ts *Tables) findStrays(ctx context.Context) error {
	dirs, err := ts.config.Lake.TableDirs(ctx)
	if err != nil {
		return err
	}
	view := ts.config.Source.View()
	claimed := map[string]bool{}
	for _, c := range allContainers(view) {
		claimed[c.tableDir()] = true
	}
	for _, dir := range dirs {
		if claimed[dir] {
			continue
		}
		d := newFolder(dir, ts.config.Lake.Table(dir), ts.scratch)
		newest, err := d.lake.Refresh(ctx)
		if errors.Is(err, fault.Unavailable) {
			return err
		} else if err != nil || newest.Properties[folderProperty] != dir {
			continue // not a table of this store
		}
		r, err := d.readRecord(newest, view.Epoch())
		ts.mu.Lock()
		if err == nil && isGone(ts.config.Source.View(), r.Container) && ts.tables[r.Container] == nil {
			ts.addTable(r.Container, dir, dir)
		}
		ts.mu.Unlock()
	}
	return nil
}
