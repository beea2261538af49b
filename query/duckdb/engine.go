package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"sync"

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
	// Threads defaults to GOMAXPROCS.
	Threads int
	// MaxQueries is the number of statements that are open at once; others wait. The default is 16, or four a thread.
	MaxQueries int
	Logger     *slog.Logger
}

// Engine runs statements in an embedded DuckDB.
type Engine struct {
	options Options
	places  chan struct{}
	closing context.Context //nolint:containedctx // ends running statements when the engine closes
	cancel  context.CancelCauseFunc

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
	options.MaxQueries = cmp.Or(options.MaxQueries, max(16, 4*options.Threads))
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if err := os.MkdirAll(options.SpillDir, 0o700); err != nil {
		return nil, fmt.Errorf("open the SQL engine: %w", err)
	}
	e := &Engine{options: options, places: make(chan struct{}, options.MaxQueries)}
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

// acquire waits for a place among the running statements.
func (e *Engine) acquire(ctx context.Context) (*session, error) {
	select {
	case e.places <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	err := context.Cause(e.closing)
	var s *session
	if err == nil {
		s, err = e.takeSession()
	}
	if err != nil {
		<-e.places
	}
	return s, err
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
	return e.instance.newSession()
}

func (e *Engine) release(s *session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s.instance == e.instance && s.reusable() {
		e.idle = append(e.idle, s)
	} else {
		s.close()
	}
	<-e.places
}

func (e *Engine) retire() {
	for _, s := range e.idle {
		s.close()
	}
	if e.instance != nil {
		e.instance.release()
	}
	e.instance, e.idle = nil, nil
}
