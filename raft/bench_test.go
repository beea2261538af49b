package raft

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

// forgetful keeps no commands, so that a benchmark measures the node alone.
type forgetful struct{ *journal }

func (forgetful) Apply(_ uint64, _ int64, commands [][]byte) []any { return make([]any, len(commands)) }

func BenchmarkPropose(b *testing.B) {
	for _, callers := range []int{1, 64} {
		b.Run(fmt.Sprint(callers, " callers"), func(b *testing.B) {
			n, err := Open(Config{Dir: b.TempDir(), Machine: forgetful{&journal{}}})
			must(b, err)
			defer n.Close()
			command := make([]byte, 1<<10)
			var started atomic.Int64
			var wg sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range callers {
				wg.Go(func() {
					for started.Add(1) <= int64(b.N) {
						if _, err := n.Propose(b.Context(), command); err != nil {
							b.Error(err)
						}
					}
				})
			}
			wg.Wait()
			b.StopTimer()
			status := n.Status()
			b.ReportMetric(float64(b.N)/float64(status.Syncs), "commands/sync")
			b.ReportMetric(float64(status.SyncTime)/float64(b.N), "sync-ns/op")
		})
	}
}
