package guard

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// CatalogPrefix starts the name of every catalog and schema that the engine makes for itself.
const CatalogPrefix = "freshet#"

// NumberedPrefix makes a name of a parameter's number in edited text. DuckDB allows no gap among numbers, and an edit
// can take some away.
const NumberedPrefix = "freshet_"

// isReserved reports whether DuckDB would take a database's name for something of its own.
func isReserved(database string) bool {
	database = sqltext.Fold(database)
	return slices.Contains([]string{"memory", "system", "temp", "information_schema", "pg_catalog", "recurring"}, database) ||
		strings.HasPrefix(database, CatalogPrefix)
}

func errUnreadableName() error {
	return fault.New(fault.Invalid, "a table's name is written in a way that is not supported; write db.container, with double quotes around odd names")
}

// rewrite finds the edits after which views can stand for all tables. Those of a private statement are
// shared with no other, as it needs its own columns and files of each.
func (c *checker) rewrite(s *Statement, ts tokens, w *walker, private bool) error {
	r := rewriter{Statement: s, tokens: ts, claimed: map[int]bool{}}
	for _, parameter := range w.parameters {
		if _, err := strconv.Atoi(parameter.names[0]); err == nil && parameter.position != nowhere {
			end := len(s.source) - len(strings.TrimLeft(s.source[parameter.position+1:], "0123456789"))
			r.numbered = append(r.numbered, edit{parameter.position, end, "$" + NumberedPrefix + parameter.names[0]})
		}
	}
	r.numbered = r.numbered.sorted()
	sharing := map[View]int{}
	for _, table := range s.Tables {
		sharing[table.View.Folded()]++
	}
	for _, table := range s.Tables {
		schema, shared := CatalogPrefix+"view"+strconv.Itoa(c.schemas), sharing[table.View.Folded()] > 1
		c.schemas++
		var err error
		switch {
		case table.Argument == ContainerName:
			table.View = View{schema, "documents"}
			err = r.documents(table)
		case private || isReserved(table.View.Schema) || table.Argument != NoArgument && shared:
			if !shared || table.Argument == NoArgument {
				r.requalify(w.columns, table.View, schema)
			}
			table.View.Schema = schema
			fallthrough
		default:
			err = r.container(table)
		}
		if err != nil {
			return err
		}
	}
	if len(s.edits) > 0 {
		s.edits = append(s.edits, r.numbered...).sorted()
		s.renamed = append(s.renamed, "$"+NumberedPrefix, "$")
	}
	return nil
}

type rewriter struct {
	*Statement
	tokens   tokens
	numbered edits
	claimed  map[int]bool
}

// find returns the first token from a position on that matches and has not been found before.
func (r *rewriter) find(position int, matches func(i int) bool) (int, error) {
	for i := sort.Search(len(r.tokens), func(i int) bool { return r.tokens[i].start >= position }); i < len(r.tokens); i++ {
		if !r.claimed[i] && matches(i) {
			r.claimed[i] = true
			return i, nil
		}
	}
	return 0, errUnreadableName()
}

// cut replaces the tokens from first to the bracket that closes open. Those from value on are the table's constant.
func (r *rewriter) cut(table *Table, first, open, value int, replacement string) (original string) {
	ts := r.tokens
	last := ts[ts.closing(open)]
	table.Constant = r.numbered.apply(r.source, min(ts.at(value).start, last.start), last.start)
	r.edits = append(r.edits, edit{ts[first].start, last.end, replacement})
	return r.source[ts[first].start:last.end]
}

func (r *rewriter) documents(table *Table) error {
	ts := r.tokens
	call, err := r.find(table.references[0].position, func(i int) bool { return sqltext.Fold(ts[i].name()) == "documents" && ts.at(i+1).is("(") })
	if err != nil {
		return err
	}
	view := sqltext.Name(table.View.Schema) + ".documents"
	r.renamed = append(r.renamed, view, r.cut(table, call, call+1, call+2, view))
	return nil
}

func (r *rewriter) container(table *Table) error {
	ts := r.tokens
	for _, ref := range table.references {
		moved := sqltext.Fold(table.View.Schema) != sqltext.Fold(ref.path[0])
		if !moved && !ref.bare && table.Argument == NoArgument {
			continue
		}
		first, err := r.find(ref.position, func(i int) bool {
			return spells(ts[i:], ref) && (ref.position != nowhere || ts.at(i-1).is("describe", "desc", "summarize", "show", "table"))
		})
		if err != nil {
			return err
		}
		last, schema := first+2, sqltext.Name(table.View.Schema)
		if ref.bare {
			last = first
			r.edits = append(r.edits, edit{ts[first].start, ts[first].end, View{table.View.Schema, ref.path[1]}.sql()})
		} else if moved {
			r.edits = append(r.edits, edit{ts[first].start, ts[first].end, schema})
		}
		if moved {
			r.renamed = append(r.renamed, schema, sqltext.ShortName(ref.path[0]))
		}
		if table.Argument != NoArgument {
			at, err := r.find(ts[last].end, func(i int) bool { return ts[i].is("at") && ts.at(i+1).is("(") && ts.at(i+3).is("=") })
			if err != nil {
				return err
			}
			r.cut(table, at, at+1, at+5, " ")
		}
	}
	return nil
}

func spells(ts tokens, ref *reference) bool {
	if ref.bare {
		return ts[0].name() == ref.path[1] && !ts.at(1).is(".")
	}
	return ts[0].name() == ref.path[0] && ts.at(1).is(".") && ts.at(2).name() == ref.path[1]
}

// requalify gives the columns that are written db.container.column the schema to which their table moves.
func (r *rewriter) requalify(columns []mention, table View, schema string) {
	for _, column := range columns {
		if len(column.names) > 2 && (View{column.names[0], column.names[1]}).Folded() == table.Folded() {
			i, found := slices.BinarySearchFunc(r.tokens, column.position, func(t token, position int) int { return t.start - position })
			if found && r.tokens[i].name() == column.names[0] {
				r.edits = append(r.edits, edit{r.tokens[i].start, r.tokens[i].end, sqltext.Name(schema)})
			}
		}
	}
}
