package dql

import (
	"context"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/docpath"
)

type evaluator func(*Run) value.Value

// operand is a compiled expression, and what is known of it before any document is read.
type operand struct {
	eval     evaluator
	constant bool
	value    value.Value  // if constant
	root     bool         // it is the document
	path     docpath.Path // if not empty, its value is undefined or one of those at this path of the stored document
	implies  Condition    // holds for the document whenever the value is true
	metric   string       // of a call of VectorDistance
}

func constant(v value.Value) operand {
	return operand{constant: true, value: v, eval: func(*Run) value.Value { return v }}
}

func theDocument() operand { return operand{root: true, eval: (*Run).document} }

func slotAt(slot int) evaluator { return func(r *Run) value.Value { return r.slots[slot] } }

// scope holds the aliases of one SELECT.
type scope struct {
	outer   *scope
	names   []string
	aliases []operand
	groups  *plan // set while compiling what is evaluated once for each group
}

// use is what a text is compiled for.
type use uint8

const (
	inQuery use = iota
	inCondition
	inComputedProperty
)

type compiler struct {
	text       string
	use        use
	parameters map[string]value.Value
	settings   *Settings
	computed   map[string]operand
	query      *Query
	analysed   int  // see analyses
	folding    *Run // evaluates what is constant
}

func newCompiler(text string, settings *Settings, steps int64) *compiler {
	if settings == nil {
		settings = &Settings{}
	}
	query := &Query{steps: steps, planar: settings.planar, NoFrom: true}
	return &compiler{text: text, settings: settings, query: query, folding: query.Start(context.Background(), Env{})}
}

func (c *compiler) fail(pos int, format string, args ...any) {
	work.Fail(syntax.ErrorAt(c.text, pos, format, args...))
}

func (c *compiler) newSlot() int {
	c.query.slots++
	return c.query.slots - 1
}

func (c *compiler) expression(n *syntax.Node, s *scope) operand {
	if s.groups != nil {
		if grouped, ok := c.groupValue(n, s); ok {
			return grouped
		}
	}
	switch n.Kind {
	case syntax.Literal:
		return constant(n.Value)
	case syntax.Parameter:
		v, given := c.parameters[n.Name]
		if !given {
			c.fail(n.Pos, "no value is given for the parameter %.40s", n.Name)
		}
		return constant(v)
	case syntax.Alias:
		return c.alias(n, s)
	case syntax.Subquery:
		return c.subquery(n, s)
	case syntax.Call:
		return c.call(n, s)
	}
	args := c.expressions(n.Args, s)
	if n.Kind == syntax.Property && args[0].root {
		return c.documentProperty(n.Name)
	}
	if n.Kind == syntax.Index && args[1].value.Kind() == value.String { // by a parameter, say
		if n = (&syntax.Node{Kind: syntax.Property, Name: args[1].value.Str()}); args[0].root {
			return c.documentProperty(n.Name)
		}
	}
	o := operand{eval: c.operator(n, args), path: pathOf(n, args)}
	if c.analyses(args) {
		o.implies = impliedByOperator(n, args)
	}
	return c.folded(o, args)
}

func (c *compiler) expressions(nodes []*syntax.Node, s *scope) []operand {
	operands := make([]operand, len(nodes))
	for i, n := range nodes {
		operands[i] = c.expression(n, s)
	}
	return operands
}

// folded evaluates an expression now, if all that it is made of is constant.
func (c *compiler) folded(o operand, args []operand) operand {
	if !allConstant(args) {
		return o
	}
	return constant(o.eval(c.folding))
}

func allConstant(operands []operand) bool {
	for _, o := range operands {
		if !o.constant {
			return false
		}
	}
	return true
}

func pathOf(n *syntax.Node, args []operand) docpath.Path {
	switch {
	case len(args) == 0 || len(args[0].path) == 0 || len(args[0].path) == maxPathLength:
	case n.Kind == syntax.Property:
		return args[0].path.Child(n.Name)
	case n.Kind == syntax.Index && args[1].value.Kind() == value.Number:
		return args[0].path.Elements()
	}
	return nil
}

func (c *compiler) alias(n *syntax.Node, innermost *scope) operand {
	var known []string
	for s := innermost; s != nil; s = s.outer {
		for i, name := range s.names {
			if name != n.Name {
				continue
			}
			if s.groups != nil {
				c.fail(n.Pos, "this use of %s must be listed in GROUP BY, or be inside an aggregate", name)
			}
			return s.aliases[i]
		}
		known = append(known, s.names...)
	}
	if len(known) == 0 {
		c.fail(n.Pos, "the name %.40s is unknown; name the container with FROM, as in SELECT c.id FROM c", n.Name)
	}
	c.fail(n.Pos, "the name %.40s is unknown; write a property as %s.%.40s, and a string in quotes", n.Name, known[0], n.Name)
	return operand{}
}

// documentProperty is a computed property, or else a stored one.
func (c *compiler) documentProperty(name string) operand {
	definition := c.settings.computed[name]
	if definition == nil || c.use == inComputedProperty {
		return operand{eval: storedProperty(name), path: docpath.Path{{Name: name}}}
	}
	c.query.Configured = true
	compiled, ok := c.computed[name]
	if !ok {
		if c.computed == nil {
			c.computed = map[string]operand{}
		}
		compiled = c.computedProperty(definition)
		c.computed[name] = compiled
	}
	return compiled
}

func (c *compiler) computedProperty(definition *computedProperty) operand {
	inner := *c
	inner.text, inner.use, inner.parameters = definition.text, inComputedProperty, nil
	alias := definition.tree.From[0].Alias
	return inner.expression(definition.tree.Projection, &scope{names: []string{alias}, aliases: []operand{theDocument()}})
}
