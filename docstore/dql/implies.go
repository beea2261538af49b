package dql

import (
	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/docpath"
)

// Past these bounds, the analysis knows nothing, which is always safe.
const (
	maxPathLength = 32
	maxMatchBytes = 4 << 10 // of one constant
	maxAnalysed   = 2 << 20 // bytes of constants, terms and ranges, each time that they are used
)

// analyses reports whether to work out what an expression implies. A short query can use a large parameter many times.
func (c *compiler) analyses(args []operand) bool {
	if c.use == inCondition || allConstant(args) {
		return false
	}
	for _, arg := range args {
		c.analysed += min(arg.value.Size(), maxMatchBytes) + len(arg.implies.Ranges) + 4*len(arg.implies.Terms)
		for _, term := range arg.implies.Terms {
			c.analysed += len(term.Ranges)
		}
	}
	return c.analysed <= maxAnalysed
}

// condition is what a document must satisfy for the operand to be true.
func (o operand) condition() Condition {
	if len(o.path) > 0 {
		return matchValues(o.path, value.OfBool(true))
	}
	return o.implies
}

func impliedByOperator(n *syntax.Node, args []operand) Condition {
	switch n.Kind {
	case syntax.Logical:
		return impliedByJunction(n.Name, args)
	case syntax.Unary:
		if n.Name == "NOT" {
			return impliedByNot(n.Args[0], args[0])
		}
	case syntax.Binary:
		if accepted, ok := outcomesOf(n.Name); ok {
			return impliedByComparison(accepted, args[0], args[1])
		}
	case syntax.In:
		if allConstant(args[1:]) {
			return matchValues(args[0].path, valuesOf(args[1:])...)
		}
	case syntax.Between:
		low, high := impliedByComparison(greater|equal, args[0], args[1]), impliedByComparison(less|equal, args[0], args[2])
		if args[1].constant && args[2].constant && low.Op == Match && high.Op == Match { // of one element, even in an array
			return intersection([]Condition{low, high})
		}
		return allOf([]Condition{low, high})
	case syntax.Like:
		if allConstant(args[1:]) {
			escape := valuesOf(append(args[2:len(args):len(args)], operand{}))[0]
			return matchPrefix(args[0].path, functions.LikePrefix(args[1].value.Str(), escape.Str()))
		}
	}
	return Condition{}
}

func impliedByJunction(operator string, args []operand) Condition {
	var terms []Condition
	for _, arg := range args {
		if operator == "AND" || !arg.constant || arg.value.Bool() { // what is never true adds nothing to an OR
			terms = append(terms, arg.condition())
		}
	}
	if operator == "AND" {
		return allOf(terms)
	}
	return anyOf(terms)
}

func impliedByNot(n *syntax.Node, negated operand) Condition {
	if n.Kind == syntax.Call && n.Name == "IS_DEFINED" {
		return matchRanges(negated.implies.Path, kinds(value.Undefined, value.Undefined))
	}
	return matchValues(negated.path, value.OfBool(false))
}

func impliedByComparison(accepted outcomes, subject, bound operand) Condition {
	if subject.constant {
		accepted, subject, bound = accepted.mirrored(), bound, subject
	}
	switch {
	case !bound.constant || bound.value.Size() > maxMatchBytes:
		return Condition{}
	case accepted == equal && bound.value.Bool():
		return subject.condition()
	case accepted == equal || !bound.value.Defined():
		return matchValues(subject.path, bound.value)
	}
	at := startingWith(bound.value.AppendKey(nil))
	within := kinds(bound.value.Kind(), bound.value.Kind())
	switch accepted {
	case less:
		within.High = at.Low
	case less | equal:
		within.High = at.High
	case greater:
		within.Low = at.High
	case greater | equal:
		within.Low = at.Low
	default:
		defined := kinds(value.Null, value.Object)
		return matchRanges(subject.path, Range{defined.Low, at.Low}, Range{at.High, defined.High})
	}
	return matchRanges(subject.path, within)
}

func matchPrefix(path docpath.Path, prefix string) Condition {
	return matchRanges(path, startingWith(value.AppendPrefixKey(nil, prefix[:min(len(prefix), maxMatchBytes)])))
}

func impliedByCall(name string, args []operand) Condition {
	if len(args) == 0 || len(args[0].path) == 0 || !allConstant(args[1:]) {
		return Condition{}
	}
	path, given := args[0].path, valuesOf(args[1:])
	flagged := len(given) == 2 && given[1].Bool()
	switch name {
	case "IS_DEFINED":
		return matchRanges(path, kinds(value.Null, value.Object))
	case "IS_NULL":
		return matchValues(path, value.OfNull())
	case "IS_BOOL":
		return matchRanges(path, kinds(value.Bool, value.Bool))
	case "IS_NUMBER":
		return matchRanges(path, kinds(value.Number, value.Number))
	case "IS_STRING":
		return matchRanges(path, kinds(value.String, value.String))
	case "STARTSWITH":
		if !flagged {
			return matchPrefix(path, given[0].Str())
		}
	case "STRINGEQUALS":
		if !flagged {
			return matchValues(path, given[0])
		}
	case "ARRAY_CONTAINS":
		if flagged {
			return matchPart(path.Elements(), given[0])
		}
		return matchValues(path.Elements(), given[0])
	case "ARRAY_CONTAINS_ANY":
		return matchValues(path.Elements(), given...)
	case "ARRAY_CONTAINS_ALL":
		terms := make([]Condition, len(given))
		for i, v := range given {
			terms[i] = matchValues(path.Elements(), v)
		}
		return allOf(terms)
	}
	return Condition{}
}

// matchPart needs the top-level properties of a partial match, except for objects, which may match in part again.
func matchPart(path docpath.Path, part value.Value) Condition {
	if part.Kind() != value.Object || part.Size() > maxMatchBytes {
		return matchValues(path, part)
	}
	var terms []Condition
	for member := range part.Members() {
		if v := member.Value(); v.Kind() != value.Object {
			terms = append(terms, matchValues(path.Child(member.Name), v))
		}
	}
	return allOf(terms)
}
