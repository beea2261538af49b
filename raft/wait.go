package raft

import (
	"sync"
	"sync/atomic"
)

// signal wakes the reader of a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// progress is a rising index that can be waited for.
type progress struct {
	index atomic.Uint64
	mu    sync.Mutex
	moved chan struct{} // nil while nobody waits
}

func (p *progress) advance(index uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.index.Store(max(index, p.index.Load()))
	if p.moved != nil {
		close(p.moved)
		p.moved = nil
	}
}

// short returns nil if index is reached, and otherwise a channel that the next advance closes.
func (p *progress) short(index uint64) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.index.Load() >= index {
		return nil
	}
	if p.moved == nil {
		p.moved = make(chan struct{})
	}
	return p.moved
}

// rounds shares runs of some work among callers. Each caller gets the result of a run that began after its call.
type rounds[T any] struct {
	work func() T

	mu      sync.Mutex
	waiting []chan<- T
	running bool
}

// join sends the result of the next run to a channel, which must have room for it.
func (r *rounds[T]) join(result chan<- T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = append(r.waiting, result)
	if !r.running {
		r.running = true
		go r.run()
	}
}

func (r *rounds[T]) run() {
	for {
		r.mu.Lock()
		callers := r.waiting
		r.waiting, r.running = nil, len(callers) > 0
		r.mu.Unlock()
		if len(callers) == 0 {
			return
		}
		result := r.work()
		for _, caller := range callers {
			caller <- result
		}
	}
}
