package analytical

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// Erase removes every trace of purged documents: all rows that are no longer live and whose id has one of these
// SHA-256 hashes, from every version of the lake and from all local files. Time travel then begins at the version
// that Erase commits.
//
// Call it once the store has deleted the documents and erased them from the feed: on the leader, and after that on
// every other node, where it clears the local files. It waits for the queries that began before it. It goes by id
// because files can hold old versions whose seqs the feed has forgotten. Repeating it is harmless.
func (ts *Tables) Erase(ctx context.Context, containerID uint64, idHashes [][]byte) error {
	view, err := ts.currentView(ctx)
	if err != nil {
		return err
	}
	c, err := findContainer(view, containerID)
	if err != nil {
		return err
	}
	t := ts.table(c)
	settings, err := t.settingsOf(c)
	if err == nil && settings.Sync {
		err = t.flush(ctx, c.Position)
	}
	if err == nil {
		e := erasure{table: t, view: view, settings: settings, idHashes: idHashes}
		err = t.folder.upkeep.with(ctx, func() error { return e.run(ctx) })
	}
	if err != nil {
		return fmt.Errorf("erase from the table of %s: %w", c, err)
	}
	return nil
}

type erasure struct {
	*table
	view     View
	settings Settings
	idHashes [][]byte
}

func (e erasure) run(ctx context.Context) error {
	_, leads := e.all.config.Source.Leader()
	if leads {
		doomed, err := e.findRows(ctx)
		if err != nil {
			return err
		}
		if err := e.folder.writer.with(ctx, func() error { return e.rewriteWithout(ctx, doomed) }); err != nil {
			return err
		}
	}
	err := e.folder.writer.with(ctx, func() error {
		e.unload()
		base, err := e.open(ctx)
		base.release()
		return err
	})
	if err != nil {
		return err
	}
	if err := e.all.awaitOpenPoints(ctx); err != nil {
		return err
	}
	return e.folder.writer.with(ctx, func() error {
		newest := e.folder.lake.Latest()
		if !leads {
			return e.folder.lake.Forget(newest.Files)
		}
		r, err := e.folder.readRecord(newest, e.view.Epoch())
		if err == nil && r.holds(e.id) {
			err = e.folder.lake.CleanLog(ctx, math.MaxInt64)
		}
		if err == nil {
			// What is still in use belongs to later queries, which never saw the documents.
			_, err = e.folder.lake.Vacuum(ctx, lake.VacuumOptions{InUse: e.folder.filesInUse()})
		}
		return err
	})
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

// findRows returns the seqs of the rows to erase. Syncs go on meanwhile, and never copy a deleted row.
func (e erasure) findRows(ctx context.Context) (*roaring64.Bitmap, error) {
	img, err := e.open(ctx)
	if err != nil {
		return nil, err
	}
	defer img.release()
	// A table whose sync is off has not heard of the deletes, so the store must say what is live.
	superseded := func(uint64) bool { return false }
	if !e.settings.Sync {
		live, err := e.all.config.Source.PinLive(e.id)
		if err != nil {
			return nil, err
		}
		defer live.Release()
		superseded = func(seq uint64) bool { return !live.Seqs.Contains(seq) && !live.Archived.Contains(seq) }
	}
	purged := map[string]bool{}
	for _, hash := range e.idHashes {
		purged[string(hash)] = true
	}
	doomed := roaring64.New()
	for _, p := range img.parts {
		if p.deleted == nil && e.settings.Sync {
			continue
		}
		err := p.eachRow(ctx, func(row shred.Row, deleted bool) bool {
			if deleted || superseded(row.Seq) {
				if hash := sha256.Sum256(row.ID); purged[string(hash[:])] {
					doomed.Add(row.Seq)
				}
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return doomed, nil
}

// rewriteWithout commits a version in which neither a file nor the schema's notes hold the documents.
func (e erasure) rewriteWithout(ctx context.Context, doomed *roaring64.Bitmap) error {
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
	for id, parked := range r.Parked {
		if parked.Archives && !isGone(e.view, id) {
			return fault.New(fault.Conflict, "erasure ends the table's history, which holds the archived rows of a dropped "+
				"container of the same name: purge again once that container's time to be brought back has passed")
		}
	}
	r.Parked, r.Since = nil, c.origin.newest.Version+1
	c.state = c.state.Clone()
	for _, hash := range e.idHashes {
		c.state.Scrub(hash)
	}
	if c.parts, err = without(ctx, c.parts, doomed); err != nil {
		return err
	}
	files, err := c.describe(ctx, e.settings)
	if err != nil {
		return err
	}
	for i, p := range c.parts {
		rows, err := p.file.rowsOf(ctx, doomed)
		if err != nil {
			return err
		}
		files[i].MustRewrite = files[i].MustRewrite || !rows.IsEmpty()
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

// awaitOpenPoints returns once the points that are open now have been closed.
func (ts *Tables) awaitOpenPoints(ctx context.Context) error {
	ts.mu.Lock()
	open := slices.Collect(maps.Keys(ts.points))
	ts.mu.Unlock()
	for _, p := range open {
		select {
		case <-p.closed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
