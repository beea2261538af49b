package client_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/internal/orders"
)

// BenchmarkCalls has client and node in one process, and reports the CPU time of both.
func BenchmarkCalls(b *testing.B) {
	_, container := open[json.RawMessage](b)
	documents, ids := make([]json.RawMessage, 20_000), make([]string, 20_000)
	for n := range documents {
		documents[n], ids[n] = orders.Append(nil, n, 0), orders.ID(n)
	}
	must(container.Load(b.Context(), slices.Values(documents)))
	b.Run("backlog", func(b *testing.B) {
		before := cpuNanos()
		for b.Loop() {
			count(container.Feed(b.Context(), client.FeedOptions{AllVersions: true}))
		}
		b.ReportMetric(float64(cpuNanos()-before)/float64(b.N*len(documents)), "cpu-ns/change")
	})
	for name, call := range map[string]func(b *testing.B, n int){
		"read":   func(b *testing.B, n int) { must(container.Read(b.Context(), ids[n])) },
		"upsert": func(b *testing.B, n int) { must(container.Upsert(b.Context(), documents[n])) },
	} {
		for _, callers := range []int{1, 64} {
			b.Run(fmt.Sprintf("%s/%d", name, callers), func(b *testing.B) {
				b.ReportAllocs()
				var made atomic.Int64
				var running sync.WaitGroup
				before := cpuNanos()
				for range callers {
					running.Go(func() {
						for made.Add(1) <= int64(b.N) {
							call(b, rand.N(len(documents)))
						}
					})
				}
				running.Wait()
				b.ReportMetric(float64(cpuNanos()-before)/float64(b.N), "cpu-ns/op")
			})
		}
	}
}

func cpuNanos() int64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}
