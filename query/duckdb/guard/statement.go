package guard

import (
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/parsetree"
)

// Statement is a statement that may run, once a view stands for each of its tables.
type Statement struct {
	// SQL is the query to run, without EXPLAIN and without a final semicolon.
	SQL string
	// Explain is "EXPLAIN ", "EXPLAIN ANALYZE " or empty.
	Explain string
	// Pivots is set when DuckDB runs SQL as several statements, the first of which leave temporary types behind.
	Pivots     bool
	Tables     []*Table
	Parameters []string // lower-case names and numbers
	// Command is set for CREATE and DROP. SQL is then the query that gives the columns, if there is one.
	Command *query.Command

	source   string
	tree     *tree
	volatile bool
	edits    edits
	columns  []mention
	likely   likelyKinds
	renamed  []string // pairs of a view's name and the user's
}

// Tree returns the parse tree of SQL, whose positions Locate takes.
func (s *Statement) Tree() parsetree.Node { return s.tree.root }

// Leaves lists the tables that are no views, those within views too.
func (s *Statement) Leaves() (leaves []*Table) {
	for _, table := range s.Tables {
		if table.Body != nil {
			leaves = append(leaves, table.Body.Leaves()...)
		} else {
			leaves = append(leaves, table)
		}
	}
	return leaves
}

// Locate shows, for the end of a message, the place in the user's statement that a position in SQL stands for.
func (s *Statement) Locate(position int) string {
	if position < 0 {
		return ""
	}
	return excerpt(s.source, s.edits.original(position))
}

// ColumnAt returns the parts of the column reference at a position in SQL, or nil.
func (s *Statement) ColumnAt(position int) []string {
	position = s.edits.original(position)
	for _, column := range s.columns {
		if column.position == position && position >= 0 {
			return column.names
		}
	}
	return nil
}

// Restore puts the user's names for tables back into a column name or a message.
func (s *Statement) Restore(text string) string {
	for i := 0; i < len(s.renamed); i += 2 {
		text = strings.ReplaceAll(text, s.renamed[i], s.renamed[i+1])
	}
	return text
}

// excerpt shows the line around a byte of sql, with a mark under it.
func excerpt(sql string, position int) string {
	if position < 0 || position > len(sql) {
		return ""
	}
	const reach = 60
	before := []rune(sql[strings.LastIndexByte(sql[:position], '\n')+1 : position])
	rest, _, _ := strings.Cut(sql[position:], "\n")
	after := []rune(strings.TrimSuffix(rest, "\r"))
	lead := fmt.Sprintf("LINE %d: ", 1+strings.Count(sql[:position], "\n"))
	if len(before) > reach {
		lead, before = lead+"...", before[len(before)-reach:]
	}
	if len(after) > reach {
		after = append(after[:reach], []rune("...")...)
	}
	line := strings.ReplaceAll(lead+string(before)+string(after), "\t", " ")
	return "\n" + line + "\n" + strings.Repeat(" ", len(lead)+len(before)) + "^"
}
