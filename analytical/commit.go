package analytical

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// The operations in a table's history.
const (
	operationWrite    = "WRITE"
	operationMerge    = "MERGE"
	operationOptimize = "OPTIMIZE"
	operationDrop     = "DELETE"
	operationRestore  = "RESTORE"
	operationPurge    = "PURGE"
)

var errNotLeader = fault.New(fault.Unavailable, "only the leader writes the lake, and this node is not the leader")

// fence returns the term in which to commit on a version. A node that a later leader has overtaken gets an error.
func (t *table) fence(ctx context.Context, r record) (uint64, error) {
	term, leads := t.all.config.Source.Leader()
	if leads && term < r.term {
		if err := t.all.config.Source.Barrier(ctx); err != nil {
			return 0, err
		}
		if term, leads = t.all.config.Source.Leader(); leads && term < r.term {
			return 0, refusal(t.folder, "is ahead of the store (written in term %d, and the store is in term %d)", r.term, term)
		}
	}
	if !leads {
		return 0, errNotLeader
	}
	return term, nil
}

// successor returns the record of the version that gives the table the content of an image.
func (t *table) successor(ctx context.Context, c content) (r record, err error) {
	newest, r := c.origin.newest, c.origin.record
	if r.term, err = t.fence(ctx, r); err != nil {
		return r, err
	}
	if !r.holds(t.id) {
		// Only a current view can tell that the table is no other container's.
		view, err := t.all.currentView(ctx)
		if err != nil {
			return r, err
		}
		if _, err := findContainer(view, t.id); err != nil {
			return r, err
		}
		if _, taken := view.Container(r.Container); taken && r.Format != 0 && r.Container != t.id {
			return r, refusal(t.folder, "belongs to another container")
		}
		r.Parked = r.park(newest, view, t.id)
		if r.Format == 0 || r.Container != t.id {
			r.Since = newest.Version + 1
		}
		r.Epoch, r.Container, r.Dropped = view.Epoch(), t.id, false
	}
	r.position, r.Archives = c.position, c.archives
	r.time, err = t.changeTime(c.position)
	return r, err
}

// changeTime returns the time of a change, or 0 if the feed no longer has it.
func (t *table) changeTime(seq uint64) (int64, error) {
	c, err := findContainer(t.all.config.Source.View(), t.id)
	if err != nil {
		return 0, err
	}
	change, err := c.Feed.Get(seq)
	if errors.Is(err, fault.Gone) {
		return 0, nil
	}
	return change.Time, err
}

func (p part) planned() plan.File {
	return plan.File{
		Rows: p.file.stats.Rows, Deleted: p.deletedRows(), Bytes: p.file.bytes, SortedRows: p.file.sortedRows, Local: p.file.stored == nil,
	}
}

// describe tells the planner about parts that are to be read under a content's layout.
func (c content) describe(ctx context.Context, settings Settings) ([]plan.File, error) {
	files := make([]plan.File, len(c.parts))
	for i, p := range c.parts {
		stale, err := p.file.staleColumns(ctx, c.layout())
		if err != nil {
			return nil, err
		}
		f := p.planned()
		f.Stale = len(stale) > 0
		f.OldLayout = p.file.fingerprint != c.layout().Fingerprint()
		f.Unarranged = p.file.arrangement != settings.arrangement()
		f.MustRewrite = p.file.draft || p.deleted != nil && !settings.DeletionVectors
		files[i] = f
	}
	return files, nil
}

// materialize puts a content's rows into the lake's folder: it rewrites the groups, and uploads the other local
// files. It returns the parts that result, which the caller must release.
func (t *table) materialize(ctx context.Context, c content, groups [][]int, settings Settings) (parts []part, err error) {
	defer func() {
		if err != nil {
			releaseParts(parts)
		}
	}()
	rewritten := make([]bool, len(c.parts))
	for _, group := range groups {
		outputs, err := t.folder.rewrite(ctx, pick(c.parts, group), form{c.layout(), settings, shred.ForSync})
		if err != nil {
			return parts, err
		}
		parts = append(parts, outputs...)
		for _, i := range group {
			rewritten[i] = true
		}
	}
	for i, p := range c.parts {
		switch {
		case rewritten[i]:
			continue
		case p.file.stored != nil:
			p.file.retain()
		default:
			if p, err = p.uploaded(ctx, settings); err != nil {
				return parts, err
			}
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func pick(parts []part, indexes []int) []part {
	picked := make([]part, len(indexes))
	for i, index := range indexes {
		picked[i] = parts[index]
	}
	return picked
}

// uploaded returns the part with its local file copied to the lake. The caller must release that copy.
func (p part) uploaded(ctx context.Context, settings Settings) (part, error) {
	file, err := p.file.upload(ctx, settings.statsOptions(p.file.layout.Load()))
	if err != nil {
		return part{}, err
	}
	return part{file: file, deleted: p.deleted, listed: file.stored}, nil
}

// difference returns the commit that leaves a version with exactly these parts.
func difference(from *lake.Snapshot, parts []part) lake.Commit {
	commit := lake.Commit{Operation: operationWrite, DeleteRows: map[string]*roaring.Bitmap{}}
	wanted := make(map[string]bool, len(parts))
	for _, p := range parts {
		wanted[p.listed.Path] = true
		if from.File(p.listed.Path) == nil {
			commit.Add = append(commit.Add, p.listed)
		}
		if p.deletedRows() > p.listed.DeletedRows() {
			commit.DeleteRows[p.listed.Path] = p.deleted
		}
	}
	commit.Remove = slices.DeleteFunc(slices.Clone(from.Files), func(f *lake.File) bool { return wanted[f.Path] })
	if len(commit.Remove)+len(commit.DeleteRows) > 0 {
		commit.Operation = operationMerge
	}
	return commit
}

// contentCommit returns the commit that gives the table a content's schema, and parts that hold its rows.
func contentCommit(c content, parts []part, settings Settings) (lake.Commit, error) {
	commit := difference(c.origin.newest, parts)
	state, err := c.state.MarshalJSON()
	commit.Properties = map[string]string{schemaProperty: string(state), lake.ChangeDataProperty: ""}
	if settings.ChangeDataFeed {
		commit.Properties[lake.ChangeDataProperty] = "true"
	}
	commit.Schema = new(publishedSchema(c.layout(), settings))
	commit.Mode = settings.mode()
	return commit, err
}

// commit makes the version after newest. The writer lock must be held.
func (t *table) commit(ctx context.Context, newest *lake.Snapshot, commit lake.Commit, r record) error {
	// Preparing may have taken long.
	if t.all.term() != r.term {
		return errNotLeader
	}
	if err := r.stamp(&commit); err != nil {
		return err
	}
	commit.Properties[folderProperty] = t.folder.dir
	t.edit(func() { t.writtenAt, t.retiredIn = t.all.config.Now(), nil })
	_, err := t.folder.lake.Commit(ctx, newest, commit)
	return err
}
