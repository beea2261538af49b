package client

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
)

const (
	defaultHandlerLimit = 30 * time.Second
	acknowledgeGap      = 10 * time.Millisecond
	renewInterval       = time.Second
	leaveLimit          = 5 * time.Second // by then the lease has run out anyway
)

// ConsumeOptions describe a member of a consumer group. Group is required.
type ConsumeOptions struct {
	Group        string
	From         Position // applies only if the group is new; the default is Beginning
	AllVersions  bool
	OmitPrevious bool
	// StopAtPresent makes Consume return nil once it has caught up.
	StopAtPresent bool
	// HandlerLimit is how long one call of the handler keeps the member's lease alive. Some seconds after that,
	// its share moves to other members. The default is 30 seconds.
	HandlerLimit time.Duration
}

// Consume joins a consumer group, whose position the server keeps, and calls handle for this member's share of the
// changes: one at a time, in order within a partition key, at least once. It rides out restarts and failovers.
//
// It returns when ctx ends, or with the handler's first error; that change, with the rest of its transaction, then
// goes to another member or to the next run. The handler's context also ends when the member loses its share.
func (c *Container[T]) Consume(ctx context.Context, options ConsumeOptions, handle func(context.Context, Change[T]) error) error {
	if options.Group == "" {
		return newError(ErrInvalid, "ConsumeOptions.Group is empty: name the group, or use Feed")
	}
	request := &pb.FeedRequest{
		Database: c.database, Container: c.name, Group: options.Group, Start: string(options.From),
		AllVersions: options.AllVersions, OmitPrevious: options.OmitPrevious, Follow: !options.StopAtPresent,
	}
	for {
		m := &membership{client: c.client, request: request, limit: cmp.Or(options.HandlerLimit, defaultHandlerLimit), advanced: make(chan struct{}, 1)}
		err := m.run(ctx, func(ctx context.Context, from *pb.Change) error {
			change, err := changeOf[T](from)
			if err != nil {
				return err
			}
			return handle(ctx, change)
		})
		switch {
		case m.failure != nil:
			return m.failure
		case ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, ErrPreconditionFailed) && !c.client.shouldResume(ctx, request, err):
			return err
		}
	}
}

// membership lasts from joining a group until leaving it.
type membership struct {
	client  *Client
	request *pb.FeedRequest
	limit   time.Duration
	failure error // the handler's own

	advanced chan struct{}

	mu            sync.Mutex
	token         string // of the last whole transaction handled
	handlingSince time.Time
}

func (m *membership) run(ctx context.Context, handle func(context.Context, *pb.Change) error) error {
	member, end := context.WithCancelCause(ctx)
	var acknowledging sync.WaitGroup
	acknowledging.Go(func() { end(m.keepAcknowledging(member)) })
	end(cmp.Or(m.client.readFeed(member, m.request, func(message *pb.Changes) error {
		for _, change := range message.Changes {
			if err := member.Err(); err != nil {
				return err
			}
			m.note("", time.Now())
			if err := handle(member, change); err != nil {
				if member.Err() == nil {
					m.failure = err
				}
				return err
			}
			if !change.TxnContinues {
				m.note(change.Token, time.Time{})
			}
		}
		m.note(message.Token, time.Time{})
		return nil
	}), errEnough))
	acknowledging.Wait()

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveLimit)
	defer cancel()
	notLeft := m.acknowledge(leaving, &pb.AcknowledgeRequest{Leave: true})
	if cause := context.Cause(member); !errors.Is(cause, errEnough) {
		return cause
	}
	return notLeft
}

// note records progress, and since when the handler has been running.
func (m *membership) note(token string, handlingSince time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.handlingSince = handlingSince; token == "" {
		return
	}
	m.token = token
	select {
	case m.advanced <- struct{}{}:
	default:
	}
}

func (m *membership) handlerIsWithinLimit() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.handlingSince.IsZero() && time.Since(m.handlingSince) < m.limit
}

func (m *membership) keepAcknowledging(ctx context.Context) error {
	for renew := time.Tick(renewInterval); ; {
		select {
		case <-m.advanced:
		case <-renew:
			if !m.handlerIsWithinLimit() {
				continue
			}
		case <-ctx.Done():
			return nil
		}
		if err := m.acknowledge(ctx, &pb.AcknowledgeRequest{}); err != nil {
			return err
		}
		time.Sleep(acknowledgeGap)
	}
}

func (m *membership) acknowledge(ctx context.Context, request *pb.AcknowledgeRequest) error {
	m.mu.Lock()
	request.Token = m.token
	m.mu.Unlock()
	if request.Token == "" {
		return nil // it never joined
	}
	request.Database, request.Container, request.Group = m.request.Database, m.request.Container, m.request.Group
	_, err := unary(ctx, m.client, harmless, pb.FreshetClient.Acknowledge, request)
	return err
}
