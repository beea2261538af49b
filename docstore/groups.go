package docstore

import (
	"encoding/json"
	"fmt"

	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// groupKeys starts the index key of a consumer group, whose name follows. Acknowledgements are too frequent
	// for the catalog, and here a group goes wherever its container goes.
	groupKeys = 'g'

	// MaxGroups is how many consumer groups a container may have.
	MaxGroups = 1000
)

func groupKey(container uint64, name string) string {
	return string(keyPrefix(nil, container, groupKeys)) + name
}

// GroupAction says what a GroupChange does.
type GroupAction string

// The actions, each with the fields that it reads.
const (
	GroupJoin        GroupAction = "join"        // Member, Beginning; Start, without which a missing group is an error
	GroupClaim       GroupAction = "claim"       // Member
	GroupAcknowledge GroupAction = "acknowledge" // Member, Generation, Through
	GroupLeave       GroupAction = "leave"       // as GroupAcknowledge, which it does first
	GroupReset       GroupAction = "reset"       // Start, or none for the beginning; it evicts all members
	GroupDelete      GroupAction = "delete"
)

// GroupChange is one step of a consumer group.
type GroupChange struct {
	Action     GroupAction   `json:"action"`
	Name       string        `json:"name"`
	Start      *groups.Place `json:"start,omitempty"`
	Beginning  uint64        `json:"beginning,omitempty"` // the base of a group that has been rewound
	Member     uint64        `json:"member,omitempty"`
	Generation uint64        `json:"generation,omitempty"`
	Through    uint64        `json:"through,omitempty"`
}

type changeGroup struct {
	ID uint64 `json:"id"`
	GroupChange
}

// GroupCommand changes one of a container's consumer groups.
func GroupCommand(c *Container, change GroupChange) ([]byte, error) {
	if err := checkName("group", change.Name); err != nil {
		return nil, err
	}
	return encodeCommand(kindGroup, &changeGroup{c.ID, change}), nil
}

func (cmd *changeGroup) apply(a *applier, _ *Outcome) error {
	c, err := a.catalog.container(cmd.ID)
	if err != nil {
		return err
	}
	if position := a.progressOf(c.ID).Position; cmd.Through > position {
		return fault.New(fault.Invalid, "change %d cannot be acknowledged: the last change of %s is %d", cmd.Through, c, position)
	}
	key := groupKey(c.ID, cmd.Name)
	stored := a.batch.Get(key)
	var g *groups.Group
	switch {
	case stored != "":
		// Damage is this node's alone, so it must not become a result.
		a.insist(func() (err error) {
			g, err = decodeGroup(c, cmd.Name, stored)
			return err
		})
	case cmd.Action != GroupJoin || cmd.Start == nil:
		return errNoGroup(c, cmd.Name)
	case a.countGroups(c) >= MaxGroups:
		return fault.New(fault.Conflict, "%s already has %d consumer groups: delete one that is not in use", c, MaxGroups)
	default:
		g = groups.New(cmd.Name, *cmd.Start)
	}
	if cmd.Action == GroupDelete {
		a.batch.Delete(key)
	} else if err := cmd.step(g, a.now); err != nil {
		return err
	} else {
		a.batch.Set(key, string(marshal(g)))
	}
	a.batch.Keep()
	return nil
}

func (change *GroupChange) step(g *groups.Group, now int64) error {
	switch {
	case change.Action == GroupJoin && change.Member != 0:
		if g.Rewound {
			g.Base, g.Rewound = change.Beginning, false
		}
		return g.Join(change.Member, now)
	case change.Action == GroupClaim:
		return g.Claim(change.Member, now)
	case change.Action == GroupAcknowledge:
		return g.Acknowledge(change.Member, change.Generation, change.Through, now)
	case change.Action == GroupLeave:
		err := g.Acknowledge(change.Member, change.Generation, change.Through, now)
		if err == nil {
			g.Leave(change.Member)
		}
		return err
	case change.Action == GroupReset && change.Start == nil:
		*g = groups.Group{Name: g.Name, Rewound: true}
		return nil
	case change.Action == GroupReset:
		*g = *groups.New(g.Name, *change.Start)
		return nil
	}
	return fault.New(fault.Invalid, "the group command %q is malformed", change.Action)
}

func (a *applier) countGroups(c *Container) (count int) {
	for range a.batch.Range(groupKey(c.ID, ""), "") {
		count++
	}
	return count
}

func errNoGroup(c *Container, name string) error {
	return fault.New(fault.NotFound, "%s has no consumer group %.300q: `freshet groups` lists them, and joining one creates it", c, name)
}

func decodeGroup(c *Container, name, stored string) (*groups.Group, error) {
	g := &groups.Group{Name: name}
	if err := json.Unmarshal([]byte(stored), g); err != nil {
		return nil, fmt.Errorf("the index is damaged at the consumer group %q of %s: %w", name, c, err)
	}
	return g, nil
}

// Group returns the present state of a consumer group, which the caller owns.
func (s *Store) Group(c *Container, name string) (*groups.Group, error) {
	stored, err := s.View().index.Get(groupKey(c.ID, name))
	if err != nil {
		return nil, err
	}
	if stored == "" {
		return nil, errNoGroup(c, name)
	}
	return decodeGroup(c, name, stored)
}

// Groups lists a container's consumer groups by name.
func (s *Store) Groups(c *Container) ([]*groups.Group, error) {
	index, err := s.View().index.Snapshot(func() {})
	if err != nil {
		return nil, err
	}
	defer index.Close()
	var all []*groups.Group
	for key, stored := range index.Range(groupKey(c.ID, ""), "") {
		g, err := decodeGroup(c, key[keyPrefixBytes:], stored)
		if err != nil {
			return nil, err
		}
		all = append(all, g)
	}
	return all, nil
}
