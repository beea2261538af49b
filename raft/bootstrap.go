package raft

import (
	"fmt"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/raft/logstore"
)

// bootstrap founds a cluster if the folder is new, and refuses a log that does not belong with the machine.
func (n *Node) bootstrap() error {
	applied := n.config.Machine.AppliedIndex()
	if term, _ := n.log.GetUint64([]byte(termKey)); term > 0 || n.log.Last() > 0 {
		if needed := n.log.Marker().Applied; applied < needed {
			return fmt.Errorf("the store ends at entry %d, but the Raft log in %s relies on it through entry %d; "+
				"replace this node from its peers, or restore a backup", applied, n.config.Dir, needed)
		}
		return nil
	}
	if applied > 0 && n.config.Start != Adopt {
		return fmt.Errorf("the store holds data, but %s holds no Raft log, so recent writes may be missing; "+
			"put the folder back, or restore a backup", n.config.Dir)
	}
	if n.config.Start == Join {
		return nil
	}
	members := []hashiraft.Server{{ID: hashiraft.ServerID(n.ID()), Address: hashiraft.ServerAddress(n.Address())}}
	if applied > 0 {
		position := logstore.Position{Index: applied, Term: 1}
		return n.log.Install(logstore.Marker{Position: position, Applied: applied, Members: members, MembersIndex: applied})
	}
	return n.log.StoreLog(&hashiraft.Log{
		Index: 1, Term: 1, Type: hashiraft.LogConfiguration,
		Data: hashiraft.EncodeConfiguration(hashiraft.Configuration{Servers: members}),
	})
}

// resumeAsSoleVoter applies the log of a node that needs nobody's consent to commit it.
func (n *Node) resumeAsSoleVoter() error {
	if !n.soleVoter() {
		return nil
	}
	if applied, last := n.applier.applied.index.Load(), n.log.Last(); applied > last {
		return fmt.Errorf("the Raft log in %s ends at entry %d, but the store has applied entry %d, so part of the log is lost; "+
			"restore a backup", n.config.Dir, last, applied)
	}
	if err := n.applier.replay(n.log); err != nil {
		return err
	}
	if len(n.servers()) == 1 {
		n.applier.aloneAt.Store(n.log.LastConfiguration() + 1)
	}
	n.caughtUp.Store(true)
	return nil
}
