package raft

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestSoleVoterLeadsWithoutAnElectionTimeout(t *testing.T) {
	n := start(t, Config{ElectionTimeout: time.Hour})
	before := time.Now().UnixMicro()
	n.write(t, "a", "", "b")
	if now := look(n.machine, func() int64 { return n.machine.lastNow }); now < before || now > time.Now().UnixMicro() {
		t.Errorf("the entry was stamped %d, before or after it was proposed", now)
	}
	firstTerm, id := n.Status().Term, n.ID()

	n = n.restart(t)
	if term, isLeader := n.Leader(); !isLeader || term <= firstTerm || !n.Ready() || n.ID() != id {
		t.Fatalf("after a restart: %+v", n.Status())
	}
	n.holds(t, "a", "", "b")
	if members := n.Members(); len(members) != 1 || members[0].Address != n.Address() || members[0].Role != RoleLeader {
		t.Errorf("members after a change of port: %+v", members)
	}
	if allocations := testing.AllocsPerRun(100, func() { _ = n.Barrier(context.Background()) }); allocations > 0 {
		t.Errorf("a sole voter's barrier allocates %v times", allocations)
	}
}

func TestSoleVoterKeepsLeadingWhileStalled(t *testing.T) {
	n := start(t, Config{ElectionTimeout: 5 * time.Millisecond})
	term, _ := n.Leader()
	n.machine.gate.Lock()
	ctx, cancel := context.WithTimeout(t.Context(), 20*n.config.ElectionTimeout)
	defer cancel()
	_, err := n.Propose(ctx, []byte("slow"))
	expect.ErrorIs(t, err, fault.OutcomeUnknown)
	_, err = n.Propose(ctx, []byte("never started"))
	expect.ErrorIs(t, err, fault.Unavailable)
	n.holds(t)
	n.machine.gate.Unlock()
	n.write(t, "next")
	n.holds(t, "slow", "next")
	if now, isLeader := n.Leader(); now != term || !isLeader {
		t.Errorf("term %d became %d, leader %v", term, now, isLeader)
	}
}

func TestRestartSkipsWhatTheMachineHolds(t *testing.T) {
	n := start(t, Config{})
	n.write(t, "a")
	expect.NoError(t, n.EraseLog(t.Context()))
	n.write(t, "b")
	expect.NoError(t, n.machine.Checkpoint())
	n.write(t, "c")
	n = n.restart(t)
	n.write(t, "d")
	n.holds(t, "a", "b", "c", "d")
}

func TestSubmitsShareEntriesInOrder(t *testing.T) {
	n := start(t, Config{})
	want := numbered(strings.Repeat("x", 1000), 3000)
	var wg sync.WaitGroup
	var buffer []byte
	n.machine.gate.Lock()
	for i, command := range want {
		wg.Add(1)
		buffer = append(buffer[:0], command...)
		n.Submit(buffer, func(result any, err error) {
			defer wg.Done()
			if result != i+1 || err != nil {
				t.Errorf("command %d: %v, %v", i, result, err)
			}
		})
	}
	n.machine.gate.Unlock()
	wg.Wait()
	n.holds(t, want...)
	if entries := look(n.machine, func() int { return n.machine.entries }); entries < 3 || entries > 6 {
		t.Errorf("3 MB of commands took %d entries", entries)
	}
}

func TestLimits(t *testing.T) {
	n := start(t, Config{QueueBytes: 4 << 10})
	n.write(t, strings.Repeat("x", MaxCommandBytes))
	_, err := n.Propose(t.Context(), make([]byte, MaxCommandBytes+1))
	expect.ErrorIs(t, err, fault.TooLarge)

	n.machine.gate.Lock()
	outcomes := make(chan error, 100)
	for range cap(outcomes) {
		n.Submit(make([]byte, 1<<10), func(_ any, err error) { outcomes <- err })
	}
	n.machine.gate.Unlock()
	expect.NoError(t, n.Close())
	accepted := 0
	for range cap(outcomes) {
		if err := <-outcomes; err == nil {
			accepted++
		} else if f := fault.From(err); f.Kind != fault.Overloaded || f.RetryAfter == 0 {
			t.Fatalf("refused with %+v", f)
		}
	}
	if applied := len(n.machine.commands()) - 1; accepted < 3 || accepted > 9 || applied != accepted {
		t.Errorf("accepted %d commands and applied %d", accepted, applied)
	}
	_, err = n.Propose(t.Context(), nil)
	expect.ErrorIs(t, err, fault.Unavailable)
	expect.ErrorIs(t, n.Barrier(t.Context()), fault.Unavailable)
}

func TestLogIsTrimmedByItself(t *testing.T) {
	commands := numbered(strings.Repeat("x", 4<<10), 20)
	for name, config := range map[string]Config{"by size": {LogBytes: 64 << 10}, "when idle": {LogAge: time.Second}} {
		t.Run(name, func(t *testing.T) {
			n := start(t, config)
			n.write(t, commands...)
			expect.Eventually(t, "the log shrinks", func() bool { return n.Status().LogBytes < 32<<10 })
			n.restart(t).holds(t, commands...)
		})
	}
}

func TestEraseLogLeavesNoByte(t *testing.T) {
	n := start(t, Config{})
	n.write(t, "a secret")
	if !folderHolds(t, n.config.Dir, "a secret") {
		t.Fatal("the search cannot see the log")
	}
	var others sync.WaitGroup
	others.Go(func() { n.write(t, numbered("other", 50)...) })
	expect.NoError(t, n.EraseLog(t.Context()))
	others.Wait()
	if folderHolds(t, n.config.Dir, "a secret") {
		t.Error("the entry is still on disk")
	}
	expect.NoError(t, n.EraseLog(t.Context()))
	expect.NoError(t, n.EraseLog(t.Context()))
	n.restart(t).holds(t, slices.Concat([]string{"a secret"}, numbered("other", 50))...)
}

func folderHolds(t *testing.T, dir, text string) bool {
	entries, err := os.ReadDir(dir)
	expect.NoError(t, err)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		expect.NoError(t, err)
		return bytes.Contains(content, []byte(text))
	})
}

func TestLogAndMachineMustBelongTogether(t *testing.T) {
	n := start(t, Config{})
	n.write(t, "a", "b")
	expect.NoError(t, n.EraseLog(t.Context()))
	expect.NoError(t, n.Close())
	for want, config := range map[string]Config{
		"relies on it": {Dir: n.config.Dir, Machine: &journal{}},
		"log is lost":  {Dir: n.config.Dir, Machine: &journal{state: journalState{Index: 99}}},
		"no Raft log":  {Dir: t.TempDir(), Machine: n.machine.afterCrash()},
	} {
		if _, err := Open(config); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	adopted := start(t, Config{Machine: n.machine.afterCrash(), Start: Adopt})
	adopted.write(t, "c")
	adopted.restart(t).holds(t, "a", "b", "c")
}

func TestEntryOfANewerFormatIsNotSkipped(t *testing.T) {
	n := start(t, Config{})
	newer := appendEnvelope(nil, batchID{})
	newer[0]++
	expect.ErrorIs(t, n.commitForPeer(t.Context(), newer).Err, fault.Unavailable)
	n.write(t, "a")

	expect.NoError(t, n.appendEntry(newer).Error())
	_, err := n.Propose(t.Context(), []byte("b"))
	expect.ErrorIs(t, err, fault.Unavailable)
	expect.ErrorIs(t, n.Barrier(t.Context()), fault.Unavailable)
	if status := n.Status(); status.Ready || status.Problem == nil {
		t.Errorf("status: %+v", status)
	}
	expect.NoError(t, n.Close())
	if _, err := Open(n.config); !strings.Contains(fmt.Sprint(err), "newer Freshet") {
		t.Errorf("Open: %v", err)
	}
}
