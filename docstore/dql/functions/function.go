// Package functions holds the built-in functions and aggregates of document queries.
//
// Each function declares the types of its arguments, and is undefined for others. Calling it counts a scan of its
// arguments; a function that costs more than that tells the meter before it does the work.
package functions

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

// Trait says how a function differs from one whose result follows from its arguments alone.
type Trait uint8

// The traits.
const (
	Volatile Trait = 1 << iota // reads the clock or draws a random number
	Inexact                    // the last digits of its arithmetic depend on the processor
)

type body func(c *Context, args []value.Value) value.Value

// Function is a built-in scalar function.
type Function struct {
	name   string
	traits Trait
	body   body

	types       string
	least, most int
}

// define takes a signature with a letter for each argument: string, number, integer, boolean, array, object, or x for
// anything. Those after ? are optional, and * lets the last repeat.
func define(name, signature string, b body) Function {
	fixed, repeats := strings.CutSuffix(signature, "*")
	required, optional, _ := strings.Cut(fixed, "?")
	f := Function{name: name, body: b, types: required + optional, least: len(required), most: len(required + optional)}
	if repeats {
		f.most = math.MaxInt
	}
	return f
}

func with(traits Trait, functions ...Function) []Function {
	for i := range functions {
		functions[i].traits = traits
	}
	return functions
}

var builtIn = func() map[string]*Function {
	byName := map[string]*Function{}
	all := slices.Concat(typeFunctions(), stringFunctions(), matchFunctions(), arrayFunctions(), mathFunctions(),
		dateFunctions(), spatialFunctions(), searchFunctions())
	for _, f := range all {
		byName[f.name] = &f
	}
	return byName
}()

// Lookup finds a function by its name in upper case, or returns nil.
func Lookup(name string) *Function { return builtIn[name] }

// Names lists the functions and aggregates in order.
func Names() []string {
	names := aggregateNames()
	for name := range builtIn {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Arity returns the least and the greatest number of arguments.
func (f *Function) Arity() (least, most int) { return f.least, f.most }

// Is reports whether f has the trait.
func (f *Function) Is(trait Trait) bool { return f.traits&trait != 0 }

// Call evaluates f at a site.
func (f *Function) Call(c *Context, site *Site, args []value.Value) value.Value {
	bytes := 0
	for i, arg := range args {
		if !fits(f.types[min(i, len(f.types)-1)], arg) {
			return value.Value{}
		}
		bytes += arg.Size()
	}
	c.Scan(bytes)
	c.site = site
	return f.body(c, args)
}

func fits(letter byte, v value.Value) bool {
	switch letter {
	case 'x':
		return true
	case 'i':
		_, ok := v.Int()
		return ok
	}
	return letter == "--bnsao"[v.Kind()]
}

// Context is what functions use besides their arguments. It serves one goroutine.
type Context struct {
	work.Meter
	Now    time.Time
	Random func() float64
	Planar bool // coordinates are on a plane, not on the earth

	site       *Site
	remembered int
}

// Site is one place in a query that calls a function.
type Site struct {
	Constant uint8 // has a bit for each of the first arguments that is the same at every call
	memo     [2]any
}

const maxRemembered = 256

// remember prepares something from some arguments, once if those are constant. A site has two slots.
func remember[T any](c *Context, slot int, arguments uint8, prepare func() T) T {
	if prepared, ok := c.site.memo[slot].(T); ok {
		return prepared
	}
	prepared := prepare()
	if c.site.Constant&arguments == arguments && c.remembered < maxRemembered {
		c.site.memo[slot] = prepared
		c.remembered++
	}
	return prepared
}

// optional returns an argument that may be left out, and is then undefined.
func optional(args []value.Value, i int) value.Value {
	if i < len(args) {
		return args[i]
	}
	return value.Value{}
}

// integer reads an argument of type i.
func integer(v value.Value) int64 {
	n, _ := v.Int()
	return n
}

// position reads a number as a position or a length, dropping its fraction.
func position(v value.Value) int {
	if math.IsNaN(v.Float()) {
		return 0
	}
	return int(min(max(v.Float(), -1<<30), 1<<30))
}

// Junction joins truth values by AND or OR, where anything but a boolean is unknown.
type Junction struct {
	Decisive         bool // false for AND, true for OR
	decided, unknown bool
}

// Add reports whether the result is now certain.
func (j *Junction) Add(v value.Value) bool {
	if v.Kind() != value.Bool {
		j.unknown = true
	} else if v.Bool() == j.Decisive {
		j.decided = true
	}
	return j.decided
}

// Result is the value of what was added.
func (j *Junction) Result() value.Value {
	if j.unknown && !j.decided {
		return value.Value{}
	}
	return value.OfBool(j.Decisive == j.decided)
}
