package syntax

import "github.com/freshetdb/freshet/docstore/dql/value"

func (p *parser) postfix() *Node {
	n := p.atom()
	for {
		switch {
		case p.accept("."):
			if p.kind != wordToken {
				p.expected("a property name")
			}
			n = p.node(Node{Kind: Property, Pos: n.Pos, Name: p.take().text, Args: []*Node{n}})
		case p.accept("["):
			index := p.nested(p.expression)
			p.expect("]")
			if index.Value.Kind() == value.String {
				n = p.node(Node{Kind: Property, Pos: n.Pos, Name: index.Value.Str(), Args: []*Node{n}})
			} else {
				n = p.node(Node{Kind: Index, Pos: n.Pos, Args: []*Node{n, index}})
			}
		default:
			return n
		}
	}
}

func (p *parser) atom() *Node {
	pos := p.pos
	switch {
	case p.kind == numberToken:
		return p.number(pos, "")
	case p.kind == stringToken:
		return &Node{Kind: Literal, Pos: pos, Value: value.OfString(p.take().text)}
	case p.kind == parameterToken:
		return &Node{Kind: Parameter, Pos: pos, Name: p.take().text}
	case p.accept("["):
		return p.node(Node{Kind: Array, Pos: pos, Args: p.list("]")})
	case p.accept("{"):
		return p.properties(pos)
	case p.accept("("):
		if p.symbol == "SELECT" {
			return p.subquery(pos, "")
		}
		inner := p.nested(p.expression)
		p.expect(")")
		return inner
	case p.symbol == "TRUE" || p.symbol == "FALSE" || p.symbol == "NULL" || p.symbol == "UNDEFINED":
		return p.constant(pos, p.take().symbol)
	case p.token.text == "NaN" || p.token.text == "Infinity":
		return p.constant(pos, p.take().text)
	case p.accept("EXISTS"):
		p.expect("(")
		return p.subquery(pos, "EXISTS")
	case !p.isName():
		p.expected("an expression")
	}
	return p.named()
}

// named reads an alias or a call.
func (p *parser) named() *Node {
	name := p.take()
	if name.symbol == "UDF" && p.symbol == "." {
		p.failAt(name.pos, "user-defined functions (udf.%s) are not supported; use built-in functions or a computed property", p.peek().text)
	}
	if !p.accept("(") {
		return &Node{Kind: Alias, Pos: name.pos, Name: name.text}
	}
	if name.symbol == "ARRAY" || name.symbol == "FIRST" || name.symbol == "LAST" {
		return p.subquery(name.pos, name.symbol)
	}
	if name.symbol == "COUNT" && p.symbol == "*" {
		p.failAt(p.pos, "write COUNT(1) in place of COUNT(*)")
	}
	return p.node(Node{Kind: Call, Pos: name.pos, Name: name.symbol, Args: p.list(")")})
}

func (p *parser) subquery(pos int, use string) *Node {
	return p.nested(func() *Node {
		query := p.query()
		p.expect(")")
		return &Node{Kind: Subquery, Pos: pos, Name: use, Query: query, height: query.height() + 1}
	})
}

func (s *Select) height() (height int) {
	parts := append([]*Node{s.Projection, s.Where}, s.GroupBy...)
	for _, source := range s.From {
		parts = append(parts, source.Of)
	}
	for _, order := range s.OrderBy {
		parts = append(parts, order.By)
	}
	for _, part := range parts {
		if part != nil {
			height = max(height, part.height)
		}
	}
	return height
}

// separated reads items with commas between them, and the closing symbol.
func (p *parser) separated(closing string, item func()) {
	for more := p.symbol != closing; more; more = p.accept(",") {
		item()
	}
	if !p.accept(closing) {
		p.expected("a comma or " + closing)
	}
}

func (p *parser) list(closing string) (items []*Node) {
	p.separated(closing, func() { items = append(items, p.nested(p.expression)) })
	return items
}

func (p *parser) properties(pos int) *Node {
	object := Node{Kind: Object, Pos: pos}
	p.separated("}", func() {
		if p.kind != wordToken && p.kind != stringToken {
			p.expected("a property name")
		}
		object.Keys = append(object.Keys, p.take().text)
		p.expect(":")
		object.Args = append(object.Args, p.nested(p.expression))
	})
	return p.object(object)
}

func (p *parser) object(object Node) *Node {
	seen := make(map[string]bool, len(object.Keys))
	for i, key := range object.Keys {
		if seen[key] {
			p.failAt(object.Args[i].Pos, "the name %.40q is given to two values; rename one", key)
		}
		seen[key] = true
	}
	return p.node(object)
}
