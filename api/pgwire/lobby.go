package pgwire

import (
	"container/list"
	"io"
	"sync"
)

// maxStrangers is how many connections may be open that have not shown a key yet.
const maxStrangers = 1000

// lobby holds those connections. When it is full the oldest is closed, so that silent ones keep no client out.
type lobby struct {
	mu      sync.Mutex
	waiting list.List
}

// enter adds a connection until leave is called, which may happen more than once.
func (l *lobby) enter(socket io.Closer) (leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting.Len() >= maxStrangers {
		_ = l.waiting.Remove(l.waiting.Front()).(io.Closer).Close() // its goroutine ends on the failed read
	}
	place := l.waiting.PushBack(socket)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting.Remove(place)
	}
}
