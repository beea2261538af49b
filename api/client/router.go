package client

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	busyProbeInterval = 500 * time.Millisecond
	idleProbeInterval = 10 * time.Second
	probeLimit        = 2 * time.Second // a node that is silent for this long is left, if another serves
)

// router keeps a link to a node that serves.
type router struct {
	config  *Config
	session *session
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup

	current atomic.Pointer[link]
	doubts  chan struct{}

	mu        sync.Mutex
	searching *search
	cluster   string
	members   []string // the addresses that were learned
}

// search is one look at all the nodes, which all who need a link share.
type search struct {
	done chan struct{}
	link *link
	err  error
}

func newRouter(config *Config, session *session) *router {
	r := &router{config: config, session: session, doubts: make(chan struct{}, 1)}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	r.running.Go(r.watch)
	return r
}

func (r *router) close() {
	r.mu.Lock()
	r.cancel(ErrClosed)
	r.mu.Unlock()
	r.running.Wait()
}

func (r *router) link(ctx context.Context) (*link, error) {
	if l := r.current.Load(); l.usable() {
		return l, nil
	}
	return r.replace(ctx, nil)
}

// replace returns a usable link: another than the doubted one, if some other node serves.
func (r *router) replace(ctx context.Context, doubted *link) (*link, error) {
	r.mu.Lock()
	if r.ctx.Err() != nil {
		r.mu.Unlock()
		return nil, errNotSent(ErrClosed)
	}
	if l := r.current.Load(); l.usable() && l != doubted {
		r.mu.Unlock()
		return l, nil
	}
	s := r.searching
	if s == nil {
		s = &search{done: make(chan struct{})}
		r.searching = s
		r.running.Go(func() { r.run(s) })
	}
	r.mu.Unlock()
	select {
	case <-s.done:
		return s.link, s.err
	case <-ctx.Done():
		return nil, errNotSent(ctx.Err())
	}
}

func (r *router) run(s *search) {
	defer close(s.done)
	old := r.current.Load()
	found := r.choose(r.candidates(old))
	switch {
	case old.usable() && !found.node.GetServing():
		found.discard()
		s.link = old
	case found.err != nil:
		s.err = found.err
	default:
		r.learn(found.link, found.node)
		found.link.pipe = newPipe(r.session)
		r.running.Go(func() { found.link.pipe.run(found.link) })
		r.current.Store(found.link)
		if s.link = found.link; old.usable() {
			old.close()
		}
	}
	r.mu.Lock()
	r.searching = nil
	r.mu.Unlock()
}

// doubt has the present node probed at once.
func (r *router) doubt() {
	select {
	case r.doubts <- struct{}{}:
	default:
	}
}

// watch probes the present node, and leaves one that hangs or is cut off.
func (r *router) watch() {
	tick, probed := time.Tick(busyProbeInterval), time.Now()
	for {
		doubted := false
		select {
		case <-tick:
		case <-r.doubts:
			doubted = true
		case <-r.ctx.Done():
			return
		}
		l := r.current.Load()
		if !l.usable() || !doubted && !l.busy() && time.Since(probed) < idleProbeInterval {
			continue
		}
		if node, err := describeNode(r.ctx, l, probeLimit); err == nil && node.Serving {
			r.learn(l, node)
		} else if l.usable() {
			_, _ = r.replace(r.ctx, l) // the calls that are waiting report what is wrong
		}
		probed = time.Now()
	}
}
