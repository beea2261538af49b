package memory

import (
	"fmt"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// MinLimit is the least memory that a node runs in.
const MinLimit = 512 << 20

const (
	programBytes = 96 << 20 // code, thread stacks and the idle engine
	minHeap      = 192 << 20
	minSQL       = 64 << 20

	// The most that each buffer gets: more would not make a node faster.
	maxCacheBytes      = 64 << 20
	maxRequestBytes    = 256 << 20
	maxAnswerBytes     = 256 << 20
	maxQueueBytes      = 64 << 20
	maxRowGroupBytes   = 64 << 20
	maxCheckpointBytes = 256 << 20
	maxSlotBytes       = 64 << 20
)

// Wishes are the sizes that the user chose. Nil leaves one to Divide.
type Wishes struct{ Limit, SQL, Cache *int64 }

// Plan gives the shares of a limit, in bytes. In the zero value each part has its own default.
type Plan struct {
	Limit int64
	SQL   int64 // the engine's, outside the heap
	Heap  int64 // Go's, which holds all that follows

	Cache      int64 // results of queries
	Requests   int64 // bodies in progress
	Answers    int64 // that their clients have yet to take
	Queue      int64 // commands that wait for the log
	RowGroup   int64 // of each Parquet file that is being written
	Slots      int64 // where documents lie in the feeds
	Checkpoint int64 // written between checkpoints; the index's overlay takes about a tenth as much
}

// Divide makes a plan, or says which wish cannot be met.
func Divide(wishes Wishes) (Plan, error) {
	var p Plan
	if wishes.Limit != nil {
		p.Limit = *wishes.Limit
	} else {
		p.Limit = defaultLimit(memlimit.FromSystem, memlimit.FromCgroup)
	}
	if p.Limit < MinLimit {
		return Plan{}, fmt.Errorf("--memory is %s, but a node needs at least %s", size(p.Limit), size(MinLimit))
	}
	// An eighth is for mapped pages, and for what the engine's allocator holds beyond what the engine counts.
	shared := p.Limit - programBytes - p.Limit/8
	cache := chosen(wishes.Cache, 0)
	p.SQL = chosen(wishes.SQL, max(minSQL, min((shared-cache)/20*11, shared-cache-minHeap)))
	if p.SQL+cache > shared-minHeap {
		return Plan{}, fmt.Errorf("--sql-memory of %s and --sql-cache of %s do not fit: --memory is %s, which leaves %s for the two; lower them, or raise --memory",
			size(p.SQL), size(cache), size(p.Limit), size(shared-minHeap))
	}
	p.Heap = shared - p.SQL
	working := p.Heap - cache
	p.Cache = chosen(wishes.Cache, min(working/10, maxCacheBytes))
	p.Requests, p.Answers = min(working/4, maxRequestBytes), min(working/6, maxAnswerBytes)
	p.Queue, p.RowGroup = min(working/8, maxQueueBytes), min(working/10, maxRowGroupBytes)
	p.Checkpoint, p.Slots = min(working/2, maxCheckpointBytes), min(working/16, maxSlotBytes)
	return p, nil
}

// defaultLimit leaves room for the kernel's cache, from which documents and columns are read.
func defaultLimit(machine, group memlimit.Provider) int64 {
	total, _ := machine() // 0 if unknown
	limit := total / 2
	if allowed, err := group(); err == nil {
		limit = min(limit, allowed/4*3)
	}
	return max(int64(limit), MinLimit)
}

func chosen(wish *int64, otherwise int64) int64 {
	if wish == nil {
		return otherwise
	}
	return *wish
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
