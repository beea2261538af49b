package syntax

import (
	"strconv"
	"unicode/utf8"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/internal/fault"
)

type parser struct {
	lexer
	depth, joins int
}

// Parse reads a query.
func Parse(text string) (*Select, error) { return parse(text, (*parser).query) }

// ParseCondition reads the condition of a patch: FROM, and an optional WHERE.
func ParseCondition(text string) (*Select, error) {
	return parse(text, func(p *parser) *Select {
		if p.symbol != "FROM" {
			p.expected("FROM, as in FROM c WHERE c.stock > 0")
		}
		query := &Select{Pos: p.pos, Value: true, Projection: p.constant(p.pos, "TRUE")}
		p.fromWhere(query)
		return query
	})
}

func parse(text string, read func(*parser) *Select) (_ *Select, err error) {
	if len(text) > MaxBytes {
		return nil, fault.New(fault.Invalid, "the query is %d bytes long, and the limit is %d; pass long values as parameters", len(text), MaxBytes)
	}
	if !utf8.ValidString(text) {
		return nil, fault.New(fault.Invalid, "the query is not UTF-8")
	}
	defer work.Catch(&err)
	p := parser{lexer: lexer{text: text}}
	p.take()
	query := read(&p)
	if p.symbol == "HAVING" {
		p.failAt(p.pos, "there is no HAVING; filter the groups in an outer query: SELECT * FROM (SELECT ... GROUP BY ...) g WHERE ...")
	}
	if p.accept(";"); p.kind != endToken {
		p.expected("the end of the query")
	}
	return query, nil
}

func (p *parser) query() *Select {
	query := &Select{Pos: p.pos}
	p.expect("SELECT")
	query.Distinct = p.accept("DISTINCT")
	if p.accept("TOP") {
		query.Limit = p.count()
	}
	if query.Value = p.accept("VALUE"); query.Value {
		query.Projection = p.expression()
	} else if !p.accept("*") {
		query.Projection = p.columns()
	}
	p.fromWhere(query)
	p.keys("GROUP", func() { query.GroupBy = append(query.GroupBy, p.expression()) })
	p.keys("ORDER", func() { query.OrderBy = append(query.OrderBy, p.order()) })
	if p.symbol == "OFFSET" && query.Limit != nil {
		p.failAt(p.pos, "a query has either TOP or OFFSET and LIMIT, not both")
	}
	if p.symbol == "LIMIT" {
		p.expected("OFFSET before LIMIT, as in OFFSET 0 LIMIT 10")
	}
	if p.accept("OFFSET") {
		query.Offset = p.count()
		p.expect("LIMIT")
		query.Limit = p.count()
	}
	return query
}

func (p *parser) count() *Node {
	if p.kind != numberToken && p.kind != parameterToken {
		p.expected("a number or a parameter")
	}
	return p.atom()
}

func (p *parser) columns() *Node {
	object := Node{Kind: Object, Pos: p.pos}
	unnamed := 0
	for more := true; more; more = p.accept(",") {
		column := p.expression()
		var name string
		if p.symbol == "AS" && p.peek().kind == wordToken { // nothing refers to a column, so a keyword will do
			p.take()
			name = p.take().text
		} else if name = p.alias(column); name == "" {
			unnamed++
			name = "$" + strconv.Itoa(unnamed)
		}
		object.Keys, object.Args = append(object.Keys, name), append(object.Args, column)
	}
	return p.object(object)
}

// alias reads the name given to an expression, or else returns the name that it ends in, if any.
func (p *parser) alias(of *Node) string {
	switch {
	case p.accept("AS") || p.isName():
		if !p.isName() {
			p.expected("a name")
		}
		return p.take().text
	case of.Kind == Alias || of.Kind == Property:
		return of.Name
	}
	return ""
}

func (p *parser) fromWhere(query *Select) {
	for more := p.accept("FROM"); more; more = p.join() {
		var source Source
		if source.Iterate = p.isName() && p.peek().symbol == "IN"; source.Iterate {
			source.Alias = p.take().text
			p.take()
		}
		if source.Of = p.postfix(); !source.Iterate {
			source.Alias = p.alias(source.Of)
		}
		query.From = append(query.From, source)
	}
	if p.accept("WHERE") {
		query.Where = p.expression()
	}
}

func (p *parser) join() bool {
	if p.symbol != "JOIN" {
		return false
	}
	if p.joins++; p.joins > MaxJoins {
		p.failAt(p.pos, "a query has at most %d JOINs", MaxJoins)
	}
	p.take()
	return true
}

func (p *parser) keys(clause string, key func()) {
	if !p.accept(clause) {
		return
	}
	p.expect("BY")
	for count := 0; count == 0 || p.accept(","); count++ {
		if count == MaxKeys {
			p.failAt(p.pos, "%s BY takes at most %d expressions", clause, MaxKeys)
		}
		key()
	}
}

func (p *parser) order() Order {
	if p.symbol == "RANK" && p.peek().isName() {
		p.failAt(p.pos, "ranked full-text search (ORDER BY RANK) is not supported; filter with FullTextContains, or order by VectorDistance")
	}
	order := Order{By: p.expression()}
	if p.symbol == "ASC" || p.symbol == "DESC" {
		order.Direction = p.take().symbol
	}
	return order
}
