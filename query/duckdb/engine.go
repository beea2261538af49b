package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/disk"
	"github.com/freshetdb/freshet/internal/fault"
)

// DefaultMemoryLimit is the memory that all queries share unless Options say otherwise.
const DefaultMemoryLimit = 2 << 30

// Options configure an Engine. Only SpillDir and ReadableDirs are required.
type Options struct {
	// SpillDir takes what does not fit in MemoryLimit.
	SpillDir string
	// ReadableDirs hold every Parquet file that a query may be given: a local lake, and the cache.
	ReadableDirs []string
	// MemoryLimit is in bytes, for all queries together.
	MemoryLimit int64
	// QueryMemory is how much of that a statement's sorts, joins and groupings can keep from the others. The default is half.
	QueryMemory int64
	// SpillLimit is in bytes, for all queries together. The default is half of the disk's free space.
	SpillLimit int64
	// CopyRows is how many rows of one container a statement must read to use copies; see package native. It has a default.
	CopyRows int64
	// Threads defaults to GOMAXPROCS.
	Threads int
	Logger  *slog.Logger
}

// Engine runs statements in an embedded DuckDB.
type Engine struct {
	options Options
	closing context.Context //nolint:containedctx // ends running statements when the engine closes
	cancel  context.CancelCauseFunc

	copyFailedAt atomic.Pointer[time.Time]

	mu       sync.Mutex
	instance *instance // nil once retired, until the next statement
	idle     []*session
}

// Open starts an engine.
func Open(options Options) (*Engine, error) {
	if options.SpillDir == "" {
		return nil, errors.New("open the SQL engine: no spill folder")
	}
	options.MemoryLimit = cmp.Or(options.MemoryLimit, DefaultMemoryLimit)
	options.Threads = cmp.Or(options.Threads, runtime.GOMAXPROCS(0))
	if options.CopyRows = cmp.Or(options.CopyRows, defaultCopyRows); options.copierMemory() == 0 {
		options.CopyRows = math.MaxInt64
	}
	options.QueryMemory = cmp.Or(options.QueryMemory, options.MemoryLimit/2)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if err := os.MkdirAll(options.SpillDir, 0o700); err != nil {
		return nil, fmt.Errorf("open the SQL engine: %w", err)
	}
	// Spills share the disk with the store, and must not stop its writes.
	free, err := disk.Free(options.SpillDir)
	if err != nil {
		return nil, fmt.Errorf("open the SQL engine: %w", err)
	}
	options.SpillLimit = cmp.Or(options.SpillLimit, int64(free/2))
	e := &Engine{options: options}
	first, err := e.takeSession()
	if err != nil {
		return nil, fmt.Errorf("open the SQL engine: %w", err)
	}
	e.idle = append(e.idle, first)
	e.closing, e.cancel = context.WithCancelCause(context.Background())
	return e, nil
}

// Close interrupts running statements. The instance is freed as soon as the last of them has been closed.
func (e *Engine) Close() error {
	e.cancel(fault.New(fault.Unavailable, "the node is shutting down"))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.retire()
	return nil
}

// acquire never waits: the runner's queue bounds the statements that are open.
func (e *Engine) acquire(ctx context.Context) (*session, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := cmp.Or(context.Cause(e.closing), context.Cause(ctx)); err != nil {
		return nil, err
	}
	return e.takeSession()
}

func (e *Engine) takeSession() (*session, error) {
	if e.instance != nil && e.instance.invalid.Load() {
		e.options.Logger.Warn("restarting the SQL engine after an internal error")
		e.retire()
	}
	// The last one used is the likeliest to have the right views already.
	if last := len(e.idle) - 1; last >= 0 {
		s := e.idle[last]
		e.idle = e.idle[:last]
		return s, nil
	}
	if e.instance == nil {
		opened, err := openInstance(e.options)
		if err != nil {
			return nil, err
		}
		e.instance = opened
	}
	return e.instance.newSession(e.options.QueryMemory)
}

func (e *Engine) release(s *session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s.instance == e.instance && s.reusable() {
		e.idle = append(e.idle, s)
	} else {
		s.close()
	}
}

func (e *Engine) retire() {
	for _, s := range e.idle {
		s.close()
	}
	if e.instance != nil {
		e.instance.copies.Close()
		e.instance.release()
	}
	e.instance, e.idle = nil, nil
}
