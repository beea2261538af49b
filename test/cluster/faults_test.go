package cluster

import (
	"flag"
	"fmt"
	"testing"

	"github.com/freshetdb/freshet/test/cluster/faults"
	"github.com/freshetdb/freshet/test/cluster/history"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/cluster/traffic"
	"github.com/freshetdb/freshet/test/cluster/validate"
	"github.com/freshetdb/freshet/test/process"
)

var (
	faultCount = flag.Int("faults", 16, "how many faults to apply to three nodes; five nodes get a quarter as many")
	seed       = flag.Uint64("seed", 1, "chooses the faults and the traffic")
)

func TestPromisesHoldUnderFaults(t *testing.T) {
	t.Parallel()
	for voters, count := range map[int]int{3: *faultCount, 5: *faultCount / 4} {
		t.Run(fmt.Sprint(voters, " nodes"), func(t *testing.T) {
			t.Parallel()
			if err := runFaults(t, binary, voters, count, faults.All()); err != nil {
				t.Fatalf("with -seed %d: %v", *seed, err)
			}
		})
	}
}

// runFaults records a history and returns the verdict.
func runFaults(t *testing.T, binary process.Binary, voters, count int, kinds []faults.Fault) error {
	cluster := rig.Start(t, binary, voters, "--sync-interval", "500ms")
	running := traffic.Start(t, cluster, *seed)
	faults.Run(t, cluster, running, *seed+uint64(voters), count, kinds)
	h := running.Finish()
	outcomes, deliveries := map[history.Outcome]int{}, 0
	for _, op := range h.Operations {
		outcomes[op.Outcome]++
	}
	for _, subscription := range h.Events.Subscriptions {
		deliveries += len(subscription.Deliveries)
	}
	t.Logf("%d faults: %d operations %v, %d transfers, %d queries, %d deliveries", count, len(h.Operations), outcomes, len(h.Transfers), len(h.Audits), deliveries)
	if deliveries == 0 {
		t.Fatal("no subscriber got a change, so the history proves nothing of the feed")
	}
	if err := validate.All(t.Context(), h); err != nil {
		return err
	}
	for _, node := range cluster.Nodes {
		node.StopAndCheck()
	}
	return nil
}
