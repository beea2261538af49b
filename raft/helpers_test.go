package raft

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expect"
)

// journal is a machine that lists its commands. The result of a command is its place in the list, from 1.
type journal struct {
	gate sync.RWMutex // locking it stalls Apply

	mu          sync.Mutex
	state       journalState
	durable     journalState
	entries     int
	checkpoints int
	restores    int
	lastNow     int64
}

type journalState struct {
	Index    uint64
	Commands []string
}

func (j *journal) Apply(index uint64, now int64, commands [][]byte) []any {
	j.gate.RLock()
	defer j.gate.RUnlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	if index <= j.state.Index {
		panic(fmt.Sprintf("entry %d applied after %d", index, j.state.Index))
	}
	j.state.Index, j.lastNow = index, now
	j.entries++
	var results []any
	for _, command := range commands {
		j.state.Commands = append(j.state.Commands, string(command))
		results = append(results, len(j.state.Commands))
	}
	return results
}

func (j *journal) AppliedIndex() uint64 { return look(j, func() uint64 { return j.state.Index }) }

func (j *journal) Checkpoint() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.durable = journalState{j.state.Index, slices.Clip(j.state.Commands)}
	j.checkpoints++
	return nil
}

func (j *journal) OpenSnapshot() (io.ReadCloser, int64, error) {
	data, err := json.Marshal(j.afterCrash().state)
	return io.NopCloser(bytes.NewReader(data)), int64(len(data)), err
}

func (j *journal) Restore(r io.Reader) error {
	var state journalState
	if err := json.NewDecoder(r).Decode(&state); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.state = state
	j.restores++
	return nil
}

func (j *journal) afterCrash() *journal {
	return look(j, func() *journal { return &journal{state: j.durable, durable: j.durable} })
}

func (j *journal) commands() []string {
	return look(j, func() []string { return slices.Clip(j.state.Commands) })
}

func look[T any](j *journal, read func() T) T {
	j.mu.Lock()
	defer j.mu.Unlock()
	return read()
}

// testNode is a node with its machine.
type testNode struct {
	*Node
	machine *journal
}

func start(t testing.TB, config Config) testNode {
	t.Helper()
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	if config.Machine == nil {
		config.Machine = &journal{}
	}
	node, err := Open(config)
	expect.NoError(t, err)
	t.Cleanup(func() { _ = node.Close() })
	return testNode{node, config.Machine.(*journal)}
}

// restart opens the node again, on a new port unless it was given one, with the machine at its last checkpoint.
func (n testNode) restart(t *testing.T) testNode {
	t.Helper()
	expect.NoError(t, n.Close())
	config := n.config
	config.Machine = n.machine.afterCrash()
	return start(t, config)
}

// write proposes commands and checks that each result is its own.
func (n testNode) write(t *testing.T, commands ...string) {
	t.Helper()
	for _, command := range commands {
		result, err := n.Propose(bounded(t), []byte(command))
		expect.NoError(t, err)
		if got := n.machine.commands()[result.(int)-1]; got != command {
			t.Fatalf("%.20q got the result of %.20q", command, got)
		}
	}
}

// holds checks the machine after a barrier.
func (n testNode) holds(t *testing.T, want ...string) {
	t.Helper()
	expect.NoError(t, n.Barrier(bounded(t)))
	if got := n.machine.commands(); !slices.Equal(got, want) {
		t.Fatalf("node holds %d commands %.20q, want %d %.20q", len(got), got, len(want), want)
	}
}

func numbered(prefix string, count int) (commands []string) {
	for i := range count {
		commands = append(commands, fmt.Sprint(prefix, i))
	}
	return commands
}

const testLimit = 30 * time.Second

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testLimit)
	t.Cleanup(cancel)
	return ctx
}
