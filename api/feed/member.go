package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
)

// A member looks at this node's copy of its group this often, and sooner while it waits for an acknowledgement.
const (
	lookInterval  = 100 * time.Millisecond
	firstLookWait = time.Millisecond
)

// errReassigned unwinds a member's reading when it is to claim other shares.
var errReassigned = errors.New("the member's shares change")

// member is the stream of one consumer in a group.
//
// Its shares change only when all that it was sent is acknowledged. So a handover repeats nothing, and one token
// always says all there is to say about its progress.
type member struct {
	*stream
	shares groups.Set
	window window

	group         *groups.Group
	looked        time.Time
	firstDeadline int64 // of its lease
}

func (m *member) run(ctx context.Context) error {
	m.member, m.heartbeat, m.at.member = m, groups.Heartbeat, rand.Uint64()|1 //nolint:gosec // unique, not secret
	if err := m.join(ctx); err != nil {
		return err
	}
	err := m.adopt()
	for err == nil {
		if err = m.consume(ctx); !errors.Is(err, errReassigned) {
			break
		}
		if err = m.propose(ctx, docstore.GroupChange{Action: docstore.GroupClaim}); err == nil {
			err = m.adopt()
		}
	}
	if m.delivered.IsZero() {
		// The consumer has no token to leave with. Should this fail too, the lease runs out.
		_ = m.propose(ctx, docstore.GroupChange{Action: docstore.GroupLeave})
	}
	if errors.Is(err, fault.Gone) {
		return fmt.Errorf("the group %q must be reset: %w", m.request.Group, err)
	}
	return err
}

func (m *member) propose(ctx context.Context, change docstore.GroupChange) error {
	change.Name, change.Member = m.request.Group, m.at.member
	return m.feeds.changeGroup(ctx, m.container, change)
}

func (m *member) join(ctx context.Context) error {
	join := docstore.GroupChange{Action: docstore.GroupJoin, Beginning: m.feeds.beginning(m.container, m.request)}
	err := m.propose(ctx, join)
	if !errors.Is(err, fault.NotFound) {
		return err
	}
	place, err := m.feeds.start(ctx, m.container, m.request)
	if err != nil {
		return err
	}
	join.Start = &place
	return m.propose(ctx, join)
}

// adopt starts reading the shares that the member has just claimed.
func (m *member) adopt() error {
	self, err := m.look()
	if err != nil {
		return err
	}
	present, err := m.present()
	if err != nil {
		return err
	}
	m.at.generation, m.shares = self.Generation, m.group.Owned(self.ID)
	m.firstDeadline = cmp.Or(m.firstDeadline, self.Deadline)
	place := m.group.Slowest(m.shares)
	place.After = min(place.After, present)
	return m.begin(place)
}

func (m *member) consume(ctx context.Context) error {
	for {
		if err := m.catchUp(ctx); err != nil {
			return err
		}
		if !m.request.Follow {
			if _, err := m.look(); err != nil || m.mayEnd() {
				return err
			}
		}
		m.wait(ctx, min(m.untilHeartbeat(), lookInterval))
		if err := m.pause(ctx); err != nil {
			return err
		}
	}
}

// mayEnd reports whether a member that has caught up has done its part. It has not while changes wait for a member
// that may be dead: one that has not been heard from since this one joined.
func (m *member) mayEnd() bool {
	return m.group.Due(m.at.member) == m.shares && !slices.ContainsFunc(m.group.Members, func(other groups.Member) bool {
		return other.ID != m.at.member && other.Deadline <= m.firstDeadline && m.group.Slowest(m.group.Due(other.ID)).After < m.at.After
	})
}

// wants passes over what a share had acknowledged beyond the slowest one, where the stream began.
func (m *member) wants(change *changefeed.Change) bool {
	share := groups.ShareOf(change.PartitionKey)
	return m.shares.Has(share) && change.Seq > m.group.Positions[share]
}

func (m *member) look() (*groups.Member, error) {
	group, err := m.feeds.store.Group(m.container, m.request.Group)
	if err != nil {
		return nil, err
	}
	self, err := group.Member(m.at.member)
	if err != nil {
		return nil, err
	}
	m.group, m.looked = group, time.Now()
	m.window.acknowledged(group.Slowest(m.shares).After, m.looked)
	return self, nil
}

// pace returns nil when the member may be sent more, and errReassigned when it may claim.
func (m *member) pace(ctx context.Context) error {
	if m.window.room() > 0 && time.Since(m.looked) < lookInterval && m.group.Claimable(m.at.member) == m.shares {
		return nil
	}
	for delay := firstLookWait; ; delay = min(delay+delay/2, lookInterval) {
		if _, err := m.present(); err != nil {
			return err
		}
		if _, err := m.look(); err != nil {
			return err
		}
		if settled := m.group.Claimable(m.at.member) == m.shares; settled && m.window.room() > 0 {
			return nil
		} else if !settled && m.window.outstanding == 0 {
			return errReassigned
		}
		wait.For(ctx, delay)
		if err := m.beat(ctx); err != nil {
			return err
		}
	}
}
