package analytical

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/lake"
)

var errOvertaken = errors.New("a sync rewrote the files that were being compacted")

// compaction replaces some files of a base by others with the same rows.
type compaction struct {
	base            *image
	inputs, outputs []part
}

// compact rewrites one group of files, if any is worth it, and reports whether to look for another.
// Syncs go on meanwhile; only the commit takes their lock.
func (t *table) compact(ctx context.Context, settings Settings, scope plan.Scope) (more bool, err error) {
	job, err := t.planCompaction(ctx, settings, scope)
	if job == nil {
		return false, err
	}
	job.base.release()
	if err := t.all.upkeeps.acquire(ctx); err != nil {
		return false, err
	}
	defer t.all.upkeeps.release()
	if job, err = t.planCompaction(ctx, settings, scope); job == nil { // the wait may have been long
		return false, err
	}
	defer job.base.release()
	if _, err := t.fence(ctx, job.base.origin.record); err != nil {
		return false, err
	}
	if job.outputs, err = t.folder.rewrite(ctx, job.inputs, form{job.base.layout(), settings, shred.ForCompaction}); err != nil {
		return false, err
	}
	defer releaseParts(job.outputs)
	err = t.folder.writer.with(ctx, func() error { return t.commitCompaction(ctx, job) })
	if errors.Is(err, errOvertaken) {
		return true, nil
	}
	return err == nil, err
}

// planCompaction returns nil if there is nothing to do. Otherwise the caller must release the base.
func (t *table) planCompaction(ctx context.Context, settings Settings, scope plan.Scope) (*compaction, error) {
	job := &compaction{base: t.currentBase()}
	if job.base == nil || !job.base.origin.record.holds(t.id) {
		job.base.release()
		return nil, nil
	}
	files, err := job.base.describe(ctx, settings)
	if job.inputs = pick(job.base.parts, plan.Compaction(files, scope)); len(job.inputs) == 0 {
		job.base.release()
		return nil, err
	}
	return job, nil
}

// commitCompaction swaps the files in the newest version, carrying over the deletes that arrived meanwhile.
func (t *table) commitCompaction(ctx context.Context, job *compaction) error {
	now, err := t.refresh(ctx)
	if err != nil {
		return err
	}
	defer now.release()
	deleted := roaring64.New()
	others := slices.Clone(now.parts)
	for _, input := range job.inputs {
		current, present := now.partOf(input.file)
		others = slices.DeleteFunc(others, func(p part) bool { return p.file == input.file })
		if present && current.deletedRows() == input.deletedRows() {
			continue
		}
		// The rows of an input that has left the table are deleted, or in other files.
		died, err := input.liveSeqs(ctx)
		if err != nil {
			return err
		}
		if present {
			survivors, err := current.liveSeqs(ctx)
			if err != nil {
				return err
			}
			died.AndNot(survivors)
		}
		deleted.Or(died)
	}
	if len(others) == len(now.parts) || !now.origin.record.holds(t.id) ||
		len(now.layout().Stale(job.base.layout())) > 0 || !deleted.IsEmpty() && now.origin.newest.Mode == lake.ModeRewrite {
		return errOvertaken
	}
	outputs, err := without(ctx, job.outputs, deleted)
	if err != nil {
		return err
	}
	r, err := t.successor(ctx, now.content)
	if err != nil {
		return err
	}
	commit := difference(now.origin.newest, append(others, outputs...))
	commit.Operation, commit.Rearranges = operationOptimize, true
	return t.commitAndAdopt(ctx, now.origin.newest, commit, r)
}
