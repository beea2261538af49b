package duckdb

import "golang.org/x/sys/unix"

// niceness gives a thread of the engine a third of the weight of one that serves writes.
const niceness = 5

// lowerPriority affects the calling thread, and those that it starts from now on.
func lowerPriority() {
	// The system call gives 20 less the thread's niceness.
	if inverse, err := unix.Getpriority(unix.PRIO_PROCESS, unix.Gettid()); err == nil {
		_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), 20-inverse+niceness) // where it is refused, queries compete as equals
	}
}

func onMainThread() bool { return unix.Gettid() == unix.Getpid() }
