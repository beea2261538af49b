package worker

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
)

// MemoryBytes bounds the memory of a confined process.
const MemoryBytes = 1 << 30

// Confine bounds this process's memory, and has the kernel end it before the node when a machine or container runs out.
// Only Linux enforces either, and a sandbox may refuse them; the process is then still apart from the node.
func Confine() {
	runtime.GOMAXPROCS(2) // the stack of each thread counts against the limit
	debug.SetMemoryLimit(MemoryBytes / 4)
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: MemoryBytes, Max: MemoryBytes})
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
