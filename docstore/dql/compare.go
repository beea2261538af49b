package dql

import (
	"math"

	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

// outcomes is a comparison operator, as the orders of its operands that make it true.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
	unequal = less | greater
)

func outcomesOf(operator string) (outcomes, bool) {
	switch operator {
	case "=":
		return equal, true
	case "!=":
		return unequal, true
	case "<":
		return less, true
	case "<=":
		return less | equal, true
	case ">":
		return greater, true
	case ">=":
		return greater | equal, true
	}
	return 0, false
}

// mirrored is the operator for operands that have changed sides.
func (o outcomes) mirrored() outcomes { return o&equal | o&less<<2 | o&greater>>2 }

func (o outcomes) test(r *Run, a, b value.Value) value.Value {
	ordering := o != equal && o != unequal
	switch {
	case !a.Defined() || !b.Defined(), ordering && (a.Kind() != b.Kind() || a.Kind() >= value.Array):
		return value.Value{}
	case math.IsNaN(a.Float()) || math.IsNaN(b.Float()):
		return value.OfBool(o == unequal)
	}
	return value.OfBool(o&(less<<(r.context.Compare(a, b)+1)) != 0)
}

func between(subject, low, high evaluator) evaluator {
	return func(r *Run) value.Value {
		r.context.Step(2)
		v := subject(r)
		var both functions.Junction
		both.Add((greater | equal).test(r, v, low(r)))
		both.Add((less | equal).test(r, v, high(r)))
		return both.Result()
	}
}

// From this length on, a constant list is searched by key.
const longList = 8

func (c *compiler) in(subject evaluator, list []operand) evaluator {
	if len(list) >= longList && allConstant(list) {
		return c.inSet(subject, valuesOf(list))
	}
	return func(r *Run) value.Value {
		v := subject(r)
		either := functions.Junction{Decisive: true}
		for i := range list {
			if r.context.Step(1); either.Add(equal.test(r, v, list[i].eval(r))) {
				break
			}
		}
		return either.Result()
	}
}

func valuesOf(constants []operand) []value.Value {
	values := make([]value.Value, len(constants))
	for i, o := range constants {
		values[i] = o.value
	}
	return values
}

func (c *compiler) inSet(subject evaluator, values []value.Value) evaluator {
	keys, absent := make(map[string]bool, len(values)), value.OfBool(false)
	for _, v := range values {
		if !v.Defined() {
			absent = v
		} else if !math.IsNaN(v.Float()) {
			key := c.folding.context.Key(nil, v)
			c.folding.context.Keep(len(key) + work.EntryBytes)
			keys[string(key)] = true
		}
	}
	return func(r *Run) value.Value {
		v := subject(r)
		if !v.Defined() {
			return v
		}
		var buffer [64]byte
		if keys[string(r.context.Key(buffer[:0], v))] {
			return value.OfBool(true)
		}
		return absent
	}
}
