package raft

import (
	"cmp"
	"context"
	"time"

	hashiraft "github.com/hashicorp/raft"
)

// Role is a node's part in the cluster.
type Role string

// The roles.
const (
	RoleLeader   Role = "leader"
	RoleVoter    Role = "voter"
	RoleNonvoter Role = "nonvoter"
	RoleOutside  Role = "outside" // not added yet, or removed
)

// Member is a node of the cluster.
type Member struct {
	ID      string
	Address string
	Role    Role
	// Only the leader knows these, and only of others.
	Silent bool   // has not answered within the election timeout
	Lag    uint64 // committed entries that the member has not stored
}

// Status describes a node.
type Status struct {
	ID      string
	Address string
	Role    Role
	Leader  string // the leader's ID, or empty
	Term    uint64
	Ready   bool

	LastIndex       uint64
	CommitIndex     uint64
	AppliedIndex    uint64
	CheckpointIndex uint64 // the log is not needed up to here

	LogBytes    int64
	QueuedBytes int
	Syncs       uint64        // of the log, since Open
	SyncTime    time.Duration // their total

	// Problem says why the node refuses writes or has stopped applying them, or is nil.
	Problem error
}

// Ready reports whether the node has caught up since it started, and knows a leader or needs none.
func (n *Node) Ready() bool {
	return n.caughtUp.Load() && n.running.Err() == nil && n.applier.failure() == nil &&
		(n.alone() || n.leaders.current.Load().leader.ID != "")
}

// Status returns the node's present state.
func (n *Node) Status() Status {
	stats := n.log.Stats()
	status := Status{
		ID: n.ID(), Address: n.Address(), Role: RoleOutside, Leader: n.leaders.current.Load().leader.ID,
		Term: n.raft.CurrentTerm(), Ready: n.Ready(),
		AppliedIndex: n.applier.applied.index.Load(), CommitIndex: n.raft.CommitIndex(), LastIndex: n.log.Last(),
		CheckpointIndex: n.log.Marker().Index,
		LogBytes:        stats.Bytes, QueuedBytes: n.queue.bytes(), Syncs: stats.Syncs, SyncTime: stats.SyncTime,
	}
	if self, known := n.server(n.ID()); known {
		status.Role = roleOf(self, status.Leader)
	}
	if err := n.diskFailure(); err != nil {
		status.Problem = diskFault(err)
	}
	status.Problem = cmp.Or(n.applier.failure(), status.Problem, n.lacksRoom(0))
	return status
}

// Members returns the cluster as this node knows it.
func (n *Node) Members() []Member {
	leader, committed := n.leaders.current.Load().leader.ID, n.raft.CommitIndex()
	var members []Member
	for _, server := range n.servers() {
		member := Member{ID: string(server.ID), Address: string(server.Address), Role: roleOf(server, leader)}
		if member.ID == n.ID() {
			member.Address = n.Address()
		} else if leader == n.ID() {
			contact := n.transport.Contact(member.ID)
			member.Silent, member.Lag = !n.inTouch(member.ID), committed-min(contact.Match, committed)
		}
		members = append(members, member)
	}
	return members
}

// Survey returns the cluster as its leader knows it.
func (n *Node) Survey(ctx context.Context) (members []Member, err error) {
	err = n.withLeader(ctx, func(current *reign) error {
		var a answer
		if current.leader.ID == n.ID() {
			a = n.surveyAsLeader()
		} else {
			a = n.askLeader(ctx, current, pathSurvey, nil)
		}
		members = a.Members
		return a.Err
	})
	return members, err
}

func (n *Node) surveyAsLeader() answer {
	if !n.leads() {
		return answer{Err: errNotLeader}
	}
	return answer{Members: n.Members()}
}

func roleOf(server hashiraft.Server, leader string) Role {
	switch {
	case string(server.ID) == leader:
		return RoleLeader
	case server.Suffrage == hashiraft.Voter:
		return RoleVoter
	}
	return RoleNonvoter
}
