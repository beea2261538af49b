package analytical

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
)

// lakePatience is how long a query waits for the lake when it can do without.
const lakePatience = time.Second

const backfillPatience = 3 * time.Second

// queryDraftBytes is the size below which a tail file would be merged with others on its way to the lake anyway.
const queryDraftBytes = 1 << 20

// present returns the image of a container at exactly its position in a point.
func (t *table) present(ctx context.Context, p *Point, c Container, settings Settings) (*image, error) {
	if c.Position == 0 {
		return newImage(emptyContent())
	}
	if err := t.ensureBase(ctx, c); err != nil {
		return nil, err
	}
	t.awaitBackfill(ctx)
	x := extension{feed: c.Feed, through: c.Position, settings: settings, draftBytes: queryDraftBytes}
	for {
		var start *image
		var shared bool
		t.edit(func() {
			held := p.held[t.id]
			if shared = t.head.leadsTo(c) && (!held.leadsTo(c) || held.position <= t.head.position); shared {
				start = t.head.retain()
			} else if held.leadsTo(c) {
				start = held.retain()
			}
		})
		if start == nil {
			var err error
			if start, err = t.openBefore(ctx, c, p.view.Epoch()); err != nil {
				return nil, err
			}
		}
		if start.position == c.Position {
			return start, nil
		}
		if err := t.checkTail(start, c); err != nil {
			start.release()
			return nil, err
		}
		if !shared {
			return t.extendThrough(ctx, start, x)
		}
		start.release()
		if err := t.stepHead(ctx, c, x); err != nil {
			return nil, err
		}
	}
}

// awaitBackfill gives a backfill a moment to finish, which is all that a small container needs.
func (t *table) awaitBackfill(ctx context.Context) {
	for waited := time.Duration(0); waited < backfillPatience; waited += pollInterval {
		var wanted bool
		t.edit(func() { wanted = t.base != nil && t.base.origin.feed == nil && t.syncing.err == nil })
		if !wanted || t.all.config.SyncInterval < 0 || !wait.For(ctx, pollInterval) {
			return
		}
	}
}

// checkTail refuses to build a tail that the feed cannot give, or that is past its limit.
func (t *table) checkTail(from *image, c Container) error {
	if from.origin.feed == nil {
		return fault.New(fault.Unavailable, "the table of %s is being built again from its documents%s: "+
			"run the query again when `freshet status` shows no lag", c, t.causeClause()).WithRetryAfter(time.Second)
	}
	if lag := c.Position - from.origin.position; lag > t.all.config.MaxTail {
		return fault.New(fault.Unavailable, "the lake is %d changes (%s) behind %s%s, and SQL answers only up to %d behind: "+
			"writes go on, and SQL resumes when the sync has caught up", lag,
			t.all.lagTime(c, from.origin.position).Round(time.Second), c, t.causeClause(), t.all.config.MaxTail).WithRetryAfter(time.Second)
	}
	return nil
}

func (t *table) causeClause() (clause string) {
	t.edit(func() {
		if cause := t.cause(); cause != "" {
			clause = " (" + cause + ")"
		}
	})
	return clause
}

// ensureBase reads the lake if the table has no base that serves the container, or one so old that another node may
// have vacuumed its files. While the feed can stand in for a lake that is away, it waits only briefly.
func (t *table) ensureBase(ctx context.Context, c Container) error {
	now := t.all.config.Now()
	_, leads := t.all.config.Source.Leader()
	var usable, recent bool
	t.edit(func() {
		usable = t.base != nil && t.base.origin.feed == c.Feed
		recent = !t.readAt.IsZero() && (leads || now.Sub(t.readAt) < t.all.config.QueryGrace/2)
	})
	if usable && recent {
		return nil
	}
	optional := usable || c.Feed.Horizon() == 0
	readCtx := ctx
	if optional {
		var cancel context.CancelFunc
		readCtx, cancel = context.WithTimeout(ctx, lakePatience)
		defer cancel()
	}
	base, err := t.refresh(readCtx)
	base.release()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil || errors.Is(err, errNoContainer): // dropped since the point began
		return nil
	case !optional || errors.Is(err, fault.Conflict):
		return err
	case usable:
		return nil
	}
	return t.startFromNothing(c)
}

// startFromNothing gives a table whose lake cannot be read an empty base, so that queries share one tail.
func (t *table) startFromNothing(c Container) error {
	select {
	case t.adopting <- struct{}{}:
		defer t.adopting.release()
	default: // the base is being read; meanwhile this query builds a tail of its own
		return nil
	}
	old := t.currentBase()
	defer old.release()
	if old != nil && old.origin.feed == c.Feed {
		return nil
	}
	empty := emptyContent()
	empty.origin.feed = c.Feed
	base, err := newImage(empty)
	if err == nil {
		t.rebase(base)
		base.release()
	}
	return err
}
