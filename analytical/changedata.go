package analytical

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// The values of _change_type.
const (
	changeInsert    = "insert"
	changePreimage  = "update_preimage"
	changePostimage = "update_postimage"
	changeDelete    = "delete"
)

// publishedSchema returns a table's Delta schema. With a change data feed it lacks the columns that have no type yet,
// which no file has: a stream survives a new column, and not a string column that turns into numbers.
func publishedSchema(layout *schema.Layout, settings Settings) lake.Type {
	published := layout.DeltaSchema()
	if settings.ChangeDataFeed {
		published.Fields = slices.DeleteFunc(published.Fields, func(f lake.Field) bool { return layout.Field(f.Name).Type.Kind == schema.Null })
	}
	return published
}

// addChangeData gives a sync's commit, which leads from base to next, the rows of Delta's change data feed.
// Readers of a commit that has none take the rows that it adds and removes for its changes.
func (t *table) addChangeData(ctx context.Context, commit *lake.Commit, base, next content) error {
	newest := base.origin.newest
	if swapsContainers := !base.origin.record.holds(t.id) && (base.position > 0 || len(newest.Files) > 0); swapsContainers {
		return nil
	}
	gained := next.rows() - next.deletedRows() - (base.rows() - base.deletedRows())
	if commit.Operation == operationWrite && gained == int64(next.position-base.position) {
		return nil // nothing but creates, which need not be written twice
	}
	file, err := t.folder.scratch.create(".parquet")
	if err != nil {
		return err
	}
	defer t.folder.scratch.discard(file)
	options := shred.Options{Purpose: shred.ForChanges, RowGroupBytes: t.folder.scratch.rowGroupBytes}
	changes := changeWriter{shred.NewWriter(file, next.layout().WithChangeType(), options)}
	if base.origin.feed == nil {
		err = changes.addDifference(ctx, base, next)
	} else {
		err = changes.addFeed(ctx, base, next.position)
	}
	if err = errors.Join(err, changes.Close()); err != nil {
		return err
	}
	if changes.Rows() == 0 {
		commit.Rearranges = true
		return nil
	}
	commit.Changes, err = t.folder.lake.UploadChanges(ctx, file.Name())
	return err
}

type changeWriter struct{ *shred.Writer }

// addFeed writes every change after base, also of versions that no version of the table holds.
func (w changeWriter) addFeed(ctx context.Context, base content, through uint64) error {
	feed := base.origin.feed
	// Archived rows are in the table alone.
	onlyInTable := map[string]*roaring64.Bitmap{changePreimage: roaring64.New(), changeDelete: roaring64.New()}
	for change, err := range feed.Scan(base.position, through) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		leaves, enters := changeDelete, changeInsert
		if change.Op.IsVersion() && change.Prev > 0 {
			leaves, enters = changePreimage, changePostimage
		}
		if change.Prev > 0 && !change.Archived {
			previous, err := feed.Get(change.Prev)
			if err != nil && !errors.Is(err, fault.Gone) {
				return err
			}
			if !previous.Op.IsVersion() {
				onlyInTable[leaves].Add(change.Prev)
			} else if err := w.add(rowOf(&previous), leaves); err != nil {
				return err
			}
		}
		if change.Op.IsVersion() {
			if err := w.add(rowOf(change), enters); err != nil {
				return err
			}
		}
	}
	return errors.Join(
		w.addStored(ctx, base.parts, onlyInTable[changePreimage], changePreimage),
		w.addStored(ctx, base.parts, onlyInTable[changeDelete], changeDelete))
}

// addDifference serves a backfill. The feed no longer says which row replaced which, so an update is a delete and an insert.
func (w changeWriter) addDifference(ctx context.Context, base, next content) error {
	before, beforeErr := liveSeqs(ctx, base.parts)
	after, afterErr := liveSeqs(ctx, next.parts)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	return errors.Join(
		w.addStored(ctx, base.parts, roaring64.AndNot(before, after), changeDelete),
		w.addStored(ctx, next.parts, roaring64.AndNot(after, before), changeInsert))
}

// addStored writes the live rows of the parts that have the given seqs.
func (w changeWriter) addStored(ctx context.Context, parts []part, seqs *roaring64.Bitmap, changeType string) error {
	for _, p := range parts {
		rows, err := p.file.rowsOf(ctx, seqs)
		if err != nil {
			return err
		}
		if rows.IsEmpty() {
			continue
		}
		for row, err := range liveRows(ctx, []part{p}) {
			if err == nil && seqs.Contains(row.Seq) {
				err = w.add(row, changeType)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (w changeWriter) add(row shred.Row, changeType string) error {
	row.ChangeType = changeType
	return w.Write(row)
}

func rowOf(version *changefeed.Change) shred.Row {
	return shred.Row{Seq: version.Seq, Time: version.Time, ID: version.ID, Doc: version.Doc}
}
