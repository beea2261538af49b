// Package faults breaks a cluster in one way after another, and mends it each time.
//
// Where a majority survives a fault, the fault lasts until the cluster has acknowledged a write in spite of it.
package faults

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/cluster/traffic"
)

// A fault outlasts what it waits for by a random time around the election timeout.
const (
	shortestFault = 200 * time.Millisecond
	longestLinger = 700 * time.Millisecond
)

// Fault is one way to break a cluster.
type Fault struct {
	Name   string
	strike func(*Injector)
}

// The faults that tests name.
var (
	IsolateLeader       = Fault{"isolate the leader", (*Injector).isolateLeader}
	PauseLeaderInCommit = Fault{"pause the leader in a lake commit", (*Injector).pauseLeaderInCommit}
)

// All lists every fault.
func All() []Fault {
	return []Fault{
		{"kill the leader", (*Injector).killLeader},
		{"kill a minority", (*Injector).killMinority},
		{"kill every node", (*Injector).killAll},
		{"stop the leader cleanly", (*Injector).stopLeader},
		{"pause a minority", (*Injector).pauseMinority},
		PauseLeaderInCommit,
		IsolateLeader,
		{"split off a minority", (*Injector).splitOffMinority},
		{"cut the leader's calls", (*Injector).cutCallsFromLeader},
		{"cut the calls to the leader", (*Injector).cutCallsToLeader},
		{"cut links at random", (*Injector).cutAtRandom},
		{"leave a follower behind the log", (*Injector).forceSnapshot},
		{"transfer leadership", (*Injector).transfer},
		{"replace a member", (*Injector).replaceMember},
		{"fail the lake", (*Injector).failLake},
		{"fail the lake and kill the leader", (*Injector).failLakeAndLeader},
	}
}

// Injector applies faults to a cluster that has traffic.
type Injector struct {
	t       *testing.T
	cluster *rig.Cluster
	traffic *traffic.Traffic
	random  *rand.Rand
}

// Run applies count faults. It deals them like cards, so that each comes up equally often.
func Run(t *testing.T, cluster *rig.Cluster, running *traffic.Traffic, seed uint64, count int, faults []Fault) {
	t.Helper()
	in := &Injector{t: t, cluster: cluster, traffic: running, random: rand.New(rand.NewPCG(seed, 0))}
	var deck []int
	for i := range count {
		if len(deck) == 0 {
			deck = in.random.Perm(len(faults))
		}
		fault := faults[deck[0]]
		deck = deck[1:]
		t.Logf("%s fault %d: %s", time.Now().Format("15:04:05.000"), i+1, fault.Name)
		fault.strike(in)
		cluster.Settle()
		running.AwaitAll()
	}
}

// endure returns once the cluster has worked for a while under the fault.
func (in *Injector) endure() {
	in.traffic.AwaitWrite()
	time.Sleep(shortestFault)
	in.linger()
}

func (in *Injector) linger() { time.Sleep(time.Duration(in.random.Int64N(int64(longestLinger)))) }

func (in *Injector) anyOf(nodes []*rig.Node) *rig.Node { return nodes[in.random.IntN(len(nodes))] }

// minority picks as many nodes as the cluster can do without.
func (in *Injector) minority() (nodes []*rig.Node) {
	all := in.cluster.Nodes
	for _, i := range in.random.Perm(len(all))[:(len(all)-1)/2] {
		nodes = append(nodes, all[i])
	}
	return nodes
}
