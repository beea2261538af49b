package lake

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"
)

// filePlan is what a commit does to files, by path. A file whose vector changes is both removed and added.
type filePlan struct {
	removed, added map[string]*File
	vectors        vectorWriter
}

func (t *Table) planFiles(ctx context.Context, base *Snapshot, c Commit) (*filePlan, error) {
	plan := &filePlan{removed: map[string]*File{}, added: map[string]*File{}, vectors: vectorWriter{id: uuid.New()}}
	for _, f := range c.Remove {
		current := base.File(f.Path)
		if current == nil {
			return nil, fmt.Errorf("cannot remove %s: it is not in version %d", f.Path, base.Version)
		}
		plan.removed[f.Path] = current
	}
	for _, f := range c.Add {
		if err := t.planAdd(ctx, plan, base, f); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.DeleteRows)) {
		if rows := c.DeleteRows[path]; rows != nil && !rows.IsEmpty() {
			if err := t.planDelete(ctx, plan, base, path, rows); err != nil {
				return nil, err
			}
		}
	}
	for path, f := range plan.added {
		// The actions of a commit have no order, so one file may not be both removed and added as it is.
		if old := plan.removed[path]; old != nil && old.Vector.descriptor().id() == f.Vector.descriptor().id() {
			delete(plan.removed, path)
			delete(plan.added, path)
		}
	}
	return plan, nil
}

func (t *Table) planAdd(ctx context.Context, plan *filePlan, base *Snapshot, f *File) error {
	if plan.added[f.Path] != nil || base.File(f.Path) != nil && plan.removed[f.Path] == nil {
		return fmt.Errorf("cannot add %s twice", f.Path)
	}
	plan.added[f.Path] = f
	// Vacuum may have taken an upload that waited long. It cannot from here on, since it needs the head lock.
	for _, file := range f.storedFiles() {
		if err := t.require(ctx, t.name(file)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) planDelete(ctx context.Context, plan *filePlan, base *Snapshot, path string, rows *roaring.Bitmap) error {
	f := plan.added[path]
	if f == nil {
		if f = base.File(path); f == nil || plan.removed[path] != nil {
			return fmt.Errorf("cannot delete rows of %s: it is not in the table", path)
		}
	}
	if int64(rows.Maximum()) >= f.Rows() {
		return fmt.Errorf("cannot delete row %d of %s: it has %d", rows.Maximum(), path, f.Rows())
	}
	earlier, err := t.Deleted(ctx, f)
	if err != nil {
		return err
	}
	rows = rows.Clone()
	if earlier != nil {
		rows.Or(earlier)
	}
	count := int64(rows.GetCardinality())
	if count == f.DeletedRows() {
		return nil
	}
	if plan.added[path] == nil {
		plan.removed[path] = f
	}
	if count == f.Rows() {
		delete(plan.added, path)
		return nil
	}
	masked := *f
	masked.Stats = f.Stats.widened()
	masked.Vector, err = plan.vectors.add(rows)
	plan.added[path] = &masked
	return err
}

func (p *filePlan) actions(c Commit, now int64) []action {
	var actions []action
	for _, path := range slices.Sorted(maps.Keys(p.removed)) {
		f := p.removed[path]
		actions = append(actions, action{Remove: &removeAction{
			Path: path, Deleted: now / 1000, DataChange: !c.Rearranges, Extended: true,
			PartitionValues: map[string]string{}, Size: f.Size, Vector: f.Vector.descriptor(),
		}})
	}
	for _, path := range slices.Sorted(maps.Keys(p.added)) {
		add := p.added[path].addAction()
		add.DataChange = !c.Rearranges
		actions = append(actions, action{Add: add})
	}
	return actions
}

// storedFiles names what must be in the table's folder for f to be read.
func (f *File) storedFiles() []string {
	if f.Vector == nil || f.Vector.file == "" {
		return []string{f.Path}
	}
	return []string{f.Path, f.Vector.file}
}
