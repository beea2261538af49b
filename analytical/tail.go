package analytical

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/analytical/shred"
)

// segment is a run of changes that the lake lacks. It applies to any content at position after, whatever its files.
type segment struct {
	after      uint64
	progress             // at its end
	bytes      int64     // of its documents
	file       *dataFile // nil if it leaves no row
	supersedes *roaring64.Bitmap
}

func (s *segment) size() plan.Segment {
	return plan.Segment{Changes: int64(s.position - s.after), Bytes: s.bytes}
}

// nextSegment finds the segment that follows the image in the tail of another, which may be nil.
func (img *image) nextSegment(other *image) *segment {
	// A purge begins a new history, and the schema in a tail from before it may still name what it erased.
	if other == nil || other.origin.feed != img.origin.feed || other.origin.record.Since != img.origin.record.Since {
		return nil
	}
	i := slices.IndexFunc(other.tail, func(s *segment) bool { return s.after == img.position })
	if i < 0 {
		return nil
	}
	return other.tail[i]
}

// followedBy returns the image of the content and one more segment.
func (c content) followedBy(ctx context.Context, s *segment) (*image, error) {
	parts, err := without(ctx, c.parts, s.supersedes)
	if err != nil {
		return nil, err
	}
	if s.file != nil {
		parts = append(parts, part{file: s.file})
	}
	return newImage(content{progress: s.progress, origin: c.origin, parts: parts, tail: append(slices.Clip(c.tail), s)})
}

// extend returns the image one step further. The step's file takes in the rows of small segments before it.
func (t *table) extend(ctx context.Context, from content, x extension) (*image, error) {
	b, err := t.fold(ctx, from, x)
	if err != nil {
		return nil, err
	}
	s := &segment{after: from.position, progress: b.progress, bytes: b.bytes, supersedes: b.supersedes}
	var unsealed []plan.Segment
	for _, earlier := range from.tail {
		if earlier.after >= x.sealed {
			unsealed = append(unsealed, earlier.size())
		}
	}
	kept := len(from.tail) - plan.Absorb(unsealed, s.size())
	for _, absorbed := range from.tail[kept:] {
		s.after = min(s.after, absorbed.after)
		s.bytes += absorbed.bytes
		s.supersedes.Or(absorbed.supersedes)
		if p, ok := from.partOf(absorbed.file); ok {
			live, err := p.liveSeqs(ctx)
			if err != nil {
				return nil, err
			}
			b.rows.Or(live)
			from.parts = slices.DeleteFunc(slices.Clone(from.parts), func(other part) bool { return other.file == p.file })
		}
	}
	b.rows.AndNot(s.supersedes)
	from.tail = from.tail[:kept]

	form := form{layout: s.state.Layout(), settings: x.settings, purpose: shred.ForSync}
	form.settings.ClusterBy = nil
	if s.bytes < x.draftBytes {
		form.purpose = shred.ForTail
	}
	if s.file, err = t.folder.write(feedRows(ctx, x.feed, b.rows), form); err != nil {
		return nil, err
	}
	if s.file != nil {
		defer s.file.release()
	}
	return from.followedBy(ctx, s)
}

// sharedChanges is the number of changes that a point may have to shred for itself because the head passed it.
const sharedChanges = 64

// stepHead moves the head one step toward a container's position, if it leads there and is not there yet.
func (t *table) stepHead(ctx context.Context, c Container, x extension) error {
	if err := t.advancing.acquire(ctx); err != nil {
		return err
	}
	defer t.advancing.release()
	var head, leftover *image
	t.edit(func() {
		if !t.head.leadsTo(c) || t.head.position == c.Position {
			return
		}
		head, leftover, x.sealed = t.head.retain(), t.leftover.retain(), t.sealed
		// Stopping where open points stand lets them share this work.
		for p := range t.all.points {
			if other, ok := p.view.Container(t.id); ok && other.Position > head.position+sharedChanges {
				x.through = min(x.through, other.Position)
			}
		}
	})
	if head == nil {
		return nil
	}
	defer head.release()
	defer leftover.release()

	var next *image
	var err error
	if s := head.nextSegment(leftover); s != nil && s.position <= c.Position {
		next, err = head.followedBy(ctx, s)
	} else {
		next, err = t.extend(ctx, head.content, x)
	}
	if err == nil {
		t.offerHead(head, next)
	}
	return err
}

// offerHead takes over next, which was made from head. If the base has moved meanwhile, only its tail is of use.
func (t *table) offerHead(head, next *image) {
	var unwanted [2]*image
	t.edit(func() {
		switch {
		case t.head == head:
			unwanted[0] = t.swapHead(next)
			if next.nextSegment(t.leftover) == nil {
				unwanted[1], t.leftover = t.leftover, nil
			}
		case t.head != nil && t.head.nextSegment(next) != nil && (t.leftover == nil || t.leftover.position < next.position):
			unwanted[0], t.leftover = t.leftover, next
		default:
			unwanted[0] = next
		}
	})
	unwanted[0].release()
	unwanted[1].release()
}

// extendThrough takes over an image and returns it extended to the end of x, without touching the head.
func (t *table) extendThrough(ctx context.Context, img *image, x extension) (*image, error) {
	for img.position < x.through {
		next, err := t.extend(ctx, img.content, x)
		img.release()
		if err != nil {
			return nil, err
		}
		img = next
	}
	return img, nil
}
