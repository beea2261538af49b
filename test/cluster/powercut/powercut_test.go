// Package powercut cuts the power of whole clusters, which a SIGKILL cannot do: the kernel keeps what a killed
// process has written. Raft and the real store run in this process, and lose what they have not synced.
package powercut

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/raft"
	"github.com/freshetdb/freshet/raft/logstore/faultfs"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/suite"
)

const (
	cuts       = 6
	writers    = 4
	writePause = 2 * time.Millisecond
)

func TestAcknowledgedWritesSurviveAPowerCut(t *testing.T) {
	for _, size := range []int{1, 3} {
		t.Run(fmt.Sprint(size, " nodes"), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, uint64(size)))
			nodes := found(t, size)
			var steps ledger
			var dropped int64
			for cut := 0; cut < cuts || dropped == 0; cut++ {
				if cut == 10*cuts {
					t.Fatal("no cut dropped a byte of a feed")
				}
				var running sync.WaitGroup
				stop := make(chan struct{})
				for writer := range writers {
					running.Go(func() { steps.write(nodes[writer%size], writer, stop) })
				}
				steps.awaitMore(t, nodes, 20+random.IntN(100))

				// Nothing is applied or synced from here until every disk is copied, so all lose power at one instant.
				for _, n := range nodes {
					n.freeze()
				}
				acknowledged := steps.acknowledged()
				disks := make([]disk, size)
				for i, n := range nodes {
					disks[i] = n.afterPowerCut(t, random, &dropped)
				}
				close(stop)
				for _, n := range nodes {
					n.thaw()
				}
				running.Wait()
				for _, n := range nodes {
					n.close()
				}

				for i := range nodes {
					nodes[i] = boot(t, disks[i], raft.Join)
				}
				for _, n := range nodes {
					steps.verify(t, n, acknowledged)
				}
			}
		})
	}
}

func found(t *testing.T, size int) (nodes []*node) {
	host := rig.Host(t)
	for i, start := 0, raft.Found; i < size; i, start = i+1, raft.Join {
		n := boot(t, disk{address: net.JoinHostPort(host, strconv.Itoa(18083+i)), log: faultfs.New(), store: t.TempDir()}, start)
		if nodes = append(nodes, n); i == 0 {
			definition, err := docstore.ParseDefinition([]byte(`{"id":"steps","partitionKey":{"paths":["/key"]}}`))
			expect.NoError(t, err)
			database, err := docstore.CreateDatabaseCommand("db", nil)
			expect.NoError(t, err)
			for _, command := range [][]byte{docstore.InitCommand(), database, docstore.CreateContainerCommand("db", definition, nil, nil)} {
				expect.NoError(t, n.propose(command))
			}
			continue
		}
		suite.Eventually(t, "the node is added", func() error { return nodes[0].raft.AddNonvoter(t.Context(), n.raft.ID(), n.address) })
		suite.Eventually(t, "the node votes", func() error { return nodes[0].raft.Promote(t.Context(), n.raft.ID()) })
	}
	return nodes
}

// ledger counts each writer's acknowledged steps. A step is a transaction that stores two documents.
type ledger struct {
	mu    sync.Mutex
	steps [writers]int
}

func (l *ledger) acknowledged() [writers]int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.steps
}

func ids(writer, step int) []string {
	return []string{fmt.Sprintf("%d-%d-a", writer, step), fmt.Sprintf("%d-%d-b", writer, step)}
}

func body(id string) string { return fmt.Sprintf(`{"id":%q,"key":"k","pad":"%0200s"}`, id, id) }

func (l *ledger) write(n *node, writer int, stop <-chan struct{}) {
	for step := l.acknowledged()[writer]; ; {
		select {
		case <-stop:
			return
		default:
		}
		if time.Sleep(writePause); n.upsert(ids(writer, step)) != nil {
			continue
		}
		step++
		l.mu.Lock()
		l.steps[writer] = step
		l.mu.Unlock()
	}
}

func (l *ledger) awaitMore(t *testing.T, nodes []*node, count int) {
	target := l.acknowledged()[0] + count
	suite.Eventually(t, "more steps are acknowledged", func() error {
		if step := l.acknowledged()[0]; step < target {
			var statuses []raft.Status
			for _, n := range nodes {
				statuses = append(statuses, n.raft.Status())
			}
			return fmt.Errorf("%d of %d are; %+v", step, target, statuses)
		}
		return nil
	})
}

// verify checks a node that has started again, and takes the ledger back to the instant of the cut.
func (l *ledger) verify(t *testing.T, n *node, acknowledged [writers]int) {
	l.steps = acknowledged
	suite.Eventually(t, "the node has caught up", func() error { return n.raft.Barrier(t.Context()) })
	container, err := n.store.View().Container("db", "steps")
	if err != nil {
		t.Fatalf("an acknowledged write is lost: %v", err)
	}
	key, err := container.Definition.Key.ParseKey(`["k"]`)
	expect.NoError(t, err)
	for writer, steps := range acknowledged {
		for step := range steps {
			for _, id := range ids(writer, step) {
				if document, err := n.store.Read(container, key, id); err != nil || string(document.Body) != body(id) {
					t.Fatalf("an acknowledged write is lost: %s reads %q, %v", id, document.Body, err)
				}
			}
		}
	}
	var seq uint64
	for change, err := range container.Feed.Scan(0, n.store.View().Position(container.ID)) {
		expect.NoError(t, err)
		if seq++; change.Seq != seq || change.TxnEnd != (seq%2 == 0) {
			t.Fatalf("place %d of the feed holds %+v", seq, change)
		}
	}
}
