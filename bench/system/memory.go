package system

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"
)

// Memory is what a process holds, in megabytes. Pages of mapped files count.
type Memory struct{ Resident, Peak float64 }

// MemoryOf reads the memory of a running process.
func MemoryOf(pid int) (Memory, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return Memory{}, err
	}
	status, err := process.NewStatus()
	return Memory{Resident: float64(status.VmRSS) / 1e6, Peak: float64(status.VmHWM) / 1e6}, err
}

// WatchAnonymous follows the memory of a process that the kernel cannot drop, for which it keeps no peak itself.
// The result gives the most that was seen, in megabytes. Watching ends with ctx or with the process.
func WatchAnonymous(ctx context.Context, pid int) (peak func() float64) {
	var most atomic.Uint64
	go func() {
		for process, err := procfs.NewProc(pid); err == nil && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			var status procfs.ProcStatus
			status, err = process.NewStatus()
			most.Store(max(most.Load(), status.RssAnon))
		}
	}()
	return func() float64 { return float64(most.Load()) / 1e6 }
}
