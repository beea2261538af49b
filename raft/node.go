package raft

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/wait"
	"github.com/freshetdb/freshet/raft/logstore"
	"github.com/freshetdb/freshet/raft/transport"
)

const (
	logCacheBytes    = 16 << 20
	applyWindowBytes = 2 * MaxCommandBytes
	// closeGrace bounds each step of Close that waits for the machine, which may be waiting for disk space.
	closeGrace = 3 * time.Second
)

// Node is one member of a cluster.
type Node struct {
	config    Config
	log       *logstore.Store
	stable    *patientStore
	port      *transport.Port
	transport *transport.Transport
	inbox     *transport.Inbox
	raft      *hashiraft.Raft
	peers     *peerClient

	queue     *queue
	applier   *applier
	compactor *compactor
	space     spaceGuard
	leaders   leaderWatch
	barriers  rounds[barrierPoint]
	quorum    quorum
	caughtUp  atomic.Bool // has passed a barrier since Open

	opened        time.Time
	reportRefusal sync.Once

	running context.Context
	stop    context.CancelFunc
	drained chan struct{} // closed once the queue is closed and all of it has settled
	workers sync.WaitGroup
	close   func() error
}

// Open starts a node. A sole voter has applied its whole log when Open returns, and leads unless its disk is failing.
// Any other node catches up in the background: see Ready.
func Open(config Config) (*Node, error) {
	config = config.withDefaults()
	log, err := logstore.Open(config.Files, config.Dir, logstore.Options{SegmentBytes: config.LogBytes / 8, CacheBytes: logCacheBytes})
	if err != nil {
		return nil, fmt.Errorf("open the Raft log: %w", err)
	}
	port, err := transport.Listen(transport.Options{
		ID: log.NodeID(), Address: config.Address, Advertise: config.Advertise, Secret: config.Secret, Dial: config.Dial,
	})
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	n := &Node{config: config, log: log, port: port, queue: newQueue(config.QueueBytes), drained: make(chan struct{}), opened: time.Now()}
	n.running, n.stop = context.WithCancel(context.Background())
	n.close = sync.OnceValue(n.shutDown)
	if err := n.start(); err != nil {
		n.stop()
		port.Close()
		return nil, errors.Join(err, log.Close())
	}
	if err := n.resumeAsSoleVoter(); err != nil {
		return nil, errors.Join(err, n.halt())
	}
	n.workers.Go(n.servePeers)
	n.workers.Go(n.sendBatches)
	n.workers.Go(n.keepOffice)
	n.workers.Go(n.catchUp)
	n.workers.Go(n.report)
	n.workers.Go(func() { n.compactor.run(n.running) })
	for n.soleVoter() && !n.leads() && n.diskFailure() == nil && n.applier.failure() == nil {
		time.Sleep(time.Millisecond)
	}
	return n, nil
}

func (n *Node) start() (err error) {
	if err := n.bootstrap(); err != nil {
		return err
	}
	n.applier = &applier{machine: n.config.Machine, queue: n.queue, self: n.ID(), logger: n.config.Logger}
	n.applier.resumeAt(n.log.Marker().Index)
	n.stable = &patientStore{Store: n.log, connected: n.running, logger: n.config.Logger}
	n.peers = newPeerClient(n.port)
	n.barriers.work = n.findBarrierPoint
	snapshots := &snapshots{log: n.log, applier: n.applier}
	n.compactor = newCompactor(n, snapshots)

	logger := libraryLogger(n.running, n.config.Logger)
	started := make(chan struct{})
	defer close(started)
	n.transport, n.inbox = transport.New(n.port, logger, func(peer transport.Peer, term uint64) bool {
		<-started
		return n.replicatesTo(peer, term)
	})
	n.quorum.transport = n.transport
	n.raft, err = hashiraft.NewRaft(libraryConfig(n.config, n.ID(), logger), n.applier, n.log, n.stable, snapshots, n.transport)
	if err != nil {
		return errors.Join(err, n.transport.Close())
	}
	n.leaders.watch(n.raft)
	n.workers.Go(func() { n.inbox.Run(n.raft, n.log, n.applyCeiling) })
	return nil
}

// applyCeiling is the last entry that a follower may hold in memory for its machine.
func (n *Node) applyCeiling() uint64 {
	beyond := n.log.BytesAfter(n.applier.applied.index.Load()) - applyWindowBytes
	if beyond <= 0 {
		return math.MaxUint64
	}
	return n.log.IndexBefore(beyond)
}

// ID returns the node's name in the cluster. It is random, and lasts as long as the node's folder.
func (n *Node) ID() string { return n.port.Self().ID }

// Address returns where peers reach the node.
func (n *Node) Address() string { return n.port.Self().Address }

// Close finishes the commands already submitted, if it can within seconds, and stops the node.
// It does not hand leadership over: call TransferLeadership first.
func (n *Node) Close() error { return n.close() }

func (n *Node) shutDown() error {
	n.queue.close()
	grace, cancel := context.WithTimeout(n.running, closeGrace)
	defer cancel()
	select {
	case <-n.drained:
		n.compactor.beforeClose(grace)
	case <-grace.Done():
	}
	return n.halt()
}

func (n *Node) halt() error {
	n.port.Close()
	n.stop()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = n.raft.Shutdown().Error() // always nil
		n.workers.Wait()
	}()
	wait.Until(context.Background(), stopped, closeGrace)
	n.applier.halt(errClosed())
	return n.log.Close()
}
