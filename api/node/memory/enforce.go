package memory

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/prometheus/procfs"

	"github.com/freshetdb/freshet/internal/wait"
)

const (
	// garbageAllowance is how much more garbage may build up between collections. A node keeps its data in files, so its
	// live heap is small, and the collector would otherwise run hundreds of times a second under load.
	garbageAllowance = 128 << 20

	// The pause shrinks with the room that is left. One read of a mapped file can make 2 MiB of it resident.
	heapGrowth, mappedGrowth = 4 << 20, 32 << 20 // in a millisecond
	minPause, maxPause       = 2 * time.Millisecond, time.Second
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

// MappedFiles are files that a process reads through its memory.
type MappedFiles interface {
	MappedBytes() int64
	// ReleasePages takes them out of resident memory.
	ReleasePages()
}

// Watch releases the files whenever the process nears the limit and they have a part in that. It returns when ctx
// ends, or at once on a system that does not tell a process's memory.
func (p Plan) Watch(ctx context.Context, files MappedFiles) {
	self, err := procfs.Self()
	if err != nil {
		return
	}
	for pause := minPause; wait.For(ctx, pause); {
		pause = maxPause
		if pages, err := self.Statm(); err == nil {
			pause = p.check(files, int64(pages.ResidentBytes()), int64(pages.Shared)*int64(os.Getpagesize()))
		}
	}
}

// check releases the files if that is due, and returns a pause in which the process cannot grow past the limit.
func (p Plan) check(files MappedFiles, resident, mapped int64) time.Duration {
	if resident > p.Limit-p.Limit/8 && mapped > programBytes {
		files.ReleasePages()
	}
	room := p.Limit - resident
	milliseconds := max(room/(heapGrowth+mappedGrowth), (room-files.MappedBytes())/heapGrowth)
	return min(max(time.Duration(milliseconds)*time.Millisecond, minPause), maxPause)
}
