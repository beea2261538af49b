package guard

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
)

// Parser returns what DuckDB's json_serialize_sql makes of a statement.
type Parser func(sql string) (string, error)

// node is an object of the parse tree. Absent members read as zero.
type node map[string]any

func asNode(value any) node {
	object, _ := value.(map[string]any)
	return object
}

func (n node) child(key string) node { return asNode(n[key]) }

func (n node) text(key string) string {
	s, _ := n[key].(string)
	return s
}

func (n node) list(key string) []any {
	items, _ := n[key].([]any)
	return items
}

func (n node) texts(key string) []string {
	var texts []string
	for _, item := range n.list(key) {
		s, _ := item.(string)
		texts = append(texts, s)
	}
	return texts
}

// path is the qualified name of a table or function.
func (n node) path() []string { return n.child("qualified_name").texts("path") }

// nowhere is the position of a node for which the parser gives none.
const nowhere = -1

// tree is a parsed statement.
type tree struct {
	root     node
	inserted edits // what was added to the text to have it parsed
}

// position is the byte at which n starts.
func (t *tree) position(n node) int {
	location, ok := n["query_location"].(float64)
	if !ok || location > 1<<31 {
		return nowhere
	}
	return t.inserted.original(int(location))
}

func (parse Parser) serialize(sql string) (node, error) {
	serialized, err := parse(sql)
	if err != nil {
		return nil, err
	}
	var result node
	if json.Unmarshal([]byte(serialized), &result) != nil {
		return nil, TooDeep()
	}
	return result, nil
}

// tree parses exactly one query. Positions in errors are shown in the statement that locate describes.
func (parse Parser) tree(sql string, locate func(position int) string) (*tree, error) {
	const notAQuery = "not implemented"
	result, err := parse.serialize(sql)
	var inserted edits
	if err == nil && result.text("error_type") == notAQuery {
		if inserted = pivotValues(lex(sql)); len(inserted) > 0 {
			result, err = parse.serialize(inserted.apply(sql, 0, len(sql)))
		}
	}
	if err != nil {
		return nil, err
	}
	message, statements := result.text("error_message"), result.list("statements")
	switch {
	case strings.HasPrefix(message, "Only SELECT"):
		return nil, errNotAQuery()
	case strings.HasPrefix(message, "Max expression depth"):
		return nil, TooDeep()
	case result["error"] != false:
		if position, err := strconv.Atoi(result.text("position")); err == nil {
			position = inserted.original(position)
			message += locate(position) + parse.keywordAdvice(sql, position)
		}
		return nil, fault.New(fault.Invalid, "%s", message)
	case len(statements) == 0:
		return nil, fault.New(fault.Invalid, "the statement is empty; try SHOW TABLES")
	case len(statements) > 1:
		return nil, fault.New(fault.Invalid, "a request takes one statement, and this one has %d; send them one by one", len(statements))
	}
	return &tree{root: asNode(statements[0]), inserted: inserted}, nil
}

// pivotValues gives a list of values to each PIVOT column that has none. DuckDB would find the values with a query
// of its own over the same source, and cannot serialize that.
func pivotValues(ts tokens) edits {
	var inserted edits
	type pivot struct {
		depth             int
		inColumns, listed bool
	}
	var open []pivot
	for i := 0; i <= len(ts); i++ {
		t := ts.at(i)
		for len(open) > 0 && t.depth <= open[len(open)-1].depth {
			p := &open[len(open)-1]
			ends := t.depth < p.depth || t.is("", ";") ||
				p.inColumns && t.is("using", "group", "order", "limit", "offset", "union", "except", "intersect")
			if p.inColumns && (ends || t.is(",")) {
				if !p.listed {
					inserted = append(inserted, edit{ts[i-1].end, ts[i-1].end, " IN (NULL)"})
				}
				p.listed = false
			}
			if !ends {
				p.listed = p.listed || p.inColumns && t.is("in")
				p.inColumns = p.inColumns || t.is("on")
				break
			}
			open = open[:len(open)-1]
		}
		if t.is("pivot", "pivot_wider") {
			open = append(open, pivot{depth: t.depth})
		}
	}
	return inserted
}

func errNotAQuery() error {
	return fault.New(fault.Invalid, "SQL here is read-only: send one SELECT, DESCRIBE, SUMMARIZE, PIVOT, EXPLAIN or SHOW TABLES statement, "+
		"and change documents through the document API")
}
