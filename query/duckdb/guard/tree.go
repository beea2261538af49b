package guard

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/parsetree"
)

// Parser returns what DuckDB's json_serialize_sql makes of a statement.
type Parser func(sql string) (string, error)

type node = parsetree.Node

// nowhere is the position of a node for which the parser gives none.
const nowhere = -1

// tree is a parsed statement.
type tree struct {
	root     node
	inserted edits // what was added to the text to have it parsed
}

// position is the byte at which n starts.
func (t *tree) position(n node) int {
	position, known := n.Position()
	if !known {
		return nowhere
	}
	return t.inserted.original(position)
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
	if err == nil && result.Text("error_type") == notAQuery {
		if inserted = pivotValues(lex(sql)); len(inserted) > 0 {
			result, err = parse.serialize(inserted.apply(sql, 0, len(sql)))
		}
	}
	if err != nil {
		return nil, err
	}
	message, statements := result.Text("error_message"), result.Children("statements")
	switch {
	case strings.HasPrefix(message, "Only SELECT"):
		return nil, errNotAQuery()
	case strings.HasPrefix(message, "Max expression depth"):
		return nil, TooDeep()
	case result["error"] != false:
		if position, err := strconv.Atoi(result.Text("position")); err == nil {
			position = inserted.original(position)
			message += locate(position) + parse.keywordAdvice(sql, position)
		}
		return nil, fault.New(fault.Invalid, "%s", message)
	case len(statements) == 0:
		return nil, fault.New(fault.Invalid, "the statement is empty; try SHOW TABLES")
	case len(statements) > 1:
		return nil, fault.New(fault.Invalid, "a request takes one statement, and this one has %d; send them one by one", len(statements))
	}
	return &tree{root: statements[0], inserted: inserted}, nil
}

func errNotAQuery() error {
	return fault.New(fault.Invalid, "SQL here is read-only: send one SELECT, DESCRIBE, SUMMARIZE, PIVOT, EXPLAIN or SHOW TABLES statement, "+
		"and change documents through the document API")
}
