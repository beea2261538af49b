// Package work bounds what evaluating a query may cost, and builds values within those bounds.
//
// Cost is counted in steps and bytes, never in time, so that every node gives up at the same point. Evaluation
// ends early by Fail, which panics; every entry point of the evaluator defers Catch.
package work

import (
	"context"

	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

// The limits on memory.
const (
	MaxValueBytes  = 8 << 20
	MaxMemoryBytes = 64 << 20
)

const stepsBetweenChecks = 1 << 14 // of the context

type failure struct{ err error }

// Fail ends the evaluation.
func Fail(err error) { panic(failure{err}) }

// Catch stores the error given to Fail. It must be deferred.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.err
	default:
		panic(cause)
	}
}

// Meter counts the cost of an evaluation. A step is about the work of one operator.
type Meter struct {
	Scratch int // bytes of values being computed; whoever drops the values sets it back
	Kept    int // bytes of rows and groups being collected; likewise

	ctx          context.Context
	limit        int64
	steps, check int64
}

// NewMeter allows limit steps until Renew.
func NewMeter(ctx context.Context, limit int64) Meter { return Meter{ctx: ctx, limit: limit} }

// Renew starts the count for another document.
func (m *Meter) Renew(limit int64) {
	m.limit, m.check, m.steps, m.Scratch = limit, min(m.check-m.steps, limit), 0, 0
}

// Step counts n steps.
func (m *Meter) Step(n int) {
	if m.steps += int64(n); m.steps > m.check {
		m.verify()
	}
}

// Steps returns the count since Renew.
func (m *Meter) Steps() int64 { return m.steps }

// Product counts a×b steps.
func (m *Meter) Product(a, b int) {
	m.steps += int64(a) * int64(b)
	m.Step(0)
}

func (m *Meter) verify() {
	if m.steps > m.limit {
		Fail(fault.New(fault.TooLarge, "the query needs more than %d steps for one document; use fewer JOINs and subqueries, or filter arrays before joining them", m.limit))
	}
	if err := m.ctx.Err(); err != nil {
		Fail(err)
	}
	m.check = min(m.steps+stepsBetweenChecks, m.limit)
}

// Scan counts passing over some bytes.
func (m *Meter) Scan(bytes int) { m.Step(1 + bytes/8) }

// Decode counts looking at every value or character in some bytes.
func (m *Meter) Decode(bytes int) { m.Step(1 + bytes) }

// Take counts reading a value out of its parent's text.
func (m *Meter) Take(v value.Value) {
	if v.Kind() == value.Number {
		m.Decode(v.Size())
	} else {
		m.Scan(v.Size())
	}
}

// Search counts looking for part in s. A long part may be compared at every sixteenth position.
func (m *Meter) Search(s, part string) { m.Product(max(len(s)-len(part), 0)/16, len(part)/256) }

// Reserve counts a value about to be made.
func (m *Meter) Reserve(bytes int) { m.grow(bytes, bytes) }

func (m *Meter) grow(added, size int) {
	if size > MaxValueBytes {
		Fail(fault.New(fault.TooLarge, "the query computes a value of more than %d MB; select less", MaxValueBytes>>20))
	}
	m.Scratch += added
	m.Keep(0)
	m.Scan(added)
}

// Keep counts memory that outlasts the current row.
func (m *Meter) Keep(bytes int) {
	if m.Kept += bytes; m.Kept+m.Scratch > MaxMemoryBytes {
		Fail(fault.New(fault.TooLarge, "the query needs more than %d MB of memory; filter or group more narrowly, or run it as analytical SQL", MaxMemoryBytes>>20))
	}
}

// Key appends the key of v.
func (m *Meter) Key(dst []byte, v value.Value) []byte {
	m.examine(v)
	if dst = v.AppendKey(dst); len(dst) > MaxMemoryBytes/2 {
		Fail(fault.New(fault.TooLarge, "the query sorts, groups or compares by values of more than %d MB", MaxMemoryBytes/2>>20))
	}
	return dst
}

// Compare is value.Compare.
func (m *Meter) Compare(a, b value.Value) int {
	if a.Kind() == b.Kind() {
		m.examine(a)
		m.examine(b)
	}
	return value.Compare(a, b)
}

func (m *Meter) examine(v value.Value) {
	if v.Kind() >= value.Array {
		m.Decode(v.Size())
	} else {
		m.Scan(v.Size())
	}
}
