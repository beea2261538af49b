package dql

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

// Env is all that a query knows of the world.
type Env struct {
	Now  time.Time
	Seed uint64 // RAND follows from this and the document
}

// Document is what a query reads, as compact JSON.
type Document struct {
	Body []byte
	// Whole returns the document with its system properties. It is called once at most, and only if they are needed.
	// It is nil if Body has them.
	Whole func() []byte
}

// Row is a row of a result. It borrows from the Run and the Document, until the function it is passed to returns.
type Row struct {
	Value   value.Value // never undefined
	SortKey []byte      // ascending bytes are the order of ORDER BY, in either direction
}

// Run evaluates a query.
type Run struct {
	context functions.Context
	query   *Query
	slots   []value.Value // of aliases, group keys and aggregates
	sites   []functions.Site
	stack   []value.Value // of arguments
	sortKey []byte

	doc        Document
	whole      value.Value
	properties []value.Member // of doc.Body, once one is asked for
	seed       uint64
	random     *rand.PCG
	spanned    *collector // the documents' share of query.spanning
}

// Start prepares to evaluate the query until ctx ends.
func (q *Query) Start(ctx context.Context, env Env) *Run {
	r := &Run{query: q, seed: env.Seed, slots: make([]value.Value, q.slots), sites: make([]functions.Site, len(q.sites))}
	r.context = functions.Context{Meter: work.NewMeter(ctx, q.steps), Now: env.Now, Random: r.draw, Planar: q.planar}
	for i, constant := range q.sites {
		r.sites[i].Constant = constant
	}
	return r
}

// Rows yields the rows of one document, always in the same order, until yield returns false.
// It is not for a query that is Grouped.
func (r *Run) Rows(doc Document, yield func(Row) bool) (err error) {
	defer work.Catch(&err)
	r.context.Kept = 0
	r.begin(doc)
	r.query.plan.rows(r, yield)
	return nil
}

// Steps returns what the last document cost.
func (r *Run) Steps() int64 { return r.context.Steps() }

// Kept returns about the bytes that its groups take.
func (r *Run) Kept() int { return r.context.Kept }

func (r *Run) begin(doc Document) {
	r.doc, r.whole, r.properties, r.random = doc, value.Value{}, r.properties[:0], nil
	r.stack, r.sortKey = r.stack[:0], r.sortKey[:0]
	r.renew()
}

func (r *Run) renew() { r.context.Renew(r.query.steps + stepsPerByte*int64(len(r.doc.Body))) }

func (r *Run) draw() float64 {
	if r.random == nil {
		r.random = rand.NewPCG(r.seed, xxhash.Sum64(r.doc.Body))
	}
	return float64(r.random.Uint64()>>11) / (1 << 53)
}

func (r *Run) document() value.Value {
	switch {
	case r.whole.Defined():
	case r.doc.Whole != nil:
		r.whole = value.Of(r.doc.Whole())
	default:
		r.whole = value.Of(r.doc.Body)
	}
	return r.whole
}

// property finds a top-level property. One pass over the document serves all of them.
func (r *Run) property(name string) value.Value {
	if len(r.properties) == 0 {
		r.context.Scan(len(r.doc.Body))
		for member := range value.Of(r.doc.Body).Members() {
			r.properties = append(r.properties, member)
		}
	}
	r.context.Step(len(r.properties) / 4)
	for i := len(r.properties) - 1; i >= 0; i-- {
		if found := &r.properties[i]; found.Name == name {
			return r.taken(value.OfJSON(found.JSON))
		}
	}
	return value.Value{}
}

// taken counts making a value of text that has been passed over already.
func (r *Run) taken(v value.Value) value.Value {
	if v.Kind() == value.Number {
		r.context.Take(v)
	} else {
		r.context.Step(v.Size() / 64)
	}
	return v
}

// storedProperty reads a property of the document, without asking for the system properties if it is not one.
func storedProperty(name string) evaluator {
	if document.IsSystemProperty(name) {
		return propertyOf((*Run).document, name)
	}
	return func(r *Run) value.Value { return r.property(name) }
}

func propertyOf(object evaluator, name string) evaluator {
	return func(r *Run) value.Value {
		v := object(r)
		r.context.Scan(v.Size())
		return r.taken(v.Property(name))
	}
}
