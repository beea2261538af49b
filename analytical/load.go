package analytical

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// refresh reads the lake's newest version and makes it the base, which it returns.
func (t *table) refresh(ctx context.Context) (*image, error) {
	t.edit(func() { t.readAt = t.all.config.Now() })
	if _, err := t.folder.lake.Refresh(ctx); err != nil {
		return nil, err
	}
	return t.adopt(ctx)
}

// adopt makes the newest version that this process knows the base, and returns it. A leader's own commit and
// another node's take the same way.
func (t *table) adopt(ctx context.Context) (*image, error) {
	if err := t.adopting.acquire(ctx); err != nil {
		return nil, err
	}
	defer t.adopting.release()
	newest := t.folder.lake.Latest()
	view := t.all.config.Source.View()
	c, err := findContainer(view, t.id)
	if err != nil {
		return nil, err
	}
	old := t.currentBase()
	defer old.release()
	if old != nil && old.origin.newest == newest && old.origin.feed == c.Feed {
		return old.retain(), nil
	}
	base, err := t.openNewest(ctx, newest, view.Epoch(), c.Feed, old)
	if err == nil {
		err = t.checkNotAhead(ctx, base)
	}
	if err == nil {
		err = t.checkNotForked(base.origin.record)
	}
	if err != nil {
		base.release()
		if errors.Is(err, fault.Conflict) {
			t.rebase(nil)
		}
		return nil, err
	}
	t.rebase(base)
	if r := base.origin.record; r.holds(r.Container) && isGone(view, r.Container) {
		// A predecessor left before this process began. With a table of its own it is retired like any other.
		t.all.table(Container{ID: r.Container, Database: c.Database, Name: c.Name})
	}
	return base, nil
}

// checkNotAhead refuses a lake that has changes which the store lacks. A follower may merely not have applied them yet.
func (t *table) checkNotAhead(ctx context.Context, base *image) error {
	if c, ok := t.all.config.Source.View().Container(t.id); ok && base.position <= c.Position {
		return nil
	}
	view, err := t.all.currentView(ctx)
	if err != nil {
		return err
	}
	c, err := findContainer(view, t.id)
	if err == nil && base.position > c.Position {
		return refusal(t.folder, "is ahead of the store (at change %d, and %s has %d)", base.position, c, c.Position)
	}
	return err
}

// checkNotForked refuses a lake that was ahead of the store until other writes took the store past it.
func (t *table) checkNotForked(r record) error {
	if !r.holds(t.id) || r.time == 0 {
		return nil
	}
	time, err := t.changeTime(r.position)
	if err == nil && time != 0 && time != r.time {
		return refusal(t.folder, "was ahead of the store, whose change %d is another than the table's", r.position)
	}
	return err
}

// openNewest returns the container as the lake last held it: in the newest version, in the one where it was parked,
// or else empty.
func (t *table) openNewest(ctx context.Context, newest *lake.Snapshot, epoch uint64, feed *changefeed.Feed, like *image) (*image, error) {
	r, err := t.folder.readRecord(newest, epoch)
	if err != nil {
		return nil, err
	}
	var own *lake.Snapshot
	if r.holds(t.id) {
		own = newest
	} else if parked, ok := r.Parked[t.id]; ok {
		epoch = cmp.Or(parked.Epoch, epoch)
		if own, err = t.folder.lake.At(ctx, parked.Version); err != nil && !errors.Is(err, fault.Gone) {
			return nil, err
		}
	}
	return t.openVersion(ctx, own, epoch, origin{newest: newest, record: r, feed: feed}, like)
}

// openVersion returns the image of a version, or an empty one for nil. If the feed no longer reaches back to it, the
// image cannot be extended. like, which may be nil, lends its schema if that is the same.
func (t *table) openVersion(ctx context.Context, s *lake.Snapshot, epoch uint64, from origin, like *image) (*image, error) {
	c := emptyContent()
	c.origin = &from
	if s != nil {
		r, err := t.folder.readRecord(s, epoch)
		if err != nil {
			return nil, err
		}
		from.position, c.position, c.archives = r.position, r.position, r.Archives
		if c.state, err = t.readState(s, like); err != nil {
			return nil, err
		}
		defer func() { releaseParts(c.parts) }()
		for _, listed := range s.Files {
			deleted, err := t.folder.lake.Deleted(ctx, listed)
			if err != nil {
				return nil, err
			}
			file, err := t.folder.hold(listed)
			if err != nil {
				return nil, err
			}
			c.parts = append(c.parts, part{file: file, deleted: deleted, listed: listed})
			if file.fingerprint == c.layout().Fingerprint() {
				file.layout.CompareAndSwap(nil, c.layout())
			}
		}
	}
	img, err := newImage(c)
	if errors.Is(err, fault.Gone) {
		from.feed = nil
		return newImage(c)
	}
	return img, err
}

func (t *table) readState(s *lake.Snapshot, like *image) (*schema.State, error) {
	text := s.Properties[schemaProperty]
	if like != nil && like.origin.record.holds(t.id) && like.origin.newest.Properties[schemaProperty] == text {
		return like.state, nil
	}
	state := schema.NewState()
	if err := state.UnmarshalJSON([]byte(text)); err != nil {
		return nil, fmt.Errorf("read the schema of %s in version %d: %w", t.folder.lake.Location(), s.Version, err)
	}
	return state, nil
}

// openBefore returns the newest version at or below a container's position, for a point that began before this node
// first read the lake.
func (t *table) openBefore(ctx context.Context, c Container, epoch uint64) (*image, error) {
	s := t.folder.lake.Latest()
	for s != nil {
		r, err := t.folder.readRecord(s, epoch)
		if err != nil {
			return nil, err
		}
		if r.holds(t.id) && r.position <= c.Position {
			break
		}
		version := s.Version - 1
		if parked, ok := r.Parked[t.id]; ok {
			version, epoch = parked.Version, cmp.Or(parked.Epoch, epoch)
		} else if !r.holds(t.id) {
			version = -1
		}
		if s = nil; version >= 0 {
			if s, err = t.folder.lake.At(ctx, version); err != nil && !errors.Is(err, fault.Gone) {
				return nil, err
			}
		}
	}
	return t.openVersion(ctx, s, epoch, origin{feed: c.Feed}, nil)
}
