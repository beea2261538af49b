package feed

import (
	"sync"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
)

const (
	// keyScanPause makes one scan serve many commits.
	keyScanPause = 2 * time.Millisecond
	// keyScanLinger is how often a scanner in a quiet container looks whether anybody still waits.
	keyScanLinger = time.Second
)

// keyWatch lets streams that want one partition key sleep through the commits to others. One scanner a container
// reads the new changes and looks their keys up, so the cost of a commit does not depend on how many wait.
type keyWatch struct {
	store *docstore.Store

	mu         sync.Mutex
	containers map[uint64]*keyScanner
}

type keyScanner struct {
	position uint64 // the last seq examined
	waiters  map[string]map[*keyWaiter]struct{}
}

type keyWaiter struct {
	prefix  string
	clear   uint64 // nothing that it wants lies between where it entered and here
	woken   chan struct{}
	scanner *keyScanner // nil once it has stopped waiting
}

// enter waits for a change after the given seq whose key starts with prefix. The caller must leave.
func (w *keyWatch) enter(c *docstore.Container, prefix string, after uint64) *keyWaiter {
	waiter := &keyWaiter{prefix: prefix, clear: after, woken: make(chan struct{})}
	w.mu.Lock()
	defer w.mu.Unlock()
	scanner := w.containers[c.ID]
	if scanner == nil {
		scanner = &keyScanner{position: after, waiters: map[string]map[*keyWaiter]struct{}{}}
		w.containers[c.ID] = scanner
		go w.run(c.ID, scanner)
	}
	if scanner.position > after {
		close(waiter.woken) // it must read for itself what the scanner has passed
		return waiter
	}
	if scanner.waiters[prefix] == nil {
		scanner.waiters[prefix] = map[*keyWaiter]struct{}{}
	}
	scanner.waiters[prefix][waiter], waiter.scanner = struct{}{}, scanner
	return waiter
}

// leave returns the seq after which the waiter's stream goes on.
func (w *keyWatch) leave(waiter *keyWaiter) uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if waiter.scanner != nil {
		waiter.scanner.release(waiter)
	}
	return waiter.clear
}

func (k *keyScanner) release(waiter *keyWaiter) {
	if delete(k.waiters[waiter.prefix], waiter); len(k.waiters[waiter.prefix]) == 0 {
		delete(k.waiters, waiter.prefix)
	}
	waiter.clear, waiter.scanner = max(waiter.clear, k.position), nil
	close(waiter.woken)
}

func (k *keyScanner) releaseAll() {
	for _, waiters := range k.waiters {
		for waiter := range waiters {
			k.release(waiter)
		}
	}
}

// run ends when nobody waits. On any trouble it wakes everybody, and each stream meets the cause by itself.
func (w *keyWatch) run(containerID uint64, k *keyScanner) {
	for {
		select {
		case <-w.store.Changed(containerID, k.position):
		case <-time.After(keyScanLinger):
		}
		complete := w.scan(containerID, k)
		time.Sleep(keyScanPause)
		w.mu.Lock()
		if !complete || len(k.waiters) == 0 {
			k.releaseAll()
			delete(w.containers, containerID)
			w.mu.Unlock()
			return
		}
		w.mu.Unlock()
	}
}

func (w *keyWatch) scan(containerID uint64, k *keyScanner) (complete bool) {
	view := w.store.View()
	c, err := view.ContainerByID(containerID)
	if err != nil {
		return false
	}
	for change, err := range c.Feed.Scan(k.position, view.Position(c.ID)) {
		if err != nil || change.Seq != k.position+1 {
			return false
		}
		w.mu.Lock()
		k.examine(change)
		w.mu.Unlock()
	}
	return k.position == view.Position(c.ID)
}

func (k *keyScanner) examine(change *changefeed.Change) {
	if change.Purged {
		k.releaseAll()
	}
	key := change.PartitionKey
	for i, b := range key {
		// A wanted prefix ends with a comma, or is the whole key.
		if b == ',' || i == len(key)-1 {
			for waiter := range k.waiters[string(key[:i+1])] {
				k.release(waiter)
			}
		}
	}
	k.position = change.Seq
}
