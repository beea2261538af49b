package analytical

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// backfill brings a base that the feed no longer reaches back to up to the present: it keeps the rows that are still
// live or archived, and adds the live versions that it lacks.
func (t *table) backfill(ctx context.Context, base *image, c Container, settings Settings) (*image, error) {
	_, release := c.Feed.Hold()
	defer release()
	live, err := t.all.config.Source.PinLive(t.id)
	if err != nil {
		return nil, err
	}
	defer live.Release()
	wanted := roaring64.Or(live.Seqs, live.Archived)
	present, err := liveSeqs(ctx, base.parts)
	if err != nil {
		return nil, err
	}
	kept := base.content
	kept.archives = kept.archives || !live.Archived.IsEmpty()
	if kept.parts, err = without(ctx, base.parts, roaring64.AndNot(present, wanted)); err != nil {
		return nil, err
	}
	img, err := newImage(kept)
	if err != nil {
		return nil, err
	}
	img, err = t.extendThrough(ctx, img, extension{feed: c.Feed, through: live.Position, settings: settings, only: wanted})
	if err != nil {
		return nil, err
	}
	if present, err = liveSeqs(ctx, img.parts); err != nil {
		img.release()
		return nil, err
	}
	if wanted.AndNot(present); !wanted.IsEmpty() {
		t.all.config.Logger.Warn("archived rows are in neither the lake nor the feed, so the table is built without them",
			"container", t.name, "rows", wanted.GetCardinality())
	}
	return img, nil
}
