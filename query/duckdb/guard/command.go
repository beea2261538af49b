package guard

import (
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

// command accepts CREATE and DROP of a view or an external table. The statement's query is the one that gives the columns.
func (c *checker) command(sql string, ts tokens) (*Statement, error) {
	ts = ts.unterminated()
	command := &query.Command{}
	s := &Statement{source: sql, Command: command}
	r := &reader{checker: c, statement: s, tokens: ts, next: 1}
	command.Drop = ts[0].is("drop")
	command.Replace = !command.Drop && r.accept("or", "replace")
	switch {
	case r.accept("view"):
		command.Kind = query.KindView
	case r.accept("external", "table"):
		command.Kind = query.KindExternal
	default:
		return nil, fault.New(fault.Invalid, "SQL here is read-only but for CREATE and DROP of a VIEW or an EXTERNAL TABLE; make containers through the document API")
	}
	command.Optional = command.Drop && r.accept("if", "exists") || !command.Drop && !command.Replace && r.accept("if", "not", "exists")
	command.Database, command.Name, command.DefaultDatabase = c.Database, r.name(), c.Database
	if r.accept(".") {
		command.Database, command.Name = command.Name, r.name()
	}
	switch {
	case command.Drop:
		r.end()
		return s, r.err
	case command.Kind == query.KindView:
		return r.createView()
	}
	return s, r.createExternalTable()
}

func (r *reader) end() {
	if r.next < len(r.tokens) {
		r.missing("the end of the statement; a request takes one")
	}
}

// asQuery reads the rest as the statement's query.
func (r *reader) asQuery() error {
	if r.expect("as"); r.peek().is("", ";") {
		r.missing("a query")
	}
	if r.err != nil {
		return r.err
	}
	return r.query(r.statement, r.tokens[r.next:], r.Database, nil)
}

func (r *reader) createView() (*Statement, error) {
	s, command := r.statement, r.statement.Command
	var columns []string
	if r.peek().is("(") {
		r.list(func() { columns = append(columns, sqltext.Name(r.name())) })
	}
	r.expanding = []View{View{command.Database, command.Name}.Folded()}
	if err := r.asQuery(); err != nil {
		return nil, err
	}
	if err := s.fitsView(); err != nil {
		return nil, err
	}
	command.SQL = s.source[r.peek().start:r.tokens[len(r.tokens)-1].end]
	if columns != nil {
		command.SQL = "FROM (" + command.SQL + ") AS renamed(" + strings.Join(columns, ", ") + ")"
		s = &Statement{source: command.SQL, Command: command}
		if err := r.query(s, lex(command.SQL), r.Database, nil); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (r *reader) createExternalTable() error {
	s, command, spec := r.statement, r.statement.Command, &external.Spec{}
	if r.peek().is("(") {
		spec.Columns = r.columns()
	}
	r.expect("with")
	r.options(spec)
	command.Files, command.Writes = spec, r.peek().is("as")
	if !command.Writes {
		r.end()
		table := &Table{Table: query.Table{External: spec, Use: &query.Use{}}, View: rowsetView(0)}
		table.Use.Add()
		s.Tables, s.SQL = []*Table{table}, "FROM "+table.View.sql()
		return r.err
	}
	written := external.CSVOptions{Delimiter: spec.Delimiter, Header: spec.Header, EscapeFormulas: spec.EscapeFormulas}
	if spec.Columns != nil || spec.CSVOptions != written {
		r.fail(r.peek(), fault.New(fault.Invalid, "with AS, the query gives the columns, and the only options for CSV are FIELD_TERMINATOR, HEADER_ROW and ESCAPE_FORMULAS"))
	}
	return r.asQuery()
}
