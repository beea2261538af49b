package analytical

import (
	"context"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/changefeed"
)

// stepSize bounds the changes that are folded and shredded at once. A step still ends with a transaction.
type stepSize struct {
	changes, bytes int64
}

// extension says how to extend an image.
type extension struct {
	feed     *changefeed.Feed
	through  uint64
	settings Settings
	// draftBytes is the size of documents below which a file is written for speed, and not for the lake.
	draftBytes int64
	sealed     uint64 // segments at or below it stay as they are
	// only, in a backfill, holds the versions that become rows. The feed may then have gaps.
	only *roaring64.Bitmap
}

// batch is the fold of one step of the feed over some content. It holds no documents.
type batch struct {
	progress
	changes, bytes int64
	rows           *roaring64.Bitmap // versions that the batch wrote and did not supersede
	supersedes     *roaring64.Bitmap // versions from before the batch
}

// fold reads at most one step of changes.
func (t *table) fold(ctx context.Context, from content, x extension) (*batch, error) {
	b := &batch{progress: from.progress, rows: roaring64.New(), supersedes: roaring64.New()}
	b.state = from.state.Clone()
	b.position = x.through
	for change, err := range x.feed.Scan(from.position, x.through) {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			err = t.foldChange(ctx, b, change, from, x)
		}
		if err != nil {
			return nil, fmt.Errorf("read the feed of %s: %w", t.name, err)
		}
		b.changes++
		b.bytes += int64(len(change.Doc))
		if full := b.changes >= t.all.step.changes || b.bytes >= t.all.step.bytes; full && (change.TxnEnd || x.only != nil) {
			b.position = change.Seq
			break
		}
	}
	if b.state.Revision() == from.state.Revision() {
		b.state = from.state
	}
	return b, nil
}

func (t *table) foldChange(ctx context.Context, b *batch, change *changefeed.Change, from content, x extension) error {
	switch {
	case change.Archived:
		b.archives = true
	case change.Prev > from.position:
		b.rows.Remove(change.Prev)
	case change.Prev > 0:
		b.supersedes.Add(change.Prev)
	}
	switch {
	case change.Op.IsVersion() && (x.only == nil || x.only.Contains(change.Seq)):
		b.rows.Add(change.Seq)
		return b.state.Observe(change.Seq, change.ID, change.Doc)
	case change.Purged:
		b.state.Scrub(change.Doc)
	case change.Op == changefeed.OpDirective:
		reinfer, err := b.state.Apply(change.Seq, change.Doc)
		if err == nil && reinfer {
			err = t.reinfer(ctx, b, from, x.feed)
		}
		return err
	}
	return nil
}

// reinfer observes every row that is live at this place in the batch, in order of seq. Older rows come from the
// files, since archived ones are nowhere else.
func (t *table) reinfer(ctx context.Context, b *batch, from content, feed *changefeed.Feed) error {
	parts, err := without(ctx, from.parts, b.supersedes)
	if err != nil {
		return err
	}
	for _, rows := range []rowSource{t.folder.sortedBySeq(ctx, liveRows(ctx, parts)), feedRows(ctx, feed, b.rows)} {
		for row, err := range rows {
			if err != nil {
				return err
			}
			if err := b.state.Observe(row.Seq, row.ID, row.Doc); err != nil {
				return err
			}
		}
	}
	return nil
}

// feedRows yields the versions with the given seqs, except those that have been purged.
func feedRows(ctx context.Context, feed *changefeed.Feed, seqs *roaring64.Bitmap) rowSource {
	return func(yield func(shred.Row, error) bool) {
		if seqs.IsEmpty() {
			return
		}
		for change, err := range feed.Scan(seqs.Minimum()-1, seqs.Maximum()) {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(shred.Row{}, err)
				return
			}
			if change.Op.IsVersion() && seqs.Contains(change.Seq) && !yield(rowOf(change), nil) {
				return
			}
		}
	}
}
