// Package groups holds the rules of consumer groups as a state machine with no clock and no I/O.
//
// A Group divides a container's changes into 64 shares by a hash of the partition key. Each share has the position
// up to which it is acknowledged, an owner, and a target: the member that an even division gives it to. A share
// reaches its target when the owner has let go of it (Claim), left, or been evicted, so it never has two owners.
//
// A method that returns an error has changed nothing. Times are Unix microseconds.
package groups

import (
	"hash/crc32"
	"math"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

// The limits and the timing of a group. All nodes must agree on them.
const (
	Shares     = 64
	MaxMembers = 256

	// Heartbeat is how often a member acknowledges, even with nothing new.
	Heartbeat = 1500 * time.Millisecond
	// Lease is how long a member may be silent before another one evicts it.
	Lease = 5 * time.Second
)

// ShareOf returns the share of a canonical partition key.
func ShareOf(partitionKey []byte) int { return int(crc32.ChecksumIEEE(partitionKey) % Shares) }

// Set has a bit for each share.
type Set uint64

// Has reports whether the share is in the set.
func (s Set) Has(share int) bool { return s&(1<<share) != 0 }

// Place is where a reader of a feed stands.
type Place struct {
	// After is the seq of the last change that is dealt with.
	After uint64 `json:"after"`
	// Base is the position of the snapshot with which the reader began. Up to there it is given live versions only.
	Base uint64 `json:"base,omitempty"`
}

// Needs returns the highest horizon at which the feed still has all that the reader is owed.
func (p Place) Needs() uint64 { return max(p.After, p.Base) }

// Member is one consumer.
type Member struct {
	ID uint64 `json:"id"` // never 0
	// Generation counts its claims. An acknowledgement speaks of the shares of one generation.
	Generation uint64 `json:"generation"`
	Deadline   int64  `json:"deadline"`
}

// Group is the state of one consumer group.
type Group struct {
	Name      string         `json:"-"`
	Base      uint64         `json:"base"`
	Members   []Member       `json:"members"` // oldest first
	Positions [Shares]uint64 `json:"positions"`
	Owners    [Shares]uint64 `json:"owners"` // 0 for nobody
	Targets   [Shares]uint64 `json:"targets"`
	// Forked is set by a restore or a recovery: the consumers may have seen changes that the container no longer has.
	Forked bool `json:"forked,omitempty"`
	// Rewound says that the group is to start at the beginning. Its next member chooses Base, because the horizon
	// will have moved by then.
	Rewound bool `json:"rewound,omitempty"`
}

// New returns a group without members whose shares all stand at start.
func New(name string, start Place) *Group {
	g := &Group{Name: name, Base: start.Base}
	for share := range Shares {
		g.Positions[share] = start.After
	}
	return g
}

// Member finds a member. One that is gone is fault.PreconditionFailed.
func (g *Group) Member(id uint64) (*Member, error) {
	for i := range g.Members {
		if g.Members[i].ID == id {
			return &g.Members[i], nil
		}
	}
	return nil, fault.New(fault.PreconditionFailed, "this consumer is no longer a member of the group %q: it has left, "+
		"was silent for more than %v, or the group was reset. Join again; what it had not acknowledged is delivered anew", g.Name, Lease)
}

func sharesOf(member uint64, holders *[Shares]uint64) (set Set) {
	for share, holder := range holders {
		if holder == member {
			set |= 1 << share
		}
	}
	return set
}

// Owned returns the shares that a member reads.
func (g *Group) Owned(member uint64) Set { return sharesOf(member, &g.Owners) }

// Due returns the shares that a member is to end up with.
func (g *Group) Due(member uint64) Set { return sharesOf(member, &g.Targets) }

// Claimable returns the shares that a member would own after Claim.
func (g *Group) Claimable(member uint64) Set { return g.Due(member) & (g.Owned(member) | g.Owned(0)) }

// Slowest returns the place of the share that is furthest behind. That of no shares is past every change.
func (g *Group) Slowest(shares Set) Place {
	slowest := Place{After: math.MaxUint64, Base: g.Base}
	for share, position := range g.Positions {
		if shares.Has(share) {
			slowest.After = min(slowest.After, position)
		}
	}
	return slowest
}

// Join adds a member, and gives it those of its shares that are free.
func (g *Group) Join(id uint64, now int64) error {
	if g.Forked {
		return fault.New(fault.Gone, "the group %q is from before the cluster was restored or recovered, so its consumers may have seen "+
			"changes that no longer exist. Discard what they built, and reset the group with `freshet groups reset`", g.Name)
	}
	if g.Forked {
		return fault.New(fault.Gone, "the cluster has been restored, so the group %q may have seen changes that no longer exist: "+
			"discard what it built, and reset it with `freshet groups reset`", g.Name)
	}
	if _, err := g.Member(id); err != nil {
		if len(g.Members) >= MaxMembers && !slices.ContainsFunc(g.Members, lapsedAt(now)) {
			return fault.New(fault.Conflict, "the group %q already has %d members, and only %d can have work", g.Name, MaxMembers, Shares)
		}
		g.Members = append(g.Members, Member{ID: id, Deadline: now})
	}
	return g.Claim(id, now)
}

// Claim lets go of the shares that are due to others, and takes the free ones that are due to the member.
func (g *Group) Claim(id uint64, now int64) error {
	if err := g.renew(id, now); err != nil {
		return err
	}
	claimed := g.Claimable(id)
	for share, owner := range g.Owners {
		if claimed.Has(share) {
			g.Owners[share] = id
		} else if owner == id {
			g.Owners[share] = 0
		}
	}
	member, err := g.Member(id)
	if err == nil {
		member.Generation++
	}
	return err
}

// Acknowledge renews a member's lease and, unless it has claimed since that generation, moves its shares forward.
func (g *Group) Acknowledge(id, generation, through uint64, now int64) error {
	member, err := g.Member(id)
	if err != nil {
		return err
	}
	for share, owner := range g.Owners {
		if owner == id && member.Generation == generation {
			g.Positions[share] = max(g.Positions[share], through)
		}
	}
	return g.renew(id, now)
}

// Leave frees a member's shares.
func (g *Group) Leave(id uint64) { g.remove(func(m Member) bool { return m.ID == id }) }

func lapsedAt(now int64) func(Member) bool { return func(m Member) bool { return m.Deadline < now } }

// renew also evicts the silent. Nothing else does, so a member that nobody waits for may take as long as it likes.
func (g *Group) renew(id uint64, now int64) error {
	member, err := g.Member(id)
	if err != nil {
		return err
	}
	if member.Deadline < now {
		// The cluster may have been down. Then the others are as late as this one, and deserve their turn.
		for i := range g.Members {
			g.Members[i].Deadline = max(g.Members[i].Deadline, now+(2*Heartbeat).Microseconds())
		}
	}
	member.Deadline = now + Lease.Microseconds()
	g.remove(lapsedAt(now))
	return nil
}

// remove takes members out, and divides the shares evenly among the rest, moving as few as it can.
func (g *Group) remove(gone func(Member) bool) {
	g.Members = slices.DeleteFunc(g.Members, gone)
	room := make(map[uint64]int, len(g.Members))
	for i, member := range g.Members {
		room[member.ID] = (Shares + len(g.Members) - 1 - i) / len(g.Members)
	}
	for share, owner := range g.Owners {
		if _, present := room[owner]; !present {
			g.Owners[share] = 0
		}
	}
	var open []int
	for share, target := range g.Targets {
		if room[target] > 0 {
			room[target]--
		} else {
			g.Targets[share], open = 0, append(open, share)
		}
	}
	for _, member := range g.Members {
		for _, share := range open[:room[member.ID]] {
			g.Targets[share] = member.ID
		}
		open = open[room[member.ID]:]
	}
}
