package faults

import (
	"errors"
	"net/http"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/cluster/history"
	"github.com/freshetdb/freshet/test/cluster/rig"
)

func (in *Injector) isolateLeader()    { in.splitOff(in.cluster.Leader()) }
func (in *Injector) splitOffMinority() { in.splitOff(in.minority()...) }

func (in *Injector) splitOff(nodes ...*rig.Node) {
	in.cluster.Network.Split(nodes, in.cluster.Others(nodes...))
	in.endure()
	in.heal()
}

func (in *Injector) cutCallsFromLeader() {
	leader, loss := in.cluster.Leader(), in.anyLoss()
	for _, follower := range in.cluster.Others(leader) {
		in.cluster.Network.Cut(leader, follower, loss)
	}
	in.endure()
	in.heal()
}

func (in *Injector) cutCallsToLeader() {
	leader, loss := in.cluster.Leader(), in.anyLoss()
	for _, follower := range in.cluster.Others(leader) {
		in.cluster.Network.Cut(follower, leader, loss)
	}
	in.endure()
	in.heal()
}

// cutAtRandom may leave no majority, so it waits for no write.
func (in *Injector) cutAtRandom() {
	for range 3 {
		for range in.cluster.Nodes {
			caller := in.anyOf(in.cluster.Nodes)
			in.cluster.Network.Cut(caller, in.anyOf(in.cluster.Others(caller)), in.anyLoss())
		}
		in.linger()
	}
	in.heal()
}

// forceSnapshot has the others erase their logs, which a purge does, while a follower is cut off.
func (in *Injector) forceSnapshot() {
	leader := in.cluster.Leader()
	follower := in.anyOf(in.cluster.Others(leader))
	scratch := restclient.ContainerPath(history.Database, history.Scratch)
	in.cluster.Network.Split([]*rig.Node{follower}, in.cluster.Others(follower))
	in.traffic.AwaitWrite()
	err := leader.REST.Call(in.t.Context(), http.MethodPost, scratch+"/purge", wire.PurgeRequest{IDs: []string{"any"}}, nil)
	if !errors.Is(err, fault.Unavailable) && !errors.Is(err, fault.OutcomeUnknown) {
		in.t.Fatalf("a purge with a member away gave %v", err)
	}
	in.endure()
	in.heal()
}

func (in *Injector) anyLoss() rig.Loss {
	return []rig.Loss{rig.Requests, rig.Replies}[in.random.IntN(2)]
}

func (in *Injector) heal() {
	if in.random.IntN(2) == 0 {
		in.cluster.Network.Heal()
	} else {
		in.cluster.Network.Reset()
	}
}
