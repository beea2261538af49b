package analytical

import (
	"context"
	"errors"
	"fmt"

	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// Erase removes every trace of purged documents: all rows that are no longer live and whose id has one of these
// SHA-256 hashes, from every version of the lake and from all local files, and the columns that no other row has.
// Time travel then begins at the version that Erase commits.
//
// Call it once the store has deleted the documents and erased them from the feed: on the leader, and after that on
// every other node, where it clears the local files. It waits for the queries that began before it. It goes by id
// because files can hold old versions whose seqs the feed has forgotten. Repeating it is harmless.
func (ts *Tables) Erase(ctx context.Context, containerID uint64, idHashes [][]byte) error {
	view, err := ts.currentView(ctx)
	if err != nil {
		return err
	}
	e := erasure{view: view, idHashes: idHashes}
	if c, exists := view.Container(containerID); exists {
		e.table = ts.table(c)
		err = e.eraseLive(ctx, c)
	} else {
		ts.departed(view) // so that every dropped container has its table
		ts.mu.Lock()
		e.table = ts.tables[containerID]
		ts.mu.Unlock()
		if e.table == nil {
			return nil
		}
		err = e.eraseDeparted(ctx)
	}
	if err != nil {
		return fmt.Errorf("erase from the table of %s: %w", e.name, err)
	}
	return nil
}

type erasure struct {
	*table
	view     View
	settings Settings
	idHashes [][]byte
}

func (e erasure) leads() bool { return e.all.term() > 0 }

func (e erasure) eraseLive(ctx context.Context, c Container) (err error) {
	if e.settings, err = e.settingsOf(c); err == nil && e.settings.Sync {
		err = e.flush(ctx, c.Position)
	}
	if err != nil {
		return err
	}
	return e.folder.upkeep.with(ctx, func() error {
		commit := func() error { return nil }
		if e.leads() {
			found, err := e.search(ctx)
			if err != nil {
				return err
			}
			commit = func() error { return e.rewriteWithout(ctx, found) }
		}
		err := e.folder.writer.with(ctx, func() error {
			if err := commit(); err != nil {
				return err
			}
			e.unload()
			base, err := e.open(ctx)
			base.release()
			return err
		})
		if err != nil {
			return err
		}
		return e.deleteHistory(ctx)
	})
}

// eraseDeparted serves a container that was dropped before its purge was done. All its rows leave the lake; if it is
// brought back, its table is built again from the feed.
func (e erasure) eraseDeparted(ctx context.Context) error {
	if err := e.retire(ctx); err != nil {
		return err
	}
	return e.folder.upkeep.with(ctx, func() error {
		err := e.folder.writer.with(ctx, func() error {
			newest, err := e.folder.lake.Refresh(ctx)
			if err != nil || !newest.Exists() || !e.leads() {
				return err
			}
			return e.unpark(ctx, newest)
		})
		if err != nil {
			return err
		}
		return e.deleteHistory(ctx)
	})
}

func (e erasure) unpark(ctx context.Context, newest *lake.Snapshot) error {
	r, err := e.folder.readRecord(newest, e.view.Epoch())
	if err != nil {
		return err
	}
	if r.holds(e.id) {
		return fault.New(fault.Unavailable, "the container was brought back meanwhile: try again")
	}
	if r.term, err = e.fence(ctx, r); err != nil {
		return err
	}
	if err := r.beginHistory(newest, e.view); err != nil {
		return err
	}
	commit := lake.Commit{Operation: operationPurge, Rearranges: true}
	if r.Dropped {
		empty := schema.NewState() // the old one names documents and their properties
		commit.Schema = new(empty.Layout().DeltaSchema())
		state, err := empty.MarshalJSON()
		if err != nil {
			return err
		}
		commit.Properties = map[string]string{schemaProperty: string(state)}
	}
	return e.commit(ctx, newest, commit, r)
}

// beginHistory makes the version after newest the first, unless that would destroy archived rows.
func (r *record) beginHistory(newest *lake.Snapshot, view View) error {
	for id, parked := range r.Parked {
		if parked.Archives && !isGone(view, id) {
			return fault.New(fault.Conflict, "erasure ends the table's history, which holds the archived rows of a dropped "+
				"container: the purge can finish once that container is brought back, or its time for that has passed")
		}
	}
	r.Parked, r.Since = nil, newest.Version+1
	return nil
}

// deleteHistory removes the versions before the erasure's commit, and all files and cached copies that only they held.
func (e erasure) deleteHistory(ctx context.Context) error {
	if err := e.all.awaitOpenPoints(ctx); err != nil {
		return err
	}
	return e.folder.writer.with(ctx, func() error {
		newest := e.folder.lake.Latest()
		if !e.leads() {
			return e.folder.lake.Forget(newest.Files)
		}
		r, err := e.folder.readRecord(newest, e.view.Epoch())
		if err == nil && r.Since > 0 {
			err = e.cleanLogBefore(ctx, r)
		}
		if err == nil {
			// What is still in use belongs to later queries, which never saw the documents.
			_, err = e.folder.lake.Vacuum(ctx, lake.VacuumOptions{InUse: e.folder.filesInUse()})
		}
		return err
	})
}

// cleanLogBefore removes the versions that neither time travel nor a dropped container can reach.
func (e erasure) cleanLogBefore(ctx context.Context, r record) error {
	version := r.Since
	for _, parked := range r.Parked {
		version = min(version, parked.Version)
	}
	first, err := e.folder.lake.At(ctx, version)
	if errors.Is(err, fault.Gone) {
		return nil
	} else if err != nil {
		return err
	}
	return e.folder.lake.CleanLog(ctx, first.Time)
}

// open returns the container as the lake holds it. While the sync is off that is nobody's base.
func (e erasure) open(ctx context.Context) (*image, error) {
	if e.settings.Sync {
		return e.refresh(ctx)
	}
	newest, err := e.folder.lake.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	return e.openNewest(ctx, newest, e.view.Epoch(), nil, nil)
}

// rewriteWithout commits a version in which neither a file nor the schema holds a trace of the documents.
func (e erasure) rewriteWithout(ctx context.Context, found *findings) error {
	img, err := e.open(ctx)
	if err != nil || img.position == 0 {
		img.release()
		return err
	}
	defer img.release()
	c := img.content
	r, err := e.successor(ctx, c)
	if err != nil {
		return err
	}
	if err := r.beginHistory(c.origin.newest, e.view); err != nil {
		return err
	}
	c.state = c.state.Clone()
	for _, hash := range e.idHashes {
		c.state.Scrub(hash)
	}
	if c.parts, err = without(ctx, c.parts, found.rows); err != nil {
		return err
	}
	if err := found.countLater(ctx, c.parts); err != nil {
		return err
	}
	c.state.ForgetMissing(found.census)
	files, err := c.describe(ctx, e.settings)
	if err != nil {
		return err
	}
	for i, p := range c.parts {
		rows, err := p.file.rowsOf(ctx, found.rows)
		if err != nil {
			return err
		}
		written, err := p.file.layoutOf(ctx, c.layout())
		if err != nil {
			return err
		}
		files[i].MustRewrite = files[i].MustRewrite || !rows.IsEmpty() || c.layout().Lacks(written)
	}
	parts, err := e.materialize(ctx, c, plan.Commit(files), e.settings)
	if err != nil {
		return err
	}
	defer releaseParts(parts)
	commit, err := contentCommit(c, parts, e.settings)
	if err != nil {
		return err
	}
	commit.Operation, commit.Rearranges = operationPurge, e.settings.Sync
	return e.commit(ctx, c.origin.newest, commit, r)
}
