package activity

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

// The defaults of Limits.
const (
	DefaultTimeout = 30 * time.Minute
	DefaultStall   = 5 * time.Minute
	DefaultSlow    = 10 * time.Second
	DefaultQueue   = 256
)

const (
	maxRemembered = 1000
	maxTextBytes  = 4 << 10 // of a statement or an error, as listed and logged
)

// Why a query was stopped.
var (
	ErrCancelled = fault.New(fault.Invalid, "the query was cancelled")
	ErrTimeLimit = fault.New(fault.Invalid, "the query passed its time limit")
)

// Limits bound the queries of one node. A zero member has its default.
type Limits struct {
	// Timeout runs from a query's arrival to its last row.
	Timeout time.Duration
	// Stall is how long a client may leave a result unread. While other queries wait for its place, it has a tenth of that.
	Stall time.Duration
	// Slow is the time from which a query is logged.
	Slow time.Duration
	// Concurrency is the number of queries that run at once in a lane, and Queue the number that may wait for it.
	Concurrency, Queue int
}

// DefaultConcurrency is 16, or four a thread.
func DefaultConcurrency() int { return max(16, 4*runtime.GOMAXPROCS(0)) }

// The states of a query.
const (
	Queued    = "queued"
	Running   = "running"
	Finished  = "finished"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// Record describes a query.
type Record struct {
	ID             string    `json:"id"`
	State          string    `json:"state"`
	Key            string    `json:"key"`
	Database       string    `json:"database,omitempty"` // that the key is limited to
	Via            string    `json:"via"`
	Engine         string    `json:"engine"`
	SQL            string    `json:"sql"`
	Started        time.Time `json:"started"`
	QueuedMs       float64   `json:"queuedMs"`
	ElapsedMs      float64   `json:"elapsedMs"`
	Rows           int64     `json:"rows"`
	BytesProcessed int64     `json:"bytesProcessed"`
	Cached         bool      `json:"cached"`
	Error          string    `json:"error,omitempty"`
}

// Viewer is a key that lists or cancels queries. It reaches its own, and an Admin reaches all.
type Viewer struct {
	Key, Database string
	Admin         bool
}

// A revoked key's name can be given to a key with fewer rights, hence the database.
func (v Viewer) reaches(r *Record) bool { return v.Admin || v.Key == r.Key && v.Database == r.Database }

// Board is the queries of one node.
type Board struct {
	// Ended, if it is set before the first query, is told of each that is remembered.
	Ended func(Record)

	limits Limits
	logger *slog.Logger

	mu     sync.Mutex
	open   map[string]*Query
	recent []Record
	lanes  map[string]*lane
}

// NewBoard returns a board with no queries.
func NewBoard(limits Limits, logger *slog.Logger) *Board {
	limits.Timeout = cmp.Or(limits.Timeout, DefaultTimeout)
	limits.Stall = cmp.Or(limits.Stall, DefaultStall)
	limits.Slow = cmp.Or(limits.Slow, DefaultSlow)
	limits.Concurrency = cmp.Or(limits.Concurrency, DefaultConcurrency())
	limits.Queue = cmp.Or(limits.Queue, DefaultQueue)
	return &Board{limits: limits, logger: logger, open: map[string]*Query{}, lanes: map[string]*lane{}}
}

// Start lists a query, and returns the context in which it must run. A timeout above zero shortens its time limit.
func (b *Board) Start(ctx context.Context, record Record, timeout time.Duration) (context.Context, *Query) {
	var id [8]byte
	rand.Read(id[:])
	record.ID, record.State, record.Started, record.SQL = hex.EncodeToString(id[:]), Running, time.Now(), abridge(record.SQL)
	advice := ""
	if timeout <= 0 || timeout >= b.limits.Timeout {
		timeout, advice = b.limits.Timeout, ": narrow it, or raise the node's --sql-timeout"
	}
	q := &Query{board: b, id: record.ID, record: record}
	ctx, q.stop = context.WithCancelCause(ctx)
	q.deadline = time.AfterFunc(timeout, func() { q.stop(fmt.Errorf("%w of %v%s", ErrTimeLimit, timeout, advice)) })
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open[record.ID] = q
	return ctx, q
}

func abridge(text string) string {
	if len(text) <= maxTextBytes {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}

// List returns the open and the recent queries that viewer reaches, newest first.
func (b *Board) List(viewer Viewer) []Record {
	b.mu.Lock()
	records := append([]Record{}, b.recent...)
	for _, q := range b.open {
		records = append(records, q.present())
	}
	b.mu.Unlock()
	records = slices.DeleteFunc(records, func(r Record) bool { return !viewer.reaches(&r) })
	slices.SortFunc(records, func(a, b Record) int { return b.Started.Compare(a.Started) })
	return records
}

// Cancel stops a query that is queued or running.
func (b *Board) Cancel(viewer Viewer, id string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.open[id]
	if q == nil || !viewer.reaches(&q.record) {
		return fault.New(fault.NotFound, "this node is running no query %.40q that the key may cancel: sys.queries lists them, "+
			"and each node has its own", id)
	}
	q.stop(fmt.Errorf("%w by the key %s", ErrCancelled, viewer.Key))
	return nil
}

// Forget drops the queries that have ended, whose statements and errors may quote documents.
func (b *Board) Forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.recent = nil
}
