package faults

import (
	"time"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/cluster/history"
	"github.com/freshetdb/freshet/test/cluster/rig"
)

const commitWait = 20 * time.Second

func (in *Injector) killLeader()   { in.kill(in.cluster.Leader()) }
func (in *Injector) killMinority() { in.kill(in.minority()...) }

func (in *Injector) kill(nodes ...*rig.Node) {
	for _, node := range nodes {
		node.Kill()
	}
	in.endure()
	in.launch(nodes...)
}

func (in *Injector) killAll() {
	for _, node := range in.cluster.Nodes {
		node.Kill()
	}
	in.launch(in.cluster.Nodes...)
}

func (in *Injector) stopLeader() {
	leader := in.cluster.Leader()
	expect.NoError(in.t, leader.Stop())
	in.endure()
	in.launch(leader)
}

func (in *Injector) launch(nodes ...*rig.Node) {
	for _, node := range nodes {
		expect.NoError(in.t, node.Launch())
	}
}

func (in *Injector) pauseMinority() {
	for _, node := range in.minority() {
		in.cluster.Pause(node)
		defer in.cluster.Resume(node)
	}
	in.endure()
}

// pauseLeaderInCommit wakes the leader only when its successor has taken the version that it was about to write.
func (in *Injector) pauseLeaderInCommit() {
	leader := in.cluster.Leader()
	if !in.cluster.PauseInCommit(leader, history.Database, history.Registers, commitWait) {
		in.t.Log("the leader was not caught in a commit")
		in.cluster.Pause(leader)
	}
	for range 2 {
		in.traffic.AwaitWrite()
		in.cluster.Flush(in.cluster.Leader(leader))
	}
	in.cluster.Resume(leader)
}

func (in *Injector) failLake() {
	in.breakLake()
	in.linger()
	in.endure()
	in.cluster.Lake.Mend()
}

func (in *Injector) failLakeAndLeader() {
	leader := in.cluster.Leader()
	in.breakLake()
	in.linger()
	leader.Kill()
	in.endure()
	in.cluster.Lake.Mend()
	in.launch(leader)
}

func (in *Injector) breakLake() {
	if in.random.IntN(2) == 0 {
		in.cluster.Lake.Unmount()
	} else {
		in.cluster.Lake.Break()
	}
}
