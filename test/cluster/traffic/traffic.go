// Package traffic keeps a cluster busy and records what happens. It judges nothing.
//
// Clients wander from node to node, also to those that are down or cut off. They read and write registers over REST
// and through the Go client, move money in batches, audit it with SQL, and subscribe to a feed.
package traffic

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/cluster/history"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/feed/record"
	"github.com/freshetdb/freshet/test/suite"
)

const (
	restClients = 5
	goClients   = 2
	auditors    = 2
	tellers     = 2

	requestLimit = 3 * time.Second // a little longer than a node that is cut off takes to say so
	// Pauses between requests leave the processor to the nodes.
	requestPause = 10 * time.Millisecond
	meanStay     = 400 * time.Millisecond // with one node
	auditPause   = 60 * time.Millisecond
)

// Traffic is a set of running clients.
type Traffic struct {
	t       *testing.T
	cluster *rig.Cluster
	began   time.Time
	seed    uint64

	running context.Context
	stop    context.CancelFunc
	clients sync.WaitGroup
	started uint64

	events      *record.Recorder
	subscribers []*record.Subscriber

	names atomic.Int64
	// When a request was sent that has lately succeeded.
	latestWrite, latestTransfer, latestAudit atomic.Int64

	mu      sync.Mutex
	history history.History
}

// Start creates the containers and starts the clients. It returns once their first writes are in the lake.
func Start(t *testing.T, cluster *rig.Cluster, seed uint64) *Traffic {
	t.Helper()
	tr := &Traffic{t: t, cluster: cluster, began: time.Now(), seed: seed}
	tr.running, tr.stop = context.WithCancel(t.Context())
	t.Cleanup(tr.clients.Wait)
	shared := Connect(t, cluster)
	tr.createContainers(shared)
	for id := range restClients {
		tr.repeat(requestPause, func(w *wanderer) { tr.useRegister(id, w, restRegisters{w.node}) })
	}
	for id := range goClients {
		registers := goRegisters{client.ContainerOf[history.Register](shared, history.Database, history.Registers)}
		tr.repeat(requestPause, func(w *wanderer) { tr.useRegister(restClients+id, w, registers) })
	}
	for range tellers {
		tr.repeat(requestPause, tr.transfer)
	}
	for range auditors {
		tr.repeat(auditPause, tr.audit)
	}
	tr.startEvents()
	tr.AwaitAll()
	cluster.Flush(cluster.Nodes[0])
	return tr
}

// Connect returns a Go client that knows every member.
func Connect(t *testing.T, cluster *rig.Cluster) (connected *client.Client) {
	t.Helper()
	suite.Eventually(t, "the Go client connects", func() (err error) {
		connected, err = client.Connect(t.Context(), client.Config{Addresses: cluster.GRPCAddresses(), Key: cluster.Key})
		return err
	})
	t.Cleanup(func() { _ = connected.Close() })
	return connected
}

func (tr *Traffic) createContainers(c *client.Client) {
	ctx := tr.t.Context()
	for _, definition := range []client.ContainerDefinition{
		{ID: history.Registers}, {ID: history.Accounts, PartitionKey: []string{"/bank"}},
		{ID: history.Events, PartitionKey: []string{"/key"}}, {ID: history.Scratch},
	} {
		Create(tr.t, c, history.Database, definition)
	}
	var opening client.Batch[history.Account]
	for i := range history.AccountCount {
		opening.Create(history.Account{ID: fmt.Sprint(i), Bank: bank, Balance: history.OpeningBalance, Value: "opening"})
	}
	_, err := client.ContainerOf[history.Account](c, history.Database, history.Accounts).Commit(ctx, &opening)
	expect.NoError(tr.t, err)
}

// Create makes a container and its database, whatever elections come between.
func Create(t *testing.T, c *client.Client, database string, definition client.ContainerDefinition) {
	t.Helper()
	suite.Eventually(t, "the container is created", func() error {
		_ = c.CreateDatabase(t.Context(), database) // the next call tells
		if err := c.CreateContainer(t.Context(), database, definition); !errors.Is(err, client.ErrConflict) {
			return err
		}
		return nil
	})
}

// wanderer is a client's choice of node.
type wanderer struct {
	*rand.Rand
	node *restclient.Client
	lost bool // the last request failed
}

func (tr *Traffic) newRandom() *rand.Rand {
	tr.started++
	return rand.New(rand.NewPCG(tr.seed, tr.started))
}

func (tr *Traffic) repeat(pause time.Duration, step func(*wanderer)) {
	w := &wanderer{Rand: tr.newRandom(), lost: true}
	tr.clients.Go(func() {
		for ; tr.running.Err() == nil; time.Sleep(time.Duration(w.Int64N(int64(2 * pause)))) {
			if endpoints := tr.cluster.Endpoints(); w.lost || w.Int64N(int64(meanStay/pause)) == 0 {
				w.node, w.lost = endpoints[w.IntN(len(endpoints))].REST, false
			}
			step(w)
		}
	})
}

// request times a request and sorts its error.
func (tr *Traffic) request(w *wanderer, send func(context.Context) error) (history.Span, history.Outcome) {
	ctx, cancel := context.WithTimeout(tr.running, requestLimit)
	defer cancel()
	span := history.Span{Call: time.Since(tr.began)}
	err := send(ctx)
	span.Return = time.Since(tr.began)
	outcome := tr.outcomeOf(err)
	w.lost = outcome == history.Refused || outcome == history.Unknown
	return span, outcome
}

func (tr *Traffic) outcomeOf(err error) history.Outcome {
	if err == nil {
		return history.Done
	}
	kind := fault.OutcomeUnknown // of an answer that never came
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		kind = failure.Kind
	} else if failure, ok := errors.AsType[*client.Error](err); ok {
		kind = fault.Kind(failure.Kind)
	}
	switch kind {
	case fault.NotFound:
		return history.Missing
	case fault.Conflict:
		return history.Exists
	case fault.PreconditionFailed:
		return history.Mismatch
	case fault.Unavailable, fault.Overloaded:
		return history.Refused
	case fault.OutcomeUnknown:
	default:
		tr.surprise(err)
	}
	return history.Unknown
}

func (tr *Traffic) record(change func(*history.History)) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	change(&tr.history)
}

func (tr *Traffic) surprise(err error) {
	tr.record(func(h *history.History) { h.Surprises = append(h.Surprises, err) })
}

// AwaitWrite waits until a write that is sent after the call has been acknowledged.
func (tr *Traffic) AwaitWrite() { tr.await("a write is acknowledged", &tr.latestWrite) }

// AwaitAll waits for a new write, a new transfer and a new query.
func (tr *Traffic) AwaitAll() {
	tr.await("every kind of request succeeds", &tr.latestWrite, &tr.latestTransfer, &tr.latestAudit)
}

func (tr *Traffic) await(what string, marks ...*atomic.Int64) {
	now := time.Since(tr.began)
	suite.Eventually(tr.t, what, func() error {
		if i := slices.IndexFunc(marks, func(mark *atomic.Int64) bool { return time.Duration(mark.Load()) < now }); i >= 0 {
			return fmt.Errorf("kind %d of %d has not", i+1, len(marks))
		}
		return nil
	})
}

// Finish stops the clients, and adds the final state to the history. Every member must be running.
func (tr *Traffic) Finish() *history.History {
	tr.t.Helper()
	tr.stop()
	tr.clients.Wait()
	suite.Eventually(tr.t, "writes that were under way have landed", func() error {
		before := tr.readFeeds()
		tr.cluster.Flush(tr.cluster.Nodes[0])
		tr.history.Feeds = tr.readFeeds()
		for container, feeds := range tr.history.Feeds {
			if len(feeds[len(feeds)-1]) != len(before[container][0]) {
				return fmt.Errorf("%s still grows", container)
			}
		}
		return nil
	})
	tr.finishEvents()
	tr.history.Lake = tr.cluster.Lake.Folder
	return &tr.history
}
