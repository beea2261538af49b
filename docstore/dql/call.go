package dql

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/nearby"
)

func (c *compiler) call(n *syntax.Node, s *scope) operand {
	f := c.function(n)
	c.query.Configured = c.query.Configured || n.Name == "VECTORDISTANCE" || strings.HasPrefix(n.Name, "ST_")
	args := c.expressions(n.Args, s)
	var o operand
	switch {
	case n.Name == "IIF":
		o.eval = conditional(args[0].eval, args[1].eval, args[2].eval)
	case n.Name == "ARRAY_CONTAINS" && len(args) == 2 && args[0].value.Kind() == value.Array:
		c.folding.context.Decode(args[0].value.Size())
		elements := slices.Collect(args[0].value.Elements())
		o = operand{eval: c.inSet(args[1].eval, elements), implies: matchValues(args[1].path, elements...)}
	case n.Name == "VECTORDISTANCE":
		o.metric = c.metric(n, args)
		args = []operand{args[0], args[1], constant(value.OfBool(true)), constant(value.OfString(o.metric))}
		fallthrough
	default:
		if o.eval = c.invocation(f, args); c.analyses(args) {
			o.implies = impliedByCall(n.Name, args)
		}
	}
	if f.Is(functions.Volatile) {
		return o
	}
	return c.folded(o, args)
}

// function finds what n calls, and checks that it may be called so.
func (c *compiler) function(n *syntax.Node) *functions.Function {
	f := functions.Lookup(n.Name)
	switch {
	case n.Name == "FULLTEXTSCORE" || n.Name == "RRF":
		c.fail(n.Pos, "ranked full-text search (%s) is not supported; filter with FullTextContains, or order by VectorDistance", n.Name)
	case functions.LookupAggregate(n.Name) != nil:
		c.fail(n.Pos, "the aggregate %s belongs in SELECT or ORDER BY, and not within another aggregate", n.Name)
	case f == nil:
		c.fail(n.Pos, "there is no function %.40s%s", n.Name, nearby.Hint(n.Name[:min(len(n.Name), 40)], functions.Names(), ""))
	case c.use == inCondition && f.Is(functions.Inexact):
		c.fail(n.Pos, "a patch's condition cannot use %s, whose last digits may differ between nodes; read the document, and patch it with If-Match", n.Name)
	case c.use == inComputedProperty && f.Is(functions.Volatile):
		c.fail(n.Pos, "a computed property cannot use %s, whose value changes", n.Name)
	}
	least, most := f.Arity()
	c.checkArity(n, least, most)
	return f
}

func (c *compiler) checkArity(n *syntax.Node, least, most int) {
	wanted := fmt.Sprintf("%d to %d arguments", least, most)
	switch {
	case least <= len(n.Args) && len(n.Args) <= most:
		return
	case most == math.MaxInt:
		wanted = fmt.Sprintf("at least %d arguments", least)
	case least == 1 && most == 1:
		wanted = "1 argument"
	case least == most:
		wanted = fmt.Sprintf("%d arguments", least)
	}
	c.fail(n.Pos, "%s takes %s, not %d", n.Name, wanted, len(n.Args))
}

func (c *compiler) invocation(f *functions.Function, args []operand) evaluator {
	varying := uint8(0)
	for i, arg := range args[:min(len(args), 8)] {
		if !arg.constant {
			varying |= 1 << i
		}
	}
	site := len(c.query.sites)
	c.query.sites = append(c.query.sites, ^varying)
	c.folding.sites = append(c.folding.sites, functions.Site{})
	return func(r *Run) value.Value {
		r.context.Step(len(args))
		base := len(r.stack)
		for i := range args {
			v := args[i].eval(r)
			r.stack = append(r.stack, v)
		}
		result := f.Call(&r.context, &r.sites[site], r.stack[base:])
		r.stack = r.stack[:base]
		return result
	}
}

// metric chooses how a call of VectorDistance compares: by its options, else by the container's policy for either vector.
func (c *compiler) metric(n *syntax.Node, args []operand) string {
	if len(args) == 4 {
		if args[3].value.Kind() != value.Object {
			c.fail(n.Args[3].Pos, `the options of VectorDistance are a constant object, such as {"distanceFunction": "cosine"}`)
		}
		if chosen := args[3].value.Property("distanceFunction"); chosen.Defined() {
			metric, err := parseMetric(chosen.Str())
			if err != nil {
				c.fail(n.Args[3].Pos, "%v", err)
			}
			return metric
		}
	}
	for _, vector := range args[:2] {
		if metric, ok := c.settings.metrics[vector.path.String()]; ok {
			return metric
		}
	}
	return functions.Cosine
}

func parseMetric(name string) (string, error) {
	metric := strings.ToLower(name)
	if metric != functions.Cosine && metric != functions.DotProduct && metric != functions.Euclidean {
		return "", fmt.Errorf("distanceFunction is cosine, dotproduct or euclidean, not %.40q", name)
	}
	return metric, nil
}
