package analytical

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/lake"
)

// part is a file without some of its rows.
type part struct {
	file    *dataFile
	deleted *roaring.Bitmap // nil if none
	listed  *lake.File      // as the version that the part came from lists it; nil for a local file
}

func (p part) deletedRows() int64 {
	if p.deleted == nil {
		return 0
	}
	return int64(p.deleted.GetCardinality())
}

func (p part) liveSeqs(ctx context.Context) (*roaring64.Bitmap, error) {
	index, err := p.file.rowIndex(ctx)
	if err != nil {
		return nil, err
	}
	return index.Live(p.deleted), nil
}

func liveSeqs(ctx context.Context, parts []part) (*roaring64.Bitmap, error) {
	all := roaring64.New()
	for _, p := range parts {
		live, err := p.liveSeqs(ctx)
		if err != nil {
			return nil, err
		}
		all.Or(live)
	}
	return all, nil
}

// without returns new parts that lack the rows of the given seqs. A part with no row left is left out.
func without(ctx context.Context, parts []part, seqs *roaring64.Bitmap) ([]part, error) {
	remaining := make([]part, 0, len(parts)+1)
	for _, p := range parts {
		rows, err := p.file.rowsOf(ctx, seqs)
		if err != nil {
			return nil, err
		}
		if !rows.IsEmpty() {
			if p.deleted != nil {
				rows.Or(p.deleted)
			}
			p.deleted = rows
		}
		if p.deletedRows() < p.file.stats.Rows {
			remaining = append(remaining, p)
		}
	}
	return remaining, nil
}

func releaseParts(parts []part) {
	for _, p := range parts {
		p.file.release()
	}
}

// progress is what the fold over a feed has found up to a position, apart from the rows.
type progress struct {
	position uint64
	state    *schema.State // only read
	archives bool          // some row may exist nowhere but in the lake
}

// origin is the lake version that an image started from.
type origin struct {
	newest   *lake.Snapshot // the folder's newest version at the time; nil if the lake was not read
	record   record         // of newest
	position uint64         // that the container had reached in the lake
	// feed is pinned at position for as long as an image needs it. It is nil if the image cannot be extended.
	feed *changefeed.Feed
}

// content is a table at one position.
type content struct {
	progress
	origin *origin
	parts  []part
	tail   []*segment // lead from the origin's position to this one
}

// image is content that never changes and holds its files. Every function that returns one gives the caller a
// reference to release.
type image struct {
	content
	references atomic.Int32
	unpin      func()
}

func emptyContent() content {
	return content{progress: progress{state: schema.NewState()}, origin: &origin{}}
}

func newImage(c content) (*image, error) {
	img := &image{content: c, unpin: func() {}}
	if c.origin.feed != nil {
		var err error
		if img.unpin, err = c.origin.feed.Pin(c.origin.position); err != nil {
			return nil, err
		}
	}
	img.references.Store(1)
	img.eachFile((*dataFile).retain)
	return img, nil
}

func (c content) eachFile(visit func(*dataFile)) {
	for _, p := range c.parts {
		visit(p.file)
	}
	for _, s := range c.tail {
		if s.file != nil {
			visit(s.file)
		}
	}
}

// retain and release accept nil, so that absent images need no care.
func (img *image) retain() *image {
	if img != nil {
		img.references.Add(1)
	}
	return img
}

func (img *image) release() {
	if img != nil && img.references.Add(-1) == 0 {
		img.eachFile((*dataFile).release)
		img.unpin()
	}
}

func (c content) layout() *schema.Layout { return c.state.Layout() }

func (c content) rows() (rows int64) {
	for _, p := range c.parts {
		rows += p.file.stats.Rows
	}
	return rows
}

func (c content) deletedRows() (rows int64) {
	for _, p := range c.parts {
		rows += p.deletedRows()
	}
	return rows
}

func (c content) partOf(f *dataFile) (part, bool) {
	i := slices.IndexFunc(c.parts, func(p part) bool { return p.file == f })
	if i < 0 {
		return part{}, false
	}
	return c.parts[i], true
}
