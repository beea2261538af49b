package raft

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/wait"
)

// steady keeps a busy test machine from causing elections.
var steady = Config{ElectionTimeout: 10 * time.Second}

func TestAnyNodeTakesWritesAndBarriers(t *testing.T) {
	t.Parallel()
	c := newCluster(t, steady, 3)
	c.join()
	var want []string
	for i, command := range numbered("w", 40) {
		c.nodes[i%4].write(t, command)
		want = append(want, command)
		c.nodes[(i+1+i/4%3)%4].holds(t, want...)
	}
	c.nodes[1].write(t, strings.Repeat("x", 8<<20))

	var roles []Role
	for _, member := range c.nodes[3].Members() {
		roles = append(roles, member.Role)
	}
	if !slices.Equal(roles, []Role{RoleLeader, RoleVoter, RoleVoter, RoleNonvoter}) {
		t.Errorf("roles: %v", roles)
	}
	last := c.nodes[0].Status().LastIndex
	expect.NoError(t, c.nodes[2].Barrier(bounded(t)))
	if now := c.nodes[0].Status().LastIndex; now != last {
		t.Errorf("a barrier grew the log from %d to %d", last, now)
	}
}

func TestPartitionedLeaderNeverPassesABarrier(t *testing.T) {
	t.Parallel()
	c := newCluster(t, Config{}, 3)
	// The non-voters stay with the leader, and with it they outnumber the other voters.
	c.join()
	c.join()
	place := c.leader()
	old := c.nodes[place]
	old.write(t, "before")
	c.separate(place, 3, 4)

	var wg sync.WaitGroup
	for _, n := range []testNode{old, c.nodes[3]} {
		wg.Go(func() { expect.ErrorIs(t, n.Barrier(bounded(t)), fault.Unavailable) })
	}
	wg.Go(func() {
		if _, err := old.Propose(bounded(t), []byte("lost")); !errors.Is(err, fault.OutcomeUnknown) && !errors.Is(err, fault.Unavailable) {
			t.Errorf("a write without a majority: %v", err)
		}
	})
	c.nodes[c.leader(place)].write(t, "after")
	wg.Wait()
	_, err := old.Propose(bounded(t), []byte("refused"))
	expect.ErrorIs(t, err, fault.Unavailable)
	if old.Ready() {
		t.Error("a node that is cut off calls itself ready")
	}

	c.separate()
	for _, n := range c.nodes {
		c.persist(n.Barrier)
		n.holds(t, "before", "after")
	}
}

func TestFollowersCatchUpFromASnapshot(t *testing.T) {
	t.Parallel()
	c := newCluster(t, steady, 3)
	want := numbered("w", 60)
	c.nodes[0].write(t, want[:10]...)
	c.separate(2)
	c.nodes[0].write(t, want[10:30]...)
	expect.NoError(t, c.nodes[0].EraseLog(t.Context()))
	// The streamed state is newer than the marker.
	c.nodes[0].write(t, want[30:40]...)
	expect.NoError(t, c.nodes[0].machine.Checkpoint())
	c.nodes[0].write(t, want[40:50]...)
	c.separate()

	for _, n := range []testNode{c.nodes[2], c.join()} {
		n.holds(t, want[:50]...)
		if restores := look(n.machine, func() int { return n.machine.restores }); restores != 1 {
			t.Errorf("restored %d times", restores)
		}
	}
	expect.NoError(t, c.nodes[2].EraseLog(bounded(t)))
	expect.NoError(t, c.nodes[1].TransferLeadership(bounded(t), c.nodes[2].ID()))
	if place := c.leader(); place != 2 {
		t.Fatalf("node %d leads", place)
	}
	c.nodes[3].write(t, want[50:]...)
	c.join().holds(t, want...)
}

func TestDeposedLeaderWithALongerLogTakesASnapshot(t *testing.T) {
	t.Parallel()
	c := newCluster(t, Config{}, 3)
	place := c.leader()
	c.nodes[place].write(t, "before")
	c.separate(place)
	for range 30 {
		c.nodes[place].appendEntry(appendCommand(appendEnvelope(nil, batchID{}), []byte("never committed")))
	}
	c.nodes[c.leader(place)].write(t, "after")
	for other, n := range c.nodes {
		if other != place {
			c.persist(n.Barrier)
			c.persist(n.EraseLog)
		}
	}
	c.separate()
	c.persist(c.nodes[place].Barrier)
	c.nodes[place].write(t, "healed")
	c.nodes[place].holds(t, "before", "after", "healed")
}

func TestSlowFollowerLeavesItsBacklogOnDisk(t *testing.T) {
	t.Parallel()
	c := newCluster(t, steady, 1)
	leader, slow := c.nodes[0], c.join()
	slow.machine.gate.Lock()
	want := numbered(strings.Repeat("x", applyWindowBytes/8), 12)
	leader.write(t, want...)
	expect.Eventually(t, "the follower has the large entries", func() bool { return slow.Status().LastIndex == leader.Status().LastIndex })
	leader.write(t, "last", "very last")
	expect.Eventually(t, "the follower has the log", func() bool { return slow.Status().LastIndex == leader.Status().LastIndex })
	status := slow.Status()
	slow.machine.gate.Unlock()
	// One message may carry several entries past the window; those after it must wait.
	if status.CommitIndex >= status.LastIndex-1 {
		t.Errorf("the whole backlog was read into memory: %+v", status)
	}
	slow.holds(t, append(want, "last", "very last")...)
}

func TestStrangersAreRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t, Config{}, 1)
	founder, friend := c.nodes[0], c.open(Join)
	c.base.Secret = []byte("another secret")
	stranger := c.open(Join)

	if err := founder.AddNonvoter(t.Context(), stranger.ID(), stranger.Address()); !strings.Contains(fmt.Sprint(err), "different key") {
		t.Errorf("a node with another secret: %v", err)
	}
	expect.ErrorIs(t, founder.AddNonvoter(t.Context(), "someone", friend.Address()), fault.Unavailable)
	expect.ErrorIs(t, founder.AddNonvoter(t.Context(), friend.ID(), "0.0.0.0:1"), fault.Invalid)
	expect.ErrorIs(t, founder.Promote(t.Context(), friend.ID()), fault.NotFound)
	expect.ErrorIs(t, founder.Remove(t.Context(), founder.ID()), fault.Conflict)
	expect.ErrorIs(t, founder.TransferLeadership(t.Context(), ""), fault.Conflict)
	if members := founder.Members(); len(members) != 1 || friend.Ready() || friend.Status().Role != RoleOutside {
		t.Errorf("members %+v, and the node outside %+v", members, friend.Status())
	}
}

func TestClusterShrinksToOneAndGrowsAgain(t *testing.T) {
	t.Parallel()
	c := newCluster(t, Config{}, 3)
	c.nodes[1].write(t, "a")
	for _, place := range []int{1, 2} {
		c.persist(func(ctx context.Context) error {
			if err := c.nodes[0].Remove(ctx, c.nodes[place].ID()); !errors.Is(err, fault.NotFound) {
				return err
			}
			return nil
		})
	}
	expect.Eventually(t, "the founder is alone", c.nodes[0].alone)
	c.put(0, c.nodes[0].restart(t)).write(t, "b")
	c.join().write(t, "c")
	c.nodes[0].holds(t, "a", "b", "c")
}

// Writers and readers on every node run through the loss of one leader after another. Each comes back on a new port.
func TestFailoverLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, Config{LogBytes: 64 << 10}, 3)
	var (
		mu       sync.Mutex
		outcomes = map[string]error{}
		acked    int // the highest result that any writer has seen
		clients  sync.WaitGroup
	)
	nodeAt := func(place int) (testNode, int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		mu.Lock()
		defer mu.Unlock()
		return c.nodes[place], acked
	}
	ctx, stop := context.WithCancel(t.Context())
	defer clients.Wait()
	defer stop()
	for client := range 6 {
		clients.Go(func() {
			for i := 0; wait.For(ctx, time.Millisecond); i++ {
				n, seen := nodeAt((client + i) % 3)
				if n.Barrier(ctx) == nil && len(n.machine.commands()) < seen {
					t.Errorf("a barrier passed without write %d", seen)
				}
				command := fmt.Sprint(client, "-", i)
				result, err := n.Propose(ctx, []byte(command))
				mu.Lock()
				if outcomes[command] = err; err == nil {
					acked = max(acked, result.(int))
				}
				mu.Unlock()
			}
		})
	}
	progress := func() {
		_, from := nodeAt(0)
		expect.Eventually(t, "writes are acknowledged", func() bool { _, now := nodeAt(0); return now > from+50 })
	}
	for range 3 {
		progress()
		place := c.leader()
		c.nodes[place].port.Close() // first, so that nothing in flight can finish
		c.nodes[place].stop()
		expect.NoError(t, c.nodes[place].Close())
		c.leader(place)
		progress()
		config := c.nodes[place].config
		config.Machine = c.nodes[place].machine.afterCrash()
		expect.Eventually(t, "the node is back", c.put(place, start(t, config)).Ready)
	}
	stop()
	clients.Wait()

	expect.Eventually(t, "the nodes agree", func() bool {
		return !slices.ContainsFunc(c.nodes, func(n testNode) bool {
			return n.Barrier(bounded(t)) != nil || !slices.Equal(n.machine.commands(), c.nodes[0].machine.commands())
		})
	})
	checkOutcomes(t, outcomes, c.nodes[0].machine.commands())
}

// checkOutcomes compares what writers were told with what was applied.
func checkOutcomes(t *testing.T, outcomes map[string]error, applied []string) {
	t.Helper()
	times := map[string]int{}
	for _, command := range applied {
		times[command]++
	}
	for command, err := range outcomes {
		if n := times[command]; n > 1 || err == nil && n == 0 || err != nil && n == 1 && !errors.Is(err, fault.OutcomeUnknown) {
			t.Errorf("%.20q ended with %v, and was applied %d times", command, err, n)
		}
	}
}
