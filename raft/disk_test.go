package raft

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/raft/logstore/faultfs"
)

func TestAcknowledgedWritesSurviveAPowerCut(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, files := rand.New(rand.NewPCG(seed, 0)), faultfs.New()
			n := start(t, Config{Files: files, LogBytes: 32 << 10})
			var writers sync.WaitGroup
			defer writers.Wait()
			for writer := range 4 {
				writers.Go(func() { n.write(t, numbered(fmt.Sprint(writer, strings.Repeat("-", 700)), 30)...) })
			}
			writers.Go(func() { expect.NoError(t, n.EraseLog(t.Context())) })
			for target := random.IntN(120); len(n.machine.commands()) < target; {
				n.write(t, "filler")
			}

			// Whatever is applied may have been acknowledged.
			n.machine.gate.Lock()
			applied := n.machine.commands()
			config := Config{Files: files.PowerCut(random), Machine: n.machine.afterCrash()}
			n.machine.gate.Unlock()
			if recovered := start(t, config).machine.commands(); !slices.Equal(recovered[:min(len(applied), len(recovered))], applied) {
				t.Errorf("%d commands were applied, and %d recovered", len(applied), len(recovered))
			}
		})
	}
}

func TestFullDiskRefusesWritesAndRecovers(t *testing.T) {
	failWrites := func(suffix string) func(*faultfs.FS) {
		return func(files *faultfs.FS) {
			files.Fail(func(op faultfs.Op, name string) error {
				if op == faultfs.Write && strings.HasSuffix(name, suffix) {
					return syscall.ENOSPC
				}
				return nil
			})
		}
	}
	for name, fill := range map[string]func(*faultfs.FS){
		"nearly full":          func(files *faultfs.FS) { files.SetFree(1 << 20) },
		"appends fail":         failWrites(".log"),
		"even overwrites fail": failWrites(""),
	} {
		t.Run(name, func(t *testing.T) {
			files := faultfs.New()
			n := start(t, Config{Files: files})
			n.write(t, "before")
			fill(files)
			for round := range 2 {
				for range 3 {
					_, err := n.Propose(bounded(t), make([]byte, spaceCredit))
					expect.ErrorIs(t, err, fault.DiskFull)
					n.holds(t, "before")
				}
				expect.ErrorIs(t, n.Status().Problem, fault.DiskFull)
				if round == 0 {
					n = n.restart(t)
				}
			}

			files.Fail(nil)
			files.SetFree(1 << 30)
			expect.Eventually(t, "the problem clears", func() bool { return n.Status().Problem == nil })
			n.write(t, "after")
			n.restart(t).holds(t, "before", "after")
		})
	}
}

func TestAppendThatCannotBeUndoneHasAnUnknownOutcome(t *testing.T) {
	files := faultfs.New()
	n := start(t, Config{Files: files})
	files.Fail(func(op faultfs.Op, name string) error {
		if op != faultfs.Write && strings.HasSuffix(name, ".log") {
			return syscall.EIO
		}
		return nil
	})
	_, err := n.Propose(bounded(t), []byte("written but not synced"))
	expect.ErrorIs(t, err, fault.OutcomeUnknown)
	n.holds(t)
}
