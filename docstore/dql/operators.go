package dql

import (
	"math"

	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

func (c *compiler) operator(n *syntax.Node, args []operand) evaluator {
	switch n.Kind {
	case syntax.Property:
		return propertyOf(args[0].eval, n.Name)
	case syntax.Index:
		return combine(args, index)
	case syntax.Array:
		return newArray(args)
	case syntax.Object:
		return newObject(n.Keys, args)
	case syntax.Unary:
		return unary(n.Name, args[0].eval)
	case syntax.Logical:
		return logical(n.Name == "OR", args)
	case syntax.In:
		return c.in(args[0].eval, args[1:])
	case syntax.Between:
		return between(args[0].eval, args[1].eval, args[2].eval)
	case syntax.Like:
		return c.invocation(functions.Like(), args)
	case syntax.Conditional:
		return conditional(args[0].eval, args[1].eval, args[2].eval)
	}
	return binaryOperator(n.Name, args)
}

func combine(args []operand, f func(r *Run, a, b value.Value) value.Value) evaluator {
	left, right := args[0].eval, args[1].eval
	return func(r *Run) value.Value {
		r.context.Step(1)
		return f(r, left(r), right(r))
	}
}

func index(r *Run, of, key value.Value) value.Value {
	r.context.Scan(of.Size() + key.Size())
	if at, ok := key.Int(); ok {
		return r.taken(of.Element(at))
	}
	if key.Kind() == value.String {
		return r.taken(of.Property(key.Str()))
	}
	return value.Value{}
}

func newArray(elements []operand) evaluator {
	return func(r *Run) value.Value {
		r.context.Step(4 + len(elements))
		array := r.context.Array()
		for i := range elements {
			array.Add(elements[i].eval(r))
		}
		return array.Value()
	}
}

func newObject(names []string, values []operand) evaluator {
	return func(r *Run) value.Value {
		r.context.Step(4 + len(names))
		object := r.context.Object()
		for i, name := range names {
			object.Set(name, values[i].eval(r))
		}
		return object.Value()
	}
}

func unary(operator string, operand evaluator) evaluator {
	return func(r *Run) value.Value {
		r.context.Step(1)
		switch v := operand(r); {
		case operator == "NOT" && v.Kind() == value.Bool:
			return value.OfBool(!v.Bool())
		case operator == "NOT" || v.Kind() != value.Number:
			return value.Value{}
		case operator == "~":
			return value.OfInt(int64(^int32Of(v.Float())))
		case operator == "+":
			return v
		default:
			if n, ok := v.Int(); ok && n != math.MinInt64 {
				return value.OfInt(-n)
			}
			return value.OfFloat(-v.Float())
		}
	}
}

func logical(decisive bool, terms []operand) evaluator {
	return func(r *Run) value.Value {
		junction := functions.Junction{Decisive: decisive}
		for i := range terms {
			if r.context.Step(1); junction.Add(terms[i].eval(r)) {
				break
			}
		}
		return junction.Result()
	}
}

func conditional(condition, then, otherwise evaluator) evaluator {
	return func(r *Run) value.Value {
		if r.context.Step(1); condition(r).Bool() {
			return then(r)
		}
		return otherwise(r)
	}
}

func binaryOperator(operator string, args []operand) evaluator {
	switch operator {
	case "??":
		left, right := args[0].eval, args[1].eval
		return func(r *Run) value.Value {
			r.context.Step(1)
			if v := left(r); v.Defined() {
				return v
			}
			return right(r)
		}
	case "||":
		return combine(args, func(r *Run, a, b value.Value) value.Value { return functions.Join(&r.context, []value.Value{a, b}, "") })
	}
	if accepted, ok := outcomesOf(operator); ok {
		return combine(args, accepted.test)
	}
	calculate := arithmetic(operator)
	return combine(args, func(r *Run, a, b value.Value) value.Value {
		if a.Kind() != value.Number || b.Kind() != value.Number {
			return value.Value{}
		}
		if operator == "%" && a.Finite() { // math.Mod takes a turn for each bit of the quotient
			_, above := math.Frexp(a.Float())
			_, below := math.Frexp(b.Float())
			r.context.Step(max(above-below, 0))
		}
		return value.OfFloat(calculate(a.Float(), b.Float()))
	})
}

func arithmetic(operator string) func(a, b float64) float64 {
	bitwise := func(f func(a, b int32) int32) func(a, b float64) float64 {
		return func(a, b float64) float64 { return float64(f(int32Of(a), int32Of(b))) }
	}
	switch operator {
	case "+":
		return func(a, b float64) float64 { return a + b }
	case "-":
		return func(a, b float64) float64 { return a - b }
	case "*":
		return func(a, b float64) float64 { return a * b }
	case "/":
		return func(a, b float64) float64 { return a / b }
	case "%":
		return math.Mod
	case "&":
		return bitwise(func(a, b int32) int32 { return a & b })
	case "|":
		return bitwise(func(a, b int32) int32 { return a | b })
	case "^":
		return bitwise(func(a, b int32) int32 { return a ^ b })
	case "<<":
		return bitwise(func(a, b int32) int32 { return a << (b & 31) })
	case ">>":
		return bitwise(func(a, b int32) int32 { return a >> (b & 31) })
	}
	return func(a, b float64) float64 { return float64(uint32(int32Of(a)) >> (int32Of(b) & 31)) }
}

// int32Of keeps the low 32 bits of a number's whole part, as JavaScript does.
func int32Of(f float64) int32 {
	if math.Abs(f) < 1<<63 {
		return int32(int64(f))
	}
	if math.Abs(f) < 1<<85 { // past that, those bits are all zero
		return int32(int64(math.Mod(f, 1<<32)))
	}
	return 0
}
