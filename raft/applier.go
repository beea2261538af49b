package raft

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	hashiraft "github.com/hashicorp/raft"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/raft/logstore"
)

// applier stands between the library and the state machine. It applies each entry once, however often it is offered,
// and reports results to the commands that were submitted here.
type applier struct {
	machine StateMachine
	queue   *queue
	self    string
	logger  *slog.Logger

	applied   progress
	inMachine atomic.Uint64 // the last entry that the machine itself has seen
	term      atomic.Uint64 // of the last command entry offered
	// aloneAt is one more than the index of the membership entry that made this node the only member, or 0.
	aloneAt atomic.Uint64
	halted  atomic.Pointer[fault.Error]

	restoring sync.RWMutex // Restore excludes Apply and Checkpoint
	applying  sync.Mutex
	envelope  envelope
}

// resumeAt takes up a machine that has just been opened or restored, and holds everything through marked.
func (a *applier) resumeAt(marked uint64) {
	a.inMachine.Store(a.machine.AppliedIndex())
	a.applied.advance(max(marked, a.inMachine.Load()))
}

// Apply implements hashiraft.FSM. It returns the entry's term, which the library's future does not tell.
func (a *applier) Apply(entry *hashiraft.Log) any {
	a.step(entry.Index, func() { a.applyCommands(entry) })
	a.term.Store(entry.Term)
	return entry.Term
}

// StoreConfiguration implements hashiraft.ConfigurationStore.
func (a *applier) StoreConfiguration(index uint64, configuration hashiraft.Configuration) {
	a.step(index, func() {
		a.aloneAt.Store(0)
		if len(configuration.Servers) == 1 && string(configuration.Servers[0].ID) == a.self {
			a.aloneAt.Store(index + 1)
		}
		a.applied.advance(index)
	})
}

// step runs apply if the entry at index is new.
func (a *applier) step(index uint64, apply func()) {
	a.restoring.RLock()
	defer a.restoring.RUnlock()
	a.applying.Lock()
	defer a.applying.Unlock()
	if index > a.applied.index.Load() && a.failure() == nil {
		apply()
	}
}

func (a *applier) applyCommands(entry *hashiraft.Log) {
	e := &a.envelope
	if err := e.decode(entry.Data); err != nil {
		a.halt(fmt.Errorf("cannot apply entry %d of the Raft log: %w", entry.Index, err))
		a.logger.Error("stopped applying the log", "error", a.failure())
		return
	}
	defer clear(e.commands)
	// Claiming the batch first lets the next one be synced while this one is applied.
	own := a.queue.claim(e.id)
	var results []any
	if len(e.commands) > 0 {
		results = a.machine.Apply(entry.Index, e.now, e.commands)
	}
	if len(results) != len(e.commands) {
		a.halt(errors.New("the store has closed"))
		if own != nil {
			own.fail(errUnknown(a.failure()))
		}
		return
	}
	if len(results) > 0 {
		a.inMachine.Store(entry.Index)
	}
	a.applied.advance(entry.Index)
	if own != nil {
		for i, done := range own.done {
			done(results[i], nil)
		}
	}
}

// halt stops applying for good: skipping an entry would fork the state.
func (a *applier) halt(cause error) {
	a.halted.CompareAndSwap(nil, fault.New(fault.Unavailable, "%v", cause))
}

func (a *applier) failure() error {
	if cause := a.halted.Load(); cause != nil {
		return cause
	}
	return nil
}

// replay applies the whole log, which is right only for a sole voter. It needs no election, and so no disk space.
func (a *applier) replay(log *logstore.Store) error {
	for index := a.applied.index.Load() + 1; index <= log.Last() && a.failure() == nil; index++ {
		var entry hashiraft.Log
		if err := log.GetLog(index, &entry); err != nil {
			return err
		}
		switch entry.Type {
		case hashiraft.LogCommand:
			a.Apply(&entry)
		case hashiraft.LogConfiguration:
			a.StoreConfiguration(index, hashiraft.DecodeConfiguration(entry.Data))
		}
	}
	return a.failure()
}

func (a *applier) checkpoint() error {
	a.restoring.RLock()
	defer a.restoring.RUnlock()
	if err := a.failure(); err != nil {
		return err
	}
	return a.machine.Checkpoint()
}

// restore brings the machine to index or beyond, from a stream that it consumes.
func (a *applier) restore(index uint64, state io.Reader) error {
	a.restoring.Lock()
	defer a.restoring.Unlock()
	if err := a.failure(); err != nil {
		return err
	}
	if a.applied.index.Load() < index {
		if err := a.machine.Restore(state); err != nil {
			return err
		}
		a.resumeAt(index)
		a.logger.Info("caught up from the leader's snapshot", "entry", a.applied.index.Load())
	}
	_, err := io.Copy(io.Discard, state)
	return err
}

// Snapshot implements hashiraft.FSM.
func (a *applier) Snapshot() (hashiraft.FSMSnapshot, error) { return noState{}, nil }

// Restore implements hashiraft.FSM. The sink has restored the machine already, as the state arrived.
func (a *applier) Restore(io.ReadCloser) error { return nil }
