package feed

import (
	"context"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
)

// stream is one subscriber's way through a feed.
type stream struct {
	feeds     *Feeds
	container *docstore.Container
	request   wire.FeedRequest
	deliver   func(*Batch) error
	prefix    []byte  // of the wanted partition keys
	member    *member // nil outside a group

	at       token  // everything up to here has been delivered or passed over
	batch    *Batch // what has been read after that; nil if nothing
	previous previousReader
	caughtUp bool
	wide     bool   // it has a place in Feeds.wide
	letGo    func() // ends the hold on the horizon

	heartbeat            time.Duration
	confirmed, delivered time.Time
}

func (s *stream) run(ctx context.Context) error {
	place, err := s.feeds.start(ctx, s.container, s.request)
	if err != nil {
		return err
	}
	if err := s.begin(place); err != nil {
		return err
	}
	for {
		if err := s.catchUp(ctx); err != nil || !s.request.Follow {
			return err
		}
		s.wait(ctx, s.untilHeartbeat())
		if err := s.pause(ctx); err != nil {
			return err
		}
	}
}

// begin moves the stream to a place, and tells the subscriber.
func (s *stream) begin(place groups.Place) error {
	s.close()
	s.at.Place, s.caughtUp = place, false
	s.letGo = s.feeds.holdHorizon(s.container, place)
	if err := checkRetention(s.container, place); err != nil {
		return err
	}
	return s.send()
}

// close gives back what a stream holds only while it has reading to do.
func (s *stream) close() {
	s.dropBatch()
	if s.wide {
		<-s.feeds.wide
		s.wide = false
	}
	if s.letGo != nil {
		s.letGo()
		s.letGo = nil
	}
}

// present returns the container's position. It takes the container anew, because a snapshot from the leader
// replaces its feed.
func (s *stream) present() (uint64, error) {
	view := s.feeds.store.View()
	c, err := view.ContainerByID(s.container.ID)
	if err != nil {
		return 0, fault.New(fault.NotFound, "%s has been dropped", s.container)
	}
	s.container = c
	return view.Position(c.ID), s.at.belongsTo(view, c)
}

// catchUp delivers everything up to the present.
func (s *stream) catchUp(ctx context.Context) error {
	present, err := s.present()
	if err != nil {
		return err
	}
	if err := s.readThrough(ctx, present); err != nil {
		return err
	}
	if s.batch != nil || !s.caughtUp {
		s.caughtUp = true
		err = s.send()
	}
	s.close()
	return err
}

// wait returns when there may be something to read, or after the limit.
func (s *stream) wait(ctx context.Context, limit time.Duration) {
	var changed <-chan struct{}
	if len(s.prefix) == 0 {
		changed = s.feeds.store.Changed(s.container.ID, s.at.After)
	} else {
		waiter := s.feeds.keys.enter(s.container, string(s.prefix), s.at.After)
		defer func() { s.at.After = s.feeds.keys.leave(waiter) }()
		changed = waiter.woken
	}
	wait.Until(ctx, changed, limit)
}

func (s *stream) untilHeartbeat() time.Duration {
	return min(s.heartbeat-time.Since(s.delivered), s.feeds.options.Heartbeat-time.Since(s.confirmed))
}

// pause does what is due between batches.
func (s *stream) pause(ctx context.Context) error {
	if err := s.beat(ctx); err != nil || s.member == nil {
		return err
	}
	return s.member.pace(ctx)
}

// beat keeps a node that is cut off, or a key that is revoked, from passing for a quiet container.
func (s *stream) beat(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if time.Since(s.confirmed) >= s.feeds.options.Heartbeat {
		if err := s.feeds.cluster.Confirm(ctx, s.container); err != nil {
			return err
		}
		s.confirmed = time.Now()
	}
	if time.Since(s.delivered) >= s.heartbeat {
		return s.send()
	}
	return nil
}

func (s *stream) openBatch() *Batch {
	if s.batch == nil {
		pool := &s.feeds.narrowBatches
		if s.wide {
			pool = &s.feeds.wideBatches
		}
		s.batch = pool.Get().(*Batch)
	}
	return s.batch
}

// widen reports whether the stream may make wide batches, until it has caught up.
func (s *stream) widen() bool {
	if !s.wide {
		select {
		case s.feeds.wide <- struct{}{}:
			s.wide = true
		default:
		}
	}
	return s.wide
}

func (s *stream) dropBatch() {
	if s.batch == nil {
		return
	}
	s.batch.reset()
	// One that a huge transaction has blown up is left to the collector.
	if room := cap(s.batch.arena); room <= 2*narrowBatchBytes {
		s.feeds.narrowBatches.Put(s.batch)
	} else if room <= 2*wideBatchBytes {
		s.feeds.wideBatches.Put(s.batch)
	}
	s.batch = nil
}

func (s *stream) send() error {
	b := s.openBatch()
	defer s.dropBatch()
	b.Token, b.CaughtUp = b.keep(s.at.appendTo(b.arena)), s.caughtUp
	s.delivered = time.Now()
	if s.member != nil {
		s.member.window.sent(b, s.delivered)
	}
	return s.deliver(b)
}
