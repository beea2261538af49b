package feed

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

// Cluster is what streams need of the node around them.
type Cluster interface {
	// Confirm fails unless the node has every write acknowledged before the call, and the caller may still read c.
	Confirm(ctx context.Context, c *docstore.Container) error
	// Propose commits a command and returns its error, once it is applied on this node.
	Propose(ctx context.Context, command []byte) error
}

// Options tune Feeds. The zero value gives the defaults.
type Options struct {
	// Heartbeat is how often a stream outside a group confirms that it is current, and reports its position: 5 s.
	Heartbeat time.Duration
	// HeadStart is the longest that a new stream holds retention back: a minute.
	HeadStart time.Duration
}

// Feeds serves the streams and the consumer groups of one node.
type Feeds struct {
	store   *docstore.Store
	cluster Cluster
	options Options
	keys    keyWatch

	wide                       chan struct{} // has an element for each stream that may make wide batches
	narrowBatches, wideBatches sync.Pool

	running context.Context
	stop    context.CancelFunc
}

// New returns the feeds of a store.
func New(store *docstore.Store, cluster Cluster, options Options) *Feeds {
	options.Heartbeat = cmp.Or(options.Heartbeat, 5*time.Second)
	options.HeadStart = cmp.Or(options.HeadStart, time.Minute)
	f := &Feeds{store: store, cluster: cluster, options: options, wide: make(chan struct{}, wideStreams)}
	f.keys.store, f.keys.containers = store, map[uint64]*keyScanner{}
	f.narrowBatches.New = func() any { return new(Batch) }
	f.wideBatches.New = f.narrowBatches.New
	f.running, f.stop = context.WithCancel(context.Background())
	return f
}

// Stop ends all streams, later ones too, with fault.Unavailable. It does not wait for them.
func (f *Feeds) Stop() { f.stop() }

// Read hands batches of c's changes to deliver, one at a time, until the request is served, ctx ends or deliver fails.
// The first batch is empty and comes at once, so an error before it concerns the request itself.
func (f *Feeds) Read(ctx context.Context, c *docstore.Container, request wire.FeedRequest, deliver func(*Batch) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(f.running, func() {
		cancel(fault.New(fault.Unavailable, "the node is stopping: resume from the last token, here or on another node"))
	})()
	key, err := c.Definition.Key.ParsePrefix(request.PartitionKey)
	if err != nil {
		return err
	}
	s := &stream{
		feeds: f, container: c, request: request, deliver: deliver, heartbeat: f.options.Heartbeat, confirmed: time.Now(),
		at: token{epoch: f.store.View().Epoch, container: c.ID}, prefix: []byte(c.Definition.Key.Prefix(key)),
	}
	defer s.close()
	switch {
	case request.Group == "":
		err = s.run(ctx)
	case key != "":
		err = fault.New(fault.Invalid, "a consumer group reads all partition keys: leave out the group or the key")
	default:
		err = (&member{stream: s}).run(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
