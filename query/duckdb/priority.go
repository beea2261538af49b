package duckdb

import "runtime"

// yielder is a thread that gives way to the rest of the node. It does one piece of work at a time.
type yielder struct {
	work chan func()
	done chan struct{}
}

func startYielder() yielder {
	y := yielder{make(chan func()), make(chan struct{})}
	go y.serve(make(chan struct{}))
	return y
}

// serve closes placed once it has a thread.
func (y yielder) serve(placed chan struct{}) {
	// A priority cannot be raised again, so the thread stays locked and ends with this goroutine.
	runtime.LockOSThread()
	if onMainThread() { // whose priority tools show as the process's
		elsewhere := make(chan struct{})
		go y.serve(elsewhere)
		<-elsewhere
		runtime.UnlockOSThread()
		return
	}
	close(placed)
	lowerPriority()
	for work := range y.work {
		work()
		y.done <- struct{}{}
	}
}

func (y yielder) do(work func()) {
	y.work <- work
	<-y.done
}

func (y yielder) stop() { close(y.work) }

// yielding does some work on a yielder of its own.
func yielding(work func()) {
	y := startYielder()
	defer y.stop()
	y.do(work)
}
