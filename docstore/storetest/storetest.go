// Package storetest gives a store in a test the log and the clock that a node would.
package storetest

import (
	"bytes"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
)

// Open opens a store that is closed when the test ends. Its clock reads now, in Unix microseconds.
func Open(t testing.TB, dir string, options docstore.Options, now *atomic.Int64) *docstore.Store {
	t.Helper()
	options.Clock = func() time.Time { return time.UnixMicro(now.Load()) }
	store, err := docstore.Open(dir, options)
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, store.Close()) })
	return store
}

// CreateContainer returns the command that makes a container from its JSON definition.
func CreateContainer(database, definition string) ([]byte, error) {
	parsed, err := docstore.ParseDefinition([]byte(definition))
	if err != nil {
		return nil, err
	}
	return docstore.CreateContainerCommand(database, parsed, nil, nil), nil
}

// Entry is one entry of a log.
type Entry struct {
	Now      int64
	Commands [][]byte
}

// Apply gives the entry to a store. It lends copies of the commands and wipes them afterwards, which shows up
// whatever goes on pointing into one.
func (e Entry) Apply(store *docstore.Store, index uint64) (outcomes []*docstore.Outcome) {
	lent := make([][]byte, len(e.Commands))
	for i, command := range e.Commands {
		lent[i] = bytes.Clone(command)
	}
	for i, result := range store.Apply(index, e.Now, lent) {
		clear(lent[i])
		outcomes = append(outcomes, result.(*docstore.Outcome))
	}
	return outcomes
}

// Log holds entries from index 1 on.
type Log []Entry

// Append adds an entry.
func (l *Log) Append(now int64, commands ...[]byte) { *l = append(*l, Entry{now, commands}) }

// Replay applies what a store lacks, and returns the outcomes of the last such entry.
func (l Log) Replay(store *docstore.Store) (last []*docstore.Outcome) {
	for i := store.AppliedIndex(); i < uint64(len(l)); i++ {
		last = l[i].Apply(store, i+1)
	}
	return last
}
