package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/feed/validate"
)

// maxVisit is the most changes that a subscriber takes before it hangs up, wherever it is.
const maxVisit = 400

// Subscriber reads a feed with interruptions. Those of a group may be used by several goroutines, each a member.
type Subscriber struct {
	recorder *Recorder
	request  wire.FeedRequest
	token    string
	index    int // of its subscription
}

// Subscribe adds a subscription to the history.
func (r *Recorder) Subscribe(request wire.FeedRequest) *Subscriber {
	s := &Subscriber{recorder: r, request: request}
	s.startOver()
	return s
}

func (s *Subscriber) startOver() {
	r := s.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	s.token, s.index = s.request.From, len(r.history.Subscriptions)
	r.history.Subscriptions = append(r.history.Subscriptions, validate.Subscription{
		Name:        fmt.Sprintf("subscription %d %+v", s.index, s.request),
		AllVersions: s.request.AllVersions, Key: s.request.PartitionKey, Group: s.request.Group != "", Mirrors: s.request.From != wire.FromNow,
	})
}

// Follow comes and goes until ctx ends, staying away for up to the given time. A subscriber that falls out of
// retention starts a new subscription. It returns only errors that no fault explains.
func (s *Subscriber) Follow(ctx context.Context, random *rand.Rand, away time.Duration) error {
	request := s.request
	request.Follow = true
	for ctx.Err() == nil {
		if err := s.explain(s.visit(ctx, request, 1+random.IntN(maxVisit))); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryPause + time.Duration(random.Int64N(int64(away)))):
		}
	}
	return nil
}

// Finish reads to the present. Call it once the writers and Follow have returned.
func (s *Subscriber) Finish(ctx context.Context) error {
	for ctx.Err() == nil {
		err := s.visit(ctx, s.request, math.MaxInt)
		if errors.Is(err, io.EOF) {
			s.update(func(subscription *validate.Subscription) { subscription.Finished = true })
			return nil
		}
		if err := s.explain(err); err != nil {
			return err
		}
		time.Sleep(retryPause)
	}
	return ctx.Err()
}

func (s *Subscriber) explain(err error) error {
	if errors.Is(err, fault.Gone) && s.request.Group == "" {
		s.startOver()
		return nil
	}
	for _, refusal := range []error{fault.Gone, fault.Invalid, fault.NotFound, fault.Conflict, fault.Internal} {
		if errors.Is(err, refusal) {
			return err
		}
	}
	return nil
}

func (s *Subscriber) update(change func(*validate.Subscription)) {
	s.recorder.mu.Lock()
	defer s.recorder.mu.Unlock()
	change(&s.recorder.history.Subscriptions[s.index])
}

// visit reads one stream.
func (s *Subscriber) visit(ctx context.Context, request wire.FeedRequest, limit int) error {
	request.From = s.token
	container, number := s.recorder.container(), s.recorder.unique()
	stream, err := container.Feed(ctx, request)
	if err != nil {
		return err
	}
	defer stream.Close()
	token := &s.token
	acknowledge := func(done wire.Acknowledgement) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		return s.recorder.container().Acknowledge(ctx, request.Group, done)
	}
	if request.Group != "" {
		token = new("")
		defer func() { _ = acknowledge(wire.Acknowledgement{Token: *token, Leave: true}) }() // or else its lease runs out
	}
	for limit > 0 {
		event, err := stream.Next()
		if err != nil {
			return err
		}
		if len(event.Change) > 0 {
			delivery := validate.Delivery{Stream: number}
			if err := json.Unmarshal(event.Change, &delivery.FeedChange); err != nil {
				return fault.New(fault.Internal, "%v: %s", err, event.Change)
			}
			s.update(func(subscription *validate.Subscription) {
				subscription.Deliveries = append(subscription.Deliveries, delivery)
			})
			limit--
		}
		if *token = string(event.Token); request.Group != "" && stream.Drained() {
			if err := acknowledge(wire.Acknowledgement{Token: *token}); err != nil {
				return err
			}
		}
	}
	return nil
}
