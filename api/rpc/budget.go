package rpc

import (
	"sync"

	pb "github.com/freshetdb/freshet/api/proto/freshet/v1"
	"github.com/freshetdb/freshet/docstore"
)

const (
	// streamBudget is the memory that the unanswered calls of one stream may hold, short of one more call.
	streamBudget = 32 << 20

	callCost      = 4 << 10 // a call may have a goroutine waiting for it
	operationCost = 512     // its result, or its error
)

// costOf estimates the memory that a call holds until it is answered. The document of a read does not count,
// because it is loaded only when it can be sent.
func costOf(call *pb.Call) int64 {
	read := call.GetRead()
	cost := callCost + len(read.GetDatabase()) + len(read.GetContainer()) + len(read.GetId()) + len(read.GetPartitionKey()) +
		len(read.GetConsistency().GetSessionToken())
	operations := call.GetBatch().GetOperations()
	if write := call.GetWrite(); write != nil {
		operations = []*pb.Operation{write.Operation}
	}
	found := 0
	for _, operation := range operations {
		cost += operationCost + len(operation.GetDocument()) + len(operation.GetId()) + len(operation.GetPartitionKey())
		if isRead(operation) {
			found = docstore.MaxPageBytes
		}
	}
	if call.GetWrite().GetReturnDocument() || call.GetBatch().GetReturnDocuments() {
		found += int(patchedBytes(operations))
	}
	return int64(cost + found)
}

// budget accounts for the calls of one stream. One goroutine takes from it.
type budget struct {
	mu      sync.Mutex
	changed sync.Cond
	used    int64
	closed  bool
	settled chan struct{} // closed once the budget is, and all has been given back
}

func newBudget() *budget {
	b := &budget{settled: make(chan struct{})}
	b.changed.L = &b.mu
	return b
}

// tryTake fails if the budget is spent or closed.
func (b *budget) tryTake(cost int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.used >= streamBudget {
		return false
	}
	b.used += cost
	return true
}

// take waits while the budget is spent, and fails if it is closed.
func (b *budget) take(cost int64) bool {
	b.mu.Lock()
	for !b.closed && b.used >= streamBudget {
		b.changed.Wait()
	}
	b.mu.Unlock()
	return b.tryTake(cost)
}

func (b *budget) give(cost int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= cost
	b.announce()
}

func (b *budget) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.announce()
}

func (b *budget) announce() {
	b.changed.Signal()
	if b.closed && b.used == 0 {
		close(b.settled)
	}
}
