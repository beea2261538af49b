package lake

import (
	"context"
	"slices"
)

// destroyedName marks a log that is being removed. From then on the table does not exist.
const destroyedName = "_freshet_destroyed"

// Destroy removes the table, with its history and cached copies; a new one can then begin in its folder.
// It returns ErrConflict if the table has moved past Latest. After another error, call it again.
func (t *Table) Destroy(ctx context.Context) error {
	seen := t.Latest()
	err := t.maintain(ctx, func(latest *Snapshot) error {
		if seen == nil {
			seen = latest
		}
		// The commit fences off a writer that has been replaced.
		if _, err := t.Commit(ctx, seen, Commit{Operation: "DELETE", Remove: seen.Files}); err != nil {
			return err
		}
		name := t.logName(destroyedName)
		return storageError("write", name, t.lake.store.Put(ctx, name, nil))
	})
	if err != nil {
		return err
	}
	if err := t.head.Acquire(ctx, 1); err != nil {
		return err
	}
	err = t.finishDestroying(ctx)
	t.head.Release(1)
	if err != nil {
		return err
	}
	return t.TruncateHistory(ctx)
}

// finishDestroying removes a log that is marked as destroyed, the mark last. Its files are then orphans.
func (t *Table) finishDestroying(ctx context.Context) error {
	mark := t.logName(destroyedName)
	if marked, err := t.lake.store.Exists(ctx, mark); !marked {
		return storageError("find", mark, err)
	}
	t.latest.Store(emptySnapshot())
	t.checkpointed.Store(0)
	t.listing.Store(nil)
	var names []string
	for object, err := range t.lake.store.List(ctx, t.name(logDir)) {
		if err != nil {
			return storageError("list", t.name(logDir), err)
		}
		if object.Name != destroyedName {
			names = append(names, t.logName(object.Name))
		}
	}
	slices.Sort(names)
	return storageError("remove", t.name(logDir), t.lake.store.Delete(ctx, append(names, mark)...))
}
