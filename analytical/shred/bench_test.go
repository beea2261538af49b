//go:build unix

package shred_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/orders"
)

const benchRows = 50_000

func orderRows(count int) []shred.Row {
	docs := make([]string, count)
	for i := range docs {
		docs[i] = string(orders.Append(nil, i, 0))
	}
	return rowsOf(docs...)
}

// flatRows makes documents with 20 of so many keys each.
func flatRows(keys int) []shred.Row {
	random, docs := rand.New(rand.NewPCG(1, 1)), make([]string, benchRows)
	for i := range docs {
		members := make([]string, 20)
		for j := range members {
			key := j*keys/20 + random.IntN(keys/20)
			members[j] = fmt.Sprintf([]string{`"key%04d":%d`, `"key%04d":"value %d"`}[key%2], key, random.IntN(1e6))
		}
		docs[i] = "{" + strings.Join(members, ",") + "}"
	}
	return rowsOf(docs...)
}

// cpuSeconds, unlike the clock, is not disturbed by other programs.
func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	expect.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func benchmarkFiles(b *testing.B, rows []shred.Row, purpose shred.Purpose) {
	state, size := observe(b, schema.NewState(), rows), int64(0)
	b.ReportAllocs()
	start := cpuSeconds(b)
	for b.Loop() {
		w := shred.NewWriter(io.Discard, state.Layout(), shred.Options{Purpose: purpose})
		for _, row := range rows {
			if err := errors.Join(state.Observe(row.Seq, row.ID, row.Doc), w.Write(row)); err != nil {
				b.Fatal(err)
			}
		}
		expect.NoError(b, w.Close())
		size = w.Size()
	}
	b.ReportMetric(float64(b.N*len(rows))/(cpuSeconds(b)-start), "docs/cpu-s")
	b.ReportMetric(float64(size)/float64(len(rows)), "file-B/doc")
}

func BenchmarkOrders(b *testing.B) { benchmarkFiles(b, orderRows(benchRows), shred.ForSync) }
func BenchmarkOrdersCompacted(b *testing.B) {
	benchmarkFiles(b, orderRows(benchRows), shred.ForCompaction)
}
func BenchmarkOneRowTail(b *testing.B)   { benchmarkFiles(b, orderRows(1), shred.ForTail) }
func BenchmarkRegular(b *testing.B)      { benchmarkFiles(b, flatRows(20), shred.ForSync) }
func BenchmarkSparse(b *testing.B)       { benchmarkFiles(b, flatRows(5000), shred.ForSync) }
func BenchmarkSparseNoRest(b *testing.B) { benchmarkFiles(b, flatRows(1000), shred.ForSync) }
