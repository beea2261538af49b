package laketest

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync"

	"github.com/freshetdb/freshet/lake"
)

// ErrInjected is the error of an operation that a Faulty store fails.
var ErrInjected = errors.New("injected storage fault")

// Fault is a way for an operation to go wrong.
type Fault uint8

// The faults. After a crash the store is away until Heal.
const (
	Fail       Fault = iota + 1 // the operation is not done
	LoseAnswer                  // it is done, but reported as failed
	Crash                       // Fail, then away
	CrashAfter                  // LoseAnswer, then away
)

// Faulty is a store that fails on demand. Each object that Delete removes counts as an operation.
type Faulty struct {
	lake.Store

	mu         sync.Mutex
	operations int
	faultAt    int
	fault      Fault
	away       bool
	observe    func(method, name string)
}

// NewFaulty wraps a store. It passes everything on until told otherwise.
func NewFaulty(store lake.Store) *Faulty { return &Faulty{Store: store} }

// Inject makes the nth operation from now go wrong; the next one is 1.
func (f *Faulty) Inject(fault Fault, n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault, f.faultAt = fault, f.operations+n
}

// GoAway fails every operation until Heal.
func (f *Faulty) GoAway() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.away = true
}

// Heal ends every fault, and reports whether the one last injected had struck.
func (f *Faulty) Heal() (struck bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	struck = f.faultAt > 0 && f.operations >= f.faultAt
	f.away, f.faultAt = false, 0
	return struck
}

// Operations counts the operations so far.
func (f *Faulty) Operations() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.operations
}

// Observe calls a function before each operation, with the name of the Store method. It may block, to make the
// store slow, or call Inject, with n = 1 for this operation.
func (f *Faulty) Observe(observe func(method, name string)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.observe = observe
}

func (f *Faulty) do(method, name string, operation func() error) error {
	f.mu.Lock()
	observe := f.observe
	f.mu.Unlock()
	if observe != nil {
		observe(method, name)
	}
	switch f.nextFault() {
	case Fail, Crash:
		return ErrInjected
	case LoseAnswer, CrashAfter:
		_ = operation() // the answer that is lost
		return ErrInjected
	default:
		return operation()
	}
}

func (f *Faulty) nextFault() Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.operations++
	if f.away {
		return Fail
	}
	if f.operations != f.faultAt {
		return 0
	}
	f.away = f.fault == Crash || f.fault == CrashAfter
	return f.fault
}

// Open implements lake.Store.
func (f *Faulty) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	if err := f.do("Open", name, func() error { return nil }); err != nil {
		return nil, err
	}
	return f.Store.Open(ctx, name, offset)
}

// Exists implements lake.Store.
func (f *Faulty) Exists(ctx context.Context, name string) (bool, error) {
	if err := f.do("Exists", name, func() error { return nil }); err != nil {
		return false, err
	}
	return f.Store.Exists(ctx, name)
}

// Create implements lake.Store.
func (f *Faulty) Create(ctx context.Context, name string, content []byte) error {
	return f.do("Create", name, func() error { return f.Store.Create(ctx, name, content) })
}

// Put implements lake.Store.
func (f *Faulty) Put(ctx context.Context, name string, content []byte) error {
	return f.do("Put", name, func() error { return f.Store.Put(ctx, name, content) })
}

// Upload implements lake.Store.
func (f *Faulty) Upload(ctx context.Context, name, localPath string) error {
	return f.do("Upload", name, func() error { return f.Store.Upload(ctx, name, localPath) })
}

// Delete implements lake.Store.
func (f *Faulty) Delete(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := f.do("Delete", name, func() error { return f.Store.Delete(ctx, name) }); err != nil {
			return err
		}
	}
	return nil
}

// List implements lake.Store.
func (f *Faulty) List(ctx context.Context, dir string) iter.Seq2[lake.Object, error] {
	if err := f.do("List", dir, func() error { return nil }); err != nil {
		return func(yield func(lake.Object, error) bool) { yield(lake.Object{}, err) }
	}
	return f.Store.List(ctx, dir)
}
