package feed

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

// stall starts streams that stop at their second batch of changes, and returns when they all have.
func (n *node) stall(streams int) {
	var stalled, running sync.WaitGroup
	n.t.Cleanup(running.Wait)
	stalled.Add(streams)
	ctx := n.t.Context()
	for range streams {
		running.Go(func() {
			batches := 0
			_ = n.Read(ctx, n.c, request{}, func(*Batch) error {
				if batches++; batches == 3 {
					stalled.Done()
					<-ctx.Done()
				}
				return ctx.Err()
			})
		})
	}
	stalled.Wait()
}

// writeTriples commits transactions of three documents, so that the later half supersedes the earlier.
func (n *node) writeTriples(count int) {
	for i := range count {
		var steps []string
		for j := range 3 {
			steps = append(steps, fmt.Sprintf(`{"id":"%d-%d","key":"k","value":"%d","pad":%q}`, i%(count/2), j, i, strings.Repeat("x", 1000)))
		}
		n.write(steps...)
	}
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestStalledStreamsHoldLittle(t *testing.T) {
	const streams = 500
	n := newNode(t, Options{})
	n.writeTriples(400)
	before := liveHeap()
	n.stall(streams)
	if each := (liveHeap() - before) / streams; each > 64<<10 {
		t.Errorf("a stalled stream holds %d bytes", each)
	}
}

func TestNarrowBatchesHaveTheSameChanges(t *testing.T) {
	n := newNode(t, Options{})
	n.writeTriples(400)
	n.compact(n.position() * 3 / 4)
	wide := map[request]string{{}: "", {AllVersions: true}: "", {AllVersions: true, From: "snapshot"}: ""}
	for wanted := range wide {
		got, err := n.try(wanted)
		expect.NoError(t, err)
		wide[wanted] = got.String()
	}
	if taken := len(n.wide); taken != 0 {
		t.Fatalf("%d streams that have ended are still wide", taken)
	}
	n.stall(wideStreams)
	for wanted, changes := range wide {
		n.want(wanted, changes)
	}
}
