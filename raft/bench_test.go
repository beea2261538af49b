package raft

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet/internal/expect"
)

// forgetful keeps no commands, so that a benchmark measures the node alone.
type forgetful struct{ *journal }

func (forgetful) Apply(_ uint64, _ int64, commands [][]byte) []any { return make([]any, len(commands)) }

func BenchmarkPropose(b *testing.B) {
	for _, callers := range []int{1, 64} {
		b.Run(fmt.Sprint(callers, " callers"), func(b *testing.B) {
			n, err := Open(Config{Dir: b.TempDir(), Machine: forgetful{&journal{}}})
			expect.NoError(b, err)
			defer n.Close()
			proposeFrom(b, callers, n)
		})
	}
}

// BenchmarkThreeNodes has 64 callers on the leader.
func BenchmarkThreeNodes(b *testing.B) {
	config := Config{Secret: []byte("secret"), ElectionTimeout: 5 * time.Second}
	var leader *Node
	for _, how := range []Start{Found, Join, Join} {
		config.Dir, config.Machine, config.Start = b.TempDir(), forgetful{&journal{}}, how
		n, err := Open(config)
		expect.NoError(b, err)
		defer n.Close()
		leader = cmp.Or(leader, n)
		expect.NoError(b, leader.AddNonvoter(b.Context(), n.ID(), n.Address()))
		expect.NoError(b, leader.Promote(b.Context(), n.ID()))
	}
	b.Run("write", func(b *testing.B) { proposeFrom(b, 64, leader) })
	b.Run("barrier", func(b *testing.B) { callFrom(b, 64, leader.Barrier) })
}

func proposeFrom(b *testing.B, callers int, n *Node) {
	command := make([]byte, 1<<10)
	before := n.Status()
	callFrom(b, callers, func(ctx context.Context) error {
		_, err := n.Propose(ctx, command)
		return err
	})
	after := n.Status()
	b.ReportMetric(float64(b.N)/float64(after.Syncs-before.Syncs), "commands/sync")
	b.ReportMetric(float64(after.SyncTime-before.SyncTime)/float64(b.N), "sync-ns/op")
}

func callFrom(b *testing.B, callers int, call func(context.Context) error) {
	var started atomic.Int64
	var wg sync.WaitGroup
	b.ReportAllocs()
	b.ResetTimer()
	for range callers {
		wg.Go(func() {
			for started.Add(1) <= int64(b.N) {
				if err := call(b.Context()); err != nil {
					b.Error(err)
				}
			}
		})
	}
	wg.Wait()
	b.StopTimer()
}
