package functions

import (
	"cmp"
	"math"
	"slices"

	"github.com/freshetdb/freshet/docstore/dql/value"
)

func mathFunctions() []Function {
	exact := []Function{
		unary("ABS", math.Abs), unary("SQRT", math.Sqrt),
		rounding("CEILING", math.Ceil), rounding("FLOOR", math.Floor), rounding("ROUND", math.Round), rounding("TRUNC", math.Trunc),
		unary("SIGN", func(x float64) float64 { return float64(cmp.Compare(x, 0)) }),
		unary("SQUARE", func(x float64) float64 { return x * x }),
		unary("DEGREES", func(x float64) float64 { return x * 180 / math.Pi }),
		unary("RADIANS", func(x float64) float64 { return x * math.Pi / 180 }),
		define("PI", "", func(*Context, []value.Value) value.Value { return value.OfFloat(math.Pi) }),
		define("NUMBERBIN", "n?n", numberBin),
	}
	inexact := with(Inexact,
		floats("POWER", math.Pow), unary("EXP", math.Exp), unary("LOG10", log10), define("LOG", "n?n", logarithm),
		unary("SIN", math.Sin), unary("COS", math.Cos), unary("TAN", math.Tan),
		unary("COT", func(x float64) float64 { return 1 / math.Tan(x) }),
		unary("ASIN", math.Asin), unary("ACOS", math.Acos), unary("ATAN", math.Atan), floats("ATN2", math.Atan2),
	)
	random := with(Volatile, define("RAND", "", func(c *Context, _ []value.Value) value.Value { return value.OfFloat(c.Random()) }))
	return slices.Concat(exact, inexact, random, integerFunctions())
}

func unary(name string, f func(float64) float64) Function {
	return define(name, "n", func(_ *Context, args []value.Value) value.Value { return value.OfFloat(f(args[0].Float())) })
}

// rounding leaves the digits of a large integer alone.
func rounding(name string, f func(float64) float64) Function {
	return define(name, "n", func(_ *Context, args []value.Value) value.Value {
		if n, ok := args[0].Int(); ok {
			return value.OfInt(n)
		}
		return value.OfFloat(f(args[0].Float()))
	})
}

func floats(name string, f func(a, b float64) float64) Function {
	return define(name, "nn", func(_ *Context, args []value.Value) value.Value {
		return value.OfFloat(f(args[0].Float(), args[1].Float()))
	})
}

// log10 is exact at powers of ten, which math.Log10 misses by a digit.
func log10(x float64) float64 {
	near := math.Log10(x)
	if whole := math.Round(near); math.Abs(whole) < 309 && math.Pow10(int(whole)) == x {
		return whole
	}
	return near
}

func logarithm(_ *Context, args []value.Value) value.Value {
	if len(args) == 1 {
		return value.OfFloat(math.Log(args[0].Float()))
	}
	return value.OfFloat(log10(args[0].Float()) / log10(args[1].Float()))
}

func numberBin(_ *Context, args []value.Value) value.Value {
	size := 1.0
	if len(args) == 2 {
		size = args[1].Float()
	}
	if size == 0 {
		return value.Value{}
	}
	return value.OfFloat(math.Floor(args[0].Float()/size) * size)
}

// Integer arithmetic has 64 bits, and wraps around.
func integerFunctions() []Function {
	operation := func(name string, allows func(b int64) bool, f func(a, b int64) int64) Function {
		return define(name, "ii", func(_ *Context, args []value.Value) value.Value {
			if allows != nil && !allows(integer(args[1])) {
				return value.Value{}
			}
			return value.OfInt(f(integer(args[0]), integer(args[1])))
		})
	}
	divisor := func(b int64) bool { return b != 0 }
	distance := func(b int64) bool { return b >= 0 }
	return []Function{
		operation("INTADD", nil, func(a, b int64) int64 { return a + b }),
		operation("INTSUB", nil, func(a, b int64) int64 { return a - b }),
		operation("INTMUL", nil, func(a, b int64) int64 { return a * b }),
		operation("INTDIV", divisor, func(a, b int64) int64 { return a / b }),
		operation("INTMOD", divisor, func(a, b int64) int64 { return a % b }),
		operation("INTBITAND", nil, func(a, b int64) int64 { return a & b }),
		operation("INTBITOR", nil, func(a, b int64) int64 { return a | b }),
		operation("INTBITXOR", nil, func(a, b int64) int64 { return a ^ b }),
		operation("INTBITLEFTSHIFT", distance, func(a, b int64) int64 { return a << b }),
		operation("INTBITRIGHTSHIFT", distance, func(a, b int64) int64 { return a >> b }),
		define("INTBITNOT", "i", func(_ *Context, args []value.Value) value.Value { return value.OfInt(^integer(args[0])) }),
	}
}
