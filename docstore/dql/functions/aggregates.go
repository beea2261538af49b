package functions

import (
	"math"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

// Aggregate folds the values of a group into one. It copies what it keeps, and counts that as Kept.
type Aggregate interface {
	Add(m *work.Meter, v value.Value) // v is defined
	Result(m *work.Meter) value.Value
}

func aggregateNames() []string {
	return []string{"COUNT", "COUNTIF", "SUM", "AVG", "MIN", "MAX", "MAKELIST", "MAKESET"}
}

// LookupAggregate returns the constructor of the aggregate with this name in upper case, or nil.
func LookupAggregate(name string) func() Aggregate {
	switch name {
	case "COUNT", "COUNTIF":
		return func() Aggregate { return &count{onlyTrue: name == "COUNTIF"} }
	case "SUM", "AVG":
		return func() Aggregate { return &sum{average: name == "AVG"} }
	case "MIN":
		return func() Aggregate { return &extreme{direction: -1} }
	case "MAX":
		return func() Aggregate { return &extreme{direction: 1} }
	case "MAKELIST", "MAKESET":
		return func() Aggregate { return &list{distinct: name == "MAKESET"} }
	}
	return nil
}

type count struct {
	onlyTrue bool
	n        int64
}

// Counted returns a COUNT that has been given n values.
func Counted(n int64) Aggregate { return &count{n: n} }

func (c *count) Add(_ *work.Meter, v value.Value) {
	if !c.onlyTrue || v.Bool() {
		c.n++
	}
}

func (c *count) Result(*work.Meter) value.Value { return value.OfInt(c.n) }

// sum carries its rounding error along, so that the order in which documents are read hardly matters.
type sum struct {
	average, spoiled bool
	total, lost      float64
	n                int64
}

func (s *sum) Add(_ *work.Meter, v value.Value) {
	s.spoiled = s.spoiled || v.Kind() != value.Number
	large, small := s.total, v.Float()
	if math.Abs(large) < math.Abs(small) {
		large, small = small, large
	}
	if s.total = large + small; !math.IsInf(s.total, 0) {
		s.lost += large - s.total + small
	}
	s.n++
}

func (s *sum) Result(*work.Meter) value.Value {
	switch {
	case s.spoiled || s.average && s.n == 0:
		return value.Value{}
	case s.average:
		return value.OfFloat((s.total + s.lost) / float64(s.n))
	}
	return value.OfFloat(s.total + s.lost)
}

type extreme struct {
	direction int
	best      value.Value
}

func (e *extreme) Add(m *work.Meter, v value.Value) {
	if !e.best.Defined() || m.Compare(v, e.best) == e.direction {
		m.Keep(v.Size() - e.best.Size())
		e.best = v.Clone()
	}
}

func (e *extreme) Result(*work.Meter) value.Value { return e.best }

type list struct {
	distinct bool
	seen     *work.Set
	values   []value.Value
}

func (l *list) Add(m *work.Meter, v value.Value) {
	if l.distinct && l.seen == nil {
		m.Keep(4 * work.EntryBytes)
		l.seen = m.Set()
	}
	if !l.distinct || l.seen.Add(v) {
		m.Keep(v.Size() + work.EntryBytes)
		l.values = append(l.values, v.Clone())
	}
}

func (l *list) Result(m *work.Meter) value.Value {
	array := m.Array()
	for _, v := range l.values {
		array.Add(v)
	}
	return array.Value()
}
