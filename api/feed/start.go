package feed

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/fault"
)

const startOver = "Discard what was built from the feed, and start again from `beginning` or `snapshot`"

// start finds the place that a request begins at, and makes sure that this node can serve it.
func (f *Feeds) start(ctx context.Context, c *docstore.Container, request wire.FeedRequest) (groups.Place, error) {
	place, err := f.locate(ctx, c, request)
	if err != nil {
		return place, err
	}
	return place, checkRetention(c, place)
}

func (f *Feeds) locate(ctx context.Context, c *docstore.Container, request wire.FeedRequest) (groups.Place, error) {
	present := f.store.View().Position(c.ID)
	switch request.From {
	case "", wire.FromBeginning:
		return groups.Place{Base: f.beginning(c, request)}, nil
	case wire.FromSnapshot:
		return groups.Place{Base: present}, nil
	case wire.FromNow:
		return groups.Place{After: present}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, request.From); err == nil {
			return locateTime(c, at, present)
		}
	}
	return f.locateToken(ctx, c, request.From)
}

// beginning returns the position of the snapshot with which a reader starts that is to see every document.
func (f *Feeds) beginning(c *docstore.Container, request wire.FeedRequest) uint64 {
	if request.AllVersions {
		return c.Feed.Horizon()
	}
	return f.store.View().Position(c.ID)
}

func locateTime(c *docstore.Container, at time.Time, present uint64) (groups.Place, error) {
	seq, err := c.Feed.SeqAt(at.Add(time.Microsecond - 1).UnixMicro())
	if err == nil && seq < c.Feed.Horizon() {
		err = fault.New(fault.Gone, "the feed of %s no longer has every change since %s: start from a later time, or from `beginning`",
			c, at.Format(time.RFC3339Nano))
	}
	return groups.Place{After: min(seq, present)}, err
}

func (f *Feeds) locateToken(ctx context.Context, c *docstore.Container, text string) (groups.Place, error) {
	t, err := parseToken(text)
	if err != nil {
		return t.Place, fault.New(fault.Invalid, "%v. A feed starts from `beginning`, `now`, `snapshot`, "+
			"a time such as 2027-01-31T09:00:00Z, or a token", err)
	}
	if err := t.belongsTo(f.store.View(), c); err != nil {
		return t.Place, err
	}
	present, err := f.presentCovering(ctx, c, t.Needs())
	if err == nil && t.Needs() > present {
		err = fault.New(fault.Gone, "the token is at change %d, ahead of %s, whose last change is %d: "+
			"the data folder has been replaced by an older copy. %s", t.Needs(), c, present, startOver)
	}
	return t.Place, err
}

// presentCovering returns the container's position, having caught up if that was before seq: with weak consistency,
// a reader may come from a node that was further on.
func (f *Feeds) presentCovering(ctx context.Context, c *docstore.Container, seq uint64) (position uint64, err error) {
	if seq > f.store.View().Position(c.ID) {
		err = f.cluster.Confirm(ctx, c)
	}
	return f.store.View().Position(c.ID), err
}

func checkRetention(c *docstore.Container, place groups.Place) error {
	if horizon := c.Feed.Horizon(); place.Needs() < horizon {
		return fault.New(fault.Gone, "the position has fallen out of retention: it is at change %d, and the feed of %s is complete only after %d. "+
			"%s; changeFeedPolicy sets how much is kept", place.Needs(), c, horizon, startOver)
	}
	return nil
}

// holdHorizon gives a new stream time to read its snapshot and get clear of the horizon. It returns the way to let
// go sooner. If the horizon is already past there is nothing to hold, and the stream's own check will say so.
func (f *Feeds) holdHorizon(c *docstore.Container, place groups.Place) (release func()) {
	unpin, err := c.Feed.Pin(place.Needs())
	if errors.Is(err, fault.Gone) {
		return func() {}
	}
	timer := time.AfterFunc(f.options.HeadStart, unpin)
	return func() {
		timer.Stop()
		unpin()
	}
}
