package memory

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/prometheus/procfs"
)

const (
	// garbageAllowance is how much more garbage may build up between collections. A node keeps its data in files, so its
	// live heap is small, and the collector would otherwise run hundreds of times a second under load.
	garbageAllowance = 128 << 20

	// Reading a mapped file can add some gigabytes a second, so the pause shrinks with the room that is left.
	growthPerMillisecond = 4 << 20
	minPause, maxPause   = 5 * time.Millisecond, time.Second
)

// LimitHeap sets up the collector of the whole process, until undo is called.
func (p Plan) LimitHeap() (undo func()) {
	// The collector counts this as live, but it is never touched, and so takes no memory itself.
	ballast := make([]byte, garbageAllowance)
	before := debug.SetMemoryLimit(p.Heap + garbageAllowance)
	return func() {
		debug.SetMemoryLimit(before)
		runtime.KeepAlive(ballast)
	}
}

// Watch calls release whenever the process nears the limit and mapped files have a part in that. It returns when ctx
// ends, or at once on a system that does not tell a process's memory.
func (p Plan) Watch(ctx context.Context, release func()) {
	self, err := procfs.Self()
	if err != nil {
		return
	}
	p.watch(ctx, release, func() (resident, mapped int64, err error) {
		status, err := self.NewStatus()
		return int64(status.VmRSS), int64(status.RssFile), err
	})
}

func (p Plan) watch(ctx context.Context, release func(), measure func() (resident, mapped int64, err error)) {
	for {
		pause := maxPause
		if resident, mapped, err := measure(); err == nil {
			if resident > p.Limit-p.Limit/8 && mapped > programBytes {
				release()
			}
			pause = min(max(time.Duration((p.Limit-resident)/growthPerMillisecond)*time.Millisecond, minPause), maxPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
