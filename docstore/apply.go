package docstore

import (
	"errors"
	"time"

	"github.com/tidwall/btree"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/index"
)

const (
	firstRetryDelay = 10 * time.Millisecond
	maxRetryDelay   = time.Second
)

// applier holds what one log entry has changed so far, none of which readers see.
type applier struct {
	store    *Store
	before   *View
	now      int64
	catalog  *catalog
	progress *btree.Map[uint64, Progress]
	batch    *index.Batch
	written  map[uint64]*changefeed.Feed
}

// scratch is memory that one entry passes on to the next.
type scratch struct {
	write       write
	transaction transaction
}

// abandoned unwinds an Apply that cannot go on while the store is closing.
type abandoned struct{}

// Apply runs the commands of one log entry, and returns an *Outcome for each. It waits while checkpoints are
// behind or the disk fails, and returns nil only if the store is closed meanwhile.
func (s *Store) Apply(entry uint64, now int64, commands [][]byte) (outcomes []any) {
	s.applyMu.Lock()
	defer s.applyMu.Unlock()
	for s.backlog >= 2*s.options.CheckpointBytes && !s.isClosing() {
		s.backlogShrank.Wait()
	}
	if s.isClosing() {
		return nil
	}
	v := s.View()
	a := &applier{store: s, before: v, now: max(now, v.Time, 1), catalog: v.catalog, progress: v.progress, written: map[uint64]*changefeed.Feed{}}
	// Half an entry must never reach a checkpoint.
	s.torn = true
	defer a.end()
	a.insist(func() (err error) {
		a.batch, err = v.index.Begin()
		return err
	})

	results, all := make([]any, len(commands)), make([]Outcome, len(commands))
	for i, data := range commands {
		all[i].Err = a.run(data, &all[i])
		results[i] = &all[i]
	}
	a.publish(entry)
	s.torn = false
	return results
}

func (a *applier) end() {
	if a.batch != nil {
		a.batch.Close()
	}
	if r := recover(); r != nil && r != any(abandoned{}) {
		panic(r)
	}
}

func (a *applier) run(data []byte, outcome *Outcome) error {
	scratch := &a.store.scratch.write
	defer func() { // these point into the command
		clear(scratch.steps)
		scratch.voidedBy = nil
	}()
	cmd, err := decodeCommand(data, scratch)
	if errors.Is(err, errNewerCommand) {
		a.insist(func() error { return err })
	}
	if err != nil {
		return err
	}
	return cmd.apply(a, outcome)
}

func (a *applier) publish(entry uint64) {
	s := a.store
	for _, feed := range a.written {
		a.insist(feed.Flush)
	}
	v := newView(entry, a.now, a.catalog, a.progress, a.before.index)
	a.batch.Publish(func() { s.view.Store(v) })
	if a.catalog != a.before.catalog {
		s.watchers.wakeAll(v)
	} else {
		for id := range a.written {
			s.watchers.wake(v, id)
		}
	}
	if s.backlog >= s.options.CheckpointBytes {
		select {
		case s.checkpointDue <- struct{}{}:
		default:
		}
	}
}

// insist repeats an I/O operation until it works. Its error cannot be a result, because other nodes do not have it.
func (a *applier) insist(operation func() error) {
	err := operation()
	if err == nil {
		return
	}
	s := a.store
	s.options.Logger.Error("writes are paused until this is resolved", "error", err)
	for delay := firstRetryDelay; err != nil; delay = min(2*delay, maxRetryDelay) {
		s.applyFailure.set(err)
		select {
		case <-s.closing:
			panic(abandoned{})
		case <-time.After(delay):
		}
		err = operation()
	}
	s.applyFailure.set(nil)
	s.options.Logger.Info("writes have resumed")
}

func (a *applier) changeCatalog(change func(*catalog)) {
	a.catalog = a.catalog.next()
	change(a.catalog)
	a.catalog.arrange()
}

func (a *applier) progressOf(container uint64) Progress {
	progress, _ := a.progress.Get(container)
	return progress
}

// changeProgress returns the entry's own copy, which shares what it does not change.
func (a *applier) changeProgress() *btree.Map[uint64, Progress] {
	if a.progress == a.before.progress {
		a.progress = a.progress.Copy()
	}
	return a.progress
}
