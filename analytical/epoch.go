package analytical

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// Rewind says that a table held changes which the store lacks.
type Rewind struct {
	Location string
	Version  int64 // the last that has them; other engines can read it until upkeep runs
}

// BeginEpoch moves every table of the former epoch into the store's, by one commit each, which also fences off the
// former epoch's writers. A table goes back to its newest version that the store's history includes; one that is
// no container's is emptied. Nothing may be applied to the store meanwhile. It can be repeated.
func (ts *Tables) BeginEpoch(ctx context.Context, former uint64) (rewinds []Rewind, err error) {
	dirs, err := ts.config.Lake.TableDirs(ctx)
	if err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		d := newFolder(dir, ts.config.Lake.Table(dir), ts.scratch)
		rewind, err := ts.moveTable(ctx, d, former)
		for conflicts := 0; errors.Is(err, lake.ErrConflict) && conflicts < conflictRetries; conflicts++ {
			rewind, err = ts.moveTable(ctx, d, former)
		}
		if err != nil {
			return nil, fmt.Errorf("move the table at %s into the new epoch: %w", d.lake.Location(), err)
		}
		if rewind != nil {
			rewinds = append(rewinds, *rewind)
		}
	}
	return rewinds, nil
}

func (ts *Tables) moveTable(ctx context.Context, d *folder, former uint64) (*Rewind, error) {
	view := ts.config.Source.View()
	newest, err := d.lake.Refresh(ctx)
	if errors.Is(err, lake.ErrForeign) && !d.wantedIn(view, record{}) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	old, err := d.parseRecord(newest)
	if err != nil || old.Epoch != former {
		return nil, err
	}
	next := record{Epoch: view.Epoch(), Since: newest.Version + 1, Dropped: true, Parked: map[uint64]parking{}}
	commit, ahead := difference(newest, nil), !old.Dropped
	for _, c := range allContainers(view) {
		if c.tableDir() != d.dir {
			continue
		}
		t := &table{all: ts, id: c.ID, name: c.String(), folder: d}
		version, r, err := t.newestWithin(ctx, c, former)
		if err != nil {
			return nil, err
		}
		ahead = ahead && (version == nil || r.Container != old.Container || r.position != old.position)
		if isDropped(view, c.ID) {
			if version != nil {
				next.Parked[c.ID] = parking{Version: version.Version, Time: version.Time, Archives: r.Archives, Epoch: r.Epoch}
			}
			continue
		}
		next.Container, next.Dropped = c.ID, false
		if version != nil {
			next.position, next.time, next.Archives = r.position, r.time, r.Archives
			commit = version.Replica()
			commit.Properties, commit.Remove = map[string]string{schemaProperty: version.Properties[schemaProperty]}, newest.Files
		} else if commit, next.Archives, err = t.salvage(ctx, c, newest, former); err != nil {
			return nil, err
		}
	}
	commit.Operation = operationRestore
	if err := next.stamp(&commit); err != nil {
		return nil, err
	}
	if _, err := d.lake.Commit(ctx, newest, commit); err != nil || !ahead {
		return nil, err
	}
	return &Rewind{d.lake.Location(), newest.Version}, nil
}

// versionsOf lists the versions that may hold the container in an epoch's history, newest first.
func (t *table) versionsOf(ctx context.Context, epoch uint64) ([]lake.CommitInfo, error) {
	history, err := t.folder.lake.History(ctx, 0)
	history = slices.DeleteFunc(history, func(c lake.CommitInfo) bool { return c.Info["epoch"] != strconv.FormatUint(epoch, 10) })
	if len(history) == 0 {
		return nil, err
	}
	first, err := t.folder.lake.At(ctx, history[len(history)-1].Version)
	if err != nil {
		return nil, err
	}
	r, err := t.folder.parseRecord(first)
	history = slices.DeleteFunc(history, func(c lake.CommitInfo) bool { return c.Info["container"] != strconv.FormatUint(t.id, 10) })
	if parked, ok := r.Parked[t.id]; ok {
		history = append(history, lake.CommitInfo{Version: parked.Version})
	}
	return history, err
}

// holding returns a version with its record, or nil unless it is in the log and holds the container.
func (t *table) holding(ctx context.Context, version int64) (*lake.Snapshot, record, error) {
	s, err := t.folder.lake.At(ctx, version)
	if errors.Is(err, fault.Gone) {
		return nil, record{}, nil
	} else if err != nil {
		return nil, record{}, err
	}
	r, err := t.folder.parseRecord(s)
	if err != nil || !r.holds(t.id) {
		return nil, r, err
	}
	return s, r, nil
}

// newestWithin returns the newest version whose changes are all the store's, or nil. A position does not prove
// that: the end of a node's log may never have been committed, and the lake then has other changes in its place.
func (t *table) newestWithin(ctx context.Context, c Container, epoch uint64) (*lake.Snapshot, record, error) {
	versions, err := t.versionsOf(ctx, epoch)
	if err != nil {
		return nil, record{}, err
	}
	for _, version := range versions {
		if positionOf(version) > c.Position {
			continue
		}
		s, r, err := t.holding(ctx, version.Version)
		if err != nil || s != nil && r.position <= c.Feed.Horizon() {
			return s, r, err
		}
		if s != nil && r.position <= c.Position {
			if change, err := c.Feed.Get(r.position); err != nil || change.Time == r.time {
				return s, r, err
			}
		}
	}
	return nil, record{}, nil
}

// salvage returns the commit for a table with no version that the store's history includes. It keeps the archived
// rows that the feed cannot give, at position 0, and leaves the rest to a backfill.
func (t *table) salvage(ctx context.Context, c Container, newest *lake.Snapshot, epoch uint64) (commit lake.Commit, archives bool, err error) {
	settings, err := t.settingsOf(c)
	if err != nil {
		return commit, false, err
	}
	kept := content{progress: progress{state: schema.NewState()}, origin: &origin{newest: newest}}
	oldest, err := t.openOldest(ctx, epoch)
	if err != nil {
		return commit, false, err
	}
	defer oldest.release()
	unwanted, err := liveSeqs(ctx, oldest.parts)
	if err != nil {
		return commit, false, err
	}
	lakeOnly, err := t.lakeOnly(c)
	if err != nil {
		return commit, false, err
	}
	unwanted.AndNot(lakeOnly)
	parts, err := without(ctx, oldest.parts, unwanted)
	if err != nil {
		return commit, false, err
	}
	for row, err := range t.folder.sortedBySeq(ctx, liveRows(ctx, parts)) {
		if err == nil {
			err = kept.state.Observe(row.Seq, row.ID, row.Doc)
		}
		if err != nil {
			return commit, false, err
		}
	}
	settings.ClusterBy = nil
	if parts, err = t.folder.rewrite(ctx, parts, form{layout: kept.layout(), settings: settings, purpose: shred.ForSync}); err != nil {
		return commit, false, err
	}
	defer releaseParts(parts)
	commit, err = contentCommit(kept, parts, settings)
	return commit, len(parts) > 0, err
}

// openOldest returns the image of the container's oldest version, or an empty one.
func (t *table) openOldest(ctx context.Context, epoch uint64) (*image, error) {
	versions, err := t.versionsOf(ctx, epoch)
	if err != nil {
		return nil, err
	}
	for _, version := range slices.Backward(versions) {
		if s, r, err := t.holding(ctx, version.Version); err != nil {
			return nil, err
		} else if s != nil {
			return t.openVersion(ctx, s, r.Epoch, origin{}, nil)
		}
	}
	return newImage(emptyContent())
}

// lakeOnly returns the archived rows that the feed no longer has.
func (t *table) lakeOnly(c Container) (*roaring64.Bitmap, error) {
	live, err := t.all.config.Source.PinLive(t.id)
	if err != nil {
		return nil, err
	}
	defer live.Release()
	gone := roaring64.New()
	for seq := range roaring64.Values(live.Archived) {
		if _, err := c.Feed.Get(seq); errors.Is(err, fault.Gone) {
			gone.Add(seq)
		} else if err != nil {
			return nil, err
		}
	}
	return gone, nil
}
