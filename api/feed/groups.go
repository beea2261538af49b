package feed

import (
	"context"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/fault"
)

func (f *Feeds) changeGroup(ctx context.Context, c *docstore.Container, change docstore.GroupChange) error {
	command, err := docstore.GroupCommand(c, change)
	if err != nil {
		return err
	}
	return f.cluster.Propose(ctx, command)
}

// Acknowledge records a member's progress and renews its lease.
func (f *Feeds) Acknowledge(ctx context.Context, c *docstore.Container, group string, done wire.Acknowledgement) error {
	t, err := parseToken(done.Token)
	if err != nil {
		return err
	}
	if err := t.belongsTo(f.store.View(), c); err != nil {
		return err
	}
	if t.member == 0 {
		return fault.New(fault.Invalid, "the token is not from a group's stream: only what was read as a member of %.300q can be acknowledged", group)
	}
	change := docstore.GroupChange{Action: docstore.GroupAcknowledge, Name: group, Member: t.member, Generation: t.generation, Through: t.After}
	if done.Leave {
		change.Action = docstore.GroupLeave
	}
	return f.changeGroup(ctx, c, change)
}

// ResetGroup moves a group to a start, and evicts its members.
func (f *Feeds) ResetGroup(ctx context.Context, c *docstore.Container, group, from string) error {
	reset := docstore.GroupChange{Action: docstore.GroupReset, Name: group}
	if from != "" && from != wire.FromBeginning {
		place, err := f.start(ctx, c, wire.FeedRequest{From: from})
		if err != nil {
			return err
		}
		reset.Start = &place
	}
	return f.changeGroup(ctx, c, reset)
}

// DeleteGroup forgets a group, and ends its members' streams.
func (f *Feeds) DeleteGroup(ctx context.Context, c *docstore.Container, group string) error {
	return f.changeGroup(ctx, c, docstore.GroupChange{Action: docstore.GroupDelete, Name: group})
}

// Groups describes a container's groups, by name.
func (f *Feeds) Groups(c *docstore.Container) ([]wire.Group, error) {
	all, err := f.store.Groups(c)
	if err != nil {
		return nil, err
	}
	present, now := f.store.View().Position(c.ID), time.Now()
	described := make([]wire.Group, len(all))
	for i, g := range all {
		if described[i], err = describe(c, g, present, now); err != nil {
			return nil, err
		}
	}
	return described, nil
}

func describe(c *docstore.Container, g *groups.Group, present uint64, now time.Time) (wire.Group, error) {
	place := g.Slowest(^groups.Set(0))
	described := wire.Group{
		Name: g.Name, Position: place.After, LagChanges: present - place.After, OutOfRetention: g.Forked || !g.Rewound && checkRetention(c, place) != nil,
	}
	for _, member := range g.Members {
		if member.Deadline >= now.UnixMicro() {
			described.Members++
		}
	}
	for oldest, err := range c.Feed.Scan(place.After, present) {
		if err == nil {
			described.LagSeconds = max(0, now.Sub(time.UnixMicro(oldest.Time))).Round(time.Millisecond).Seconds()
		}
		return described, err
	}
	return described, nil
}
