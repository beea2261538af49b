package syntax

import (
	"math"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/docstore/dql/value"
)

// How tightly operators bind, loosest first.
const (
	coalesceLevel = iota + 1
	orLevel
	andLevel
	notLevel
	membershipLevel
	equalityLevel
	orderingLevel
	concatLevel
	bitOrLevel
	bitXorLevel
	bitAndLevel
	shiftLevel
	sumLevel
	productLevel
	unaryLevel
)

func levelOf(operator string) int {
	switch operator {
	case "??":
		return coalesceLevel
	case "OR":
		return orLevel
	case "AND":
		return andLevel
	case "NOT", "IN", "BETWEEN", "LIKE":
		return membershipLevel
	case "=", "!=", "<>":
		return equalityLevel
	case "<", "<=", ">", ">=":
		return orderingLevel
	case "||":
		return concatLevel
	case "|":
		return bitOrLevel
	case "^":
		return bitXorLevel
	case "&":
		return bitAndLevel
	case "<<", ">>", ">>>":
		return shiftLevel
	case "+", "-":
		return sumLevel
	case "*", "/", "%":
		return productLevel
	}
	return 0
}

// node bounds the height of the tree, which a chain such as 1+1+1 adds to without nesting in the text.
func (p *parser) node(n Node) *Node {
	for _, arg := range n.Args {
		n.height = max(n.height, arg.height+1)
	}
	p.checkDepth(n.Pos, n.height)
	return &n
}

func (p *parser) checkDepth(pos, depth int) {
	if depth > MaxDepth {
		p.failAt(pos, "expressions are nested more than %d levels deep", MaxDepth)
	}
}

func (p *parser) nested(read func() *Node) *Node {
	p.depth++
	p.checkDepth(p.pos, p.depth)
	n := read()
	p.depth--
	return n
}

func (p *parser) expression() *Node {
	condition := p.binary(coalesceLevel)
	if p.symbol != "?" {
		return condition
	}
	pos := p.take().pos
	then := p.nested(p.expression)
	p.expect(":")
	return p.node(Node{Kind: Conditional, Pos: pos, Args: []*Node{condition, then, p.nested(p.expression)}})
}

// binary reads operands joined by operators of at least this level.
func (p *parser) binary(least int) *Node {
	left := p.unary(least)
	for level := levelOf(p.symbol); level >= least; level = levelOf(p.symbol) {
		if level == membershipLevel {
			left = p.membership(left)
			continue
		}
		operator := p.take()
		n := Node{Kind: Binary, Pos: operator.pos, Name: strings.Replace(operator.symbol, "<>", "!=", 1), Args: []*Node{left, p.binary(level + 1)}}
		if level == andLevel || level == orLevel {
			for n.Kind = Logical; p.accept(n.Name); {
				n.Args = append(n.Args, p.binary(level+1))
			}
		}
		left = p.node(n)
	}
	return left
}

func (p *parser) membership(subject *Node) *Node {
	n := Node{Pos: p.pos, Args: []*Node{subject}}
	negated := p.accept("NOT")
	operand := func() { n.Args = append(n.Args, p.binary(concatLevel)) }
	switch {
	case p.accept("IN"):
		n.Kind = In
		if p.kind == parameterToken {
			p.failAt(p.pos, "IN takes a list in parentheses; for an array, write ARRAY_CONTAINS(%s, ...)", p.token.text)
		}
		if p.expect("("); p.symbol == ")" {
			p.expected("an expression")
		}
		n.Args = append(n.Args, p.list(")")...)
	case p.accept("BETWEEN"):
		n.Kind = Between
		operand()
		p.expect("AND")
		operand()
	case p.accept("LIKE"):
		n.Kind = Like
		if operand(); p.accept("ESCAPE") {
			operand()
		}
	default:
		p.expected("IN, BETWEEN or LIKE")
	}
	if negated {
		return p.node(Node{Kind: Unary, Pos: n.Pos, Name: "NOT", Args: []*Node{p.node(n)}})
	}
	return p.node(n)
}

func (p *parser) unary(least int) *Node {
	switch p.symbol {
	case "NOT":
		least = max(least, notLevel)
	case "-", "+", "~":
		least = unaryLevel
	default:
		return p.postfix()
	}
	operator := p.take()
	if operator.symbol == "-" && p.kind == numberToken { // as one literal, it keeps its digits
		return p.number(operator.pos, "-")
	}
	operand := p.nested(func() *Node { return p.binary(least) })
	return p.node(Node{Kind: Unary, Pos: operator.pos, Name: operator.symbol, Args: []*Node{operand}})
}

func (p *parser) constant(pos int, word string) *Node {
	n := &Node{Kind: Literal, Pos: pos}
	switch word {
	case "TRUE", "FALSE", "NULL":
		n.Value = value.OfJSON(strings.ToLower(word))
	case "NaN":
		n.Value = value.OfFloat(math.NaN())
	case "Infinity":
		n.Value = value.OfFloat(math.Inf(1))
	}
	return n
}

func (p *parser) number(pos int, sign string) *Node {
	digits := strings.ToLower(p.take().text)
	n := &Node{Kind: Literal, Pos: pos}
	if strings.HasPrefix(digits, "0x") {
		whole, err := strconv.ParseInt(sign+digits, 0, 64)
		if err != nil {
			p.failAt(pos, "this hexadecimal number does not fit 64 bits")
		}
		n.Value = value.OfInt(whole)
	} else if whole := strings.TrimLeft(digits, "0"); whole != "" && !strings.ContainsAny(digits, ".e") {
		n.Value = value.OfJSON(sign + whole)
	} else {
		n.Value = value.OfFloat(value.ParseNumber(sign + digits))
	}
	return n
}
