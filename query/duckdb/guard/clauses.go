package guard

import (
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

// reader reads the clauses that DuckDB's parser does not know. After the first error it reads nothing more.
type reader struct {
	*checker
	statement *Statement
	tokens    tokens
	next      int
	err       error
}

func (r *reader) peek() token { return r.tokens.at(r.next) }

// accept passes over the given keywords or symbols, if they all come next.
func (r *reader) accept(words ...string) bool {
	for i, word := range words {
		if r.err != nil || !r.tokens.at(r.next+i).is(word) {
			return false
		}
	}
	r.next += len(words)
	return true
}

func (r *reader) expect(word string) {
	if !r.accept(word) {
		r.missing(`"` + strings.ToUpper(word) + `"`)
	}
}

func (r *reader) missing(what string) {
	r.fail(r.peek(), fault.New(fault.Invalid, "syntax error: expected %s", what))
}

func (r *reader) fail(at token, err error) {
	if r.err == nil && err != nil {
		if at.text == "" {
			at.start = r.tokens.at(len(r.tokens) - 1).end
		}
		r.err = fault.New(fault.Invalid, "%v%s", err, r.statement.Locate(at.start))
	}
}

func (r *reader) name() string {
	t := r.peek()
	if t.kind != word && t.kind != quoted || t.text[0] == '$' || t.name() == "" || !t.closed() {
		r.missing("a name")
	}
	r.next++
	return t.name()
}

// list reads items between brackets, separated by commas.
func (r *reader) list(item func()) {
	r.expect("(")
	for more := true; more && r.err == nil; more = r.accept(",") {
		item()
	}
	r.expect(")")
}

// options reads the list that says which files to read, and how.
func (r *reader) options(spec *external.Spec) {
	start := r.peek()
	r.list(func() {
		option := r.peek()
		if r.name(); !option.is("bulk") {
			r.expect("=")
		}
		if r.tokens.at(r.next+1).kind == text {
			r.accept("n") // N'text' in T-SQL
		}
		value := r.peek()
		if value.kind == symbol || value.text[0] == '$' || value.kind == text && value.text[0] != '\'' || !value.closed() {
			r.missing("a word, a number or a string in single quotes")
		}
		r.next++
		r.fail(option, spec.Set(option.text, value.name()))
	})
	r.fail(start, spec.Complete())
}

// columns reads a list of names and types.
func (r *reader) columns() (columns []external.Column) {
	r.list(func() {
		name := r.name()
		first := r.peek()
		for t := first; t.depth > first.depth || t.depth == first.depth && !t.is(",", "") && !first.is(")"); t = r.peek() {
			r.next++
		}
		if r.peek() == first {
			r.missing("a type")
		} else if r.err == nil {
			columns = append(columns, external.Column{Name: name, Type: r.columnType(first, r.tokens[r.next-1])})
		}
	})
	return columns
}

// columnType gives Synapse's names for types their meaning there, as the clause is Synapse's.
func (r *reader) columnType(first, last token) string {
	spelled := r.statement.source[first.start:last.end]
	switch strings.Join(strings.Fields(sqltext.Fold(spelled)), "") {
	case "float":
		return "DOUBLE"
	case "bit":
		return "BOOLEAN"
	case "datetime2":
		return "TIMESTAMP"
	case "datetimeoffset":
		return "TIMESTAMPTZ"
	case "varchar(max)", "nvarchar(max)":
		return "VARCHAR"
	}
	w, err := r.walk("SELECT CAST(NULL AS "+spelled+")", "", func(int) string { return "" })
	if err != nil || len(w.references) > 0 || len(w.parameters) > 0 {
		r.fail(first, fault.New(fault.Invalid, "%q is not a type; a column is declared by its name and its type alone", spelled))
	}
	return spelled
}
