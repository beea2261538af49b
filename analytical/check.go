package analytical

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/fault"
)

// ErrAhead says that a table has changes which the store lacks. Only on a node that is alone is that damage.
var ErrAhead = errors.New("the lake has changes that this node lacks")

// Check verifies the checksums of a container's table, and that the table and the rest of the feed together give
// each live and archived row once, as the feed has it. Nothing may be applied to the store meanwhile.
// The error is ErrAhead only if nothing else is wrong.
func (ts *Tables) Check(ctx context.Context, c Container) error {
	view, t := ts.config.Source.View(), ts.table(c)
	if err := t.folder.lake.Check(ctx); err != nil || isDropped(view, c.ID) {
		return err
	}
	newest, err := t.folder.lake.Refresh(ctx)
	if err != nil {
		return err
	}
	latest, err := t.folder.readRecord(newest, view.Epoch())
	if err != nil {
		return err
	}
	version, r, err := t.newestWithin(ctx, c, view.Epoch())
	if err != nil {
		return err
	}
	var ahead error
	if latest.holds(c.ID) && (version == nil || r.position != latest.position) {
		if ahead = ErrAhead; version == nil {
			return fmt.Errorf("%w, and no version that it could be compared with", ErrAhead)
		}
	}
	img, err := t.openVersion(ctx, version, r.Epoch, origin{}, nil)
	if err != nil {
		return err
	}
	defer img.release()
	rows, err := checkRows(ctx, c, img)
	if err == nil {
		err = t.checkSeqs(c, img.position, rows)
	}
	if err != nil {
		return err
	}
	return ahead
}

// checkRows compares the rows with their changes, where the feed still has those, and returns their seqs.
func checkRows(ctx context.Context, c Container, img *image) (*roaring64.Bitmap, error) {
	seqs := roaring64.New()
	for _, p := range img.parts {
		for row, err := range liveRows(ctx, []part{p}) {
			if err == nil && !seqs.CheckedAdd(row.Seq) {
				err = fmt.Errorf("change %d is in the table twice", row.Seq)
			}
			if err == nil {
				err = checkRow(c, row)
			}
			if err != nil {
				return nil, fmt.Errorf("%s/%s: %w", p.file.folder.lake.Location(), p.listed.Path, err)
			}
		}
	}
	return seqs, nil
}

func checkRow(c Container, row shred.Row) error {
	change, err := c.Feed.Get(row.Seq)
	if errors.Is(err, fault.Gone) {
		return nil
	}
	if err == nil && change.Op.IsVersion() && (!bytes.Equal(change.Doc, row.Doc) || !bytes.Equal(change.ID, row.ID)) {
		return fmt.Errorf("the row of change %d (%q) is not the document in the feed", row.Seq, row.ID)
	}
	return err
}

// checkSeqs compares the index with the table's rows, brought up to date as a sync would.
func (t *table) checkSeqs(c Container, position uint64, rows *roaring64.Bitmap) error {
	live, err := t.all.config.Source.PinLive(t.id)
	if err != nil {
		return err
	}
	defer live.Release()
	wanted := roaring64.Or(live.Seqs, live.Archived)
	for change, err := range c.Feed.Scan(position, live.Position) {
		if err != nil {
			return err
		}
		if !change.Archived {
			rows.Remove(change.Prev)
		}
		if change.Op.IsVersion() {
			rows.Add(change.Seq)
		}
	}
	if position < c.Feed.Horizon() { // a backfill is due, which drops what the index does not name
		rows.And(wanted)
	}
	if missing := roaring64.AndNot(wanted, rows); !missing.IsEmpty() {
		return fmt.Errorf("the table at %s lacks %d rows that the index names, the first from change %d",
			t.folder.lake.Location(), missing.GetCardinality(), missing.Minimum())
	}
	if rows.AndNot(wanted); !rows.IsEmpty() {
		return fmt.Errorf("the table at %s has %d rows that the index does not name, the first from change %d",
			t.folder.lake.Location(), rows.GetCardinality(), rows.Minimum())
	}
	return nil
}
