package docstore

import "sync"

// watchers holds one channel for each container and position that somebody waits to see passed.
type watchers struct {
	mu      sync.Mutex
	waiting map[uint64]map[uint64]chan struct{}
}

// Changed returns a channel that is closed once the container's position is above after, or it has been dropped,
// or the store has been restored or closed.
func (s *Store) Changed(containerID, after uint64) <-chan struct{} {
	w := &s.watchers
	w.mu.Lock()
	defer w.mu.Unlock()
	if s.isClosing() || s.View().passed(containerID, after) {
		changed := make(chan struct{})
		close(changed)
		return changed
	}
	if w.waiting[containerID] == nil {
		w.waiting[containerID] = map[uint64]chan struct{}{}
	}
	if w.waiting[containerID][after] == nil {
		w.waiting[containerID][after] = make(chan struct{})
	}
	return w.waiting[containerID][after]
}

// passed holds for everything in a nil View.
func (v *View) passed(containerID, after uint64) bool {
	if v == nil {
		return true
	}
	c := v.catalog.byID[containerID]
	return c == nil || c.DroppedAt != 0 || v.Position(containerID) > after
}

func (w *watchers) wake(v *View, containerID uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wakeLocked(v, containerID)
}

// wakeAll wakes everybody if v is nil.
func (w *watchers) wakeAll(v *View) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for containerID := range w.waiting {
		w.wakeLocked(v, containerID)
	}
}

func (w *watchers) wakeLocked(v *View, containerID uint64) {
	for after, changed := range w.waiting[containerID] {
		if v.passed(containerID, after) {
			close(changed)
			delete(w.waiting[containerID], after)
		}
	}
	if len(w.waiting[containerID]) == 0 {
		delete(w.waiting, containerID)
	}
}
