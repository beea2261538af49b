package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

// Options give a statement its meaning. Only Parse is required.
type Options struct {
	Parse Parser
	// Params serve only to understand filters.
	Params query.Params
	// Database is that of a name without one; query.DefaultDatabase if empty.
	Database string
	// Lookup is as in query.Scope.
	Lookup func(database, name string) (*query.Definition, error)
	// AllowsFunction stands in for the function of that name.
	AllowsFunction func(name string) bool
}

// checker checks one statement, and the views that it reads.
type checker struct {
	Options
	schemas    int    // made up so far
	expanding  []View // the views being expanded, outermost first, folded
	expansions int
}

// Check accepts or refuses a statement.
func Check(sql string, options Options) (*Statement, error) {
	switch {
	case len(sql) > maxBytes:
		return nil, fault.New(fault.Invalid, "the statement has %d bytes and the limit is %d; pass long lists as a parameter", len(sql), maxBytes)
	case !utf8.ValidString(sql) || strings.ContainsRune(sql, 0):
		return nil, fault.New(fault.Invalid, "the statement must be UTF-8 text without NUL characters")
	}
	c := &checker{Options: options}
	c.Database = cmp.Or(c.Database, query.DefaultDatabase)
	if c.AllowsFunction == nil {
		c.AllowsFunction = AllowsFunction
	}
	s, err := c.statement(sql, lex(sql))
	if err != nil {
		if advice := synapseAdvice(sql, err.Error()); advice != "" {
			err = fmt.Errorf("%w%s", err, advice)
		}
		return nil, err
	}
	return s, nil
}

func (c *checker) statement(sql string, ts tokens) (*Statement, error) {
	if err := checkSize(ts); err != nil {
		return nil, err
	}
	if ts.at(0).is("create", "drop") {
		return c.command(sql, ts)
	}
	if listing := listingFor(ts); listing != "" {
		sql, ts = listing, lex(listing)
	}
	s, first := &Statement{source: sql}, 0
	if ts.at(0).is("explain") {
		s.Explain, first = "EXPLAIN ", 1
		if ts.at(1).is("analyze", "analyse") {
			s.Explain, first = "EXPLAIN ANALYZE ", 2
		}
	}
	return s, c.query(s, ts[first:], c.Database, nil)
}

// query completes s from the tokens of its query. For a view's query, reader is the table that stands for the view.
func (c *checker) query(s *Statement, ts tokens, database string, reader *Table) error {
	body, ts, rowsets, err := c.cutRowsets(s, bodyOf(s.source, ts), ts)
	if err != nil {
		return err
	}
	w, err := c.walk(body, database, s.Locate)
	if err != nil {
		return err
	}
	s.Pivots, s.tree, s.columns, s.likely, s.volatile = len(w.tree.inserted) > 0, w.tree, w.columns, w.likely, w.volatile
	for _, parameter := range w.parameters {
		s.Parameters = append(s.Parameters, strings.ToLower(parameter.names[0]))
	}
	slices.Sort(s.Parameters)
	s.Parameters = slices.Compact(s.Parameters)
	s.Tables = tablesOf(w, c.Params, reader)
	for _, table := range s.Tables {
		if table.External = rowsets[table.View]; table.External != nil {
			table.Database, table.Container = "", ""
		} else if err := c.resolve(table, w); err != nil {
			return err
		}
	}
	if err := c.rewrite(s, ts, w, reader != nil); err != nil {
		return err
	}
	s.SQL = s.edits.apply(body, 0, len(body))
	if len(s.edits) > 0 {
		return c.recheck(s)
	}
	return nil
}

// bodyOf returns the query that ts spell, without a final semicolon, and with every byte still in its place.
func bodyOf(source string, ts tokens) string {
	ts = ts.unterminated()
	// Gaps that are not ASCII stay blank: DuckDB would shorten the spaces in them, and so move every later position.
	body := []byte(strings.Repeat(" ", ts.at(len(ts)-1).end))
	for i, t := range ts {
		if gap := source[ts.at(i-1).end:t.start]; i > 0 && utf8.RuneCountInString(gap) == len(gap) {
			copy(body[t.start-len(gap):], gap)
		}
		copy(body[t.start:], t.text)
	}
	return string(body)
}

func (c *checker) walk(sql, database string, locate func(int) string) (*walker, error) {
	parsed, err := c.Parse.tree(sql, locate)
	if err != nil {
		return nil, err
	}
	w := &walker{tree: parsed, locate: locate, database: database, allows: c.AllowsFunction, likely: likelyKinds{}}
	return w, w.children(parsed.root, place{})
}

// recheck proves that the edited text reads the views alone.
func (c *checker) recheck(s *Statement) error {
	w, err := c.walk(s.SQL, "", s.Locate)
	if err != nil {
		return err
	}
	views := map[View]bool{}
	for _, table := range s.Tables {
		views[table.View.Folded()] = true
	}
	for _, ref := range w.references {
		if ref.path == nil || ref.bare || ref.node["at_clause"] != nil || !views[View{ref.path[0], ref.path[1]}.Folded()] {
			return errUnreadableName()
		}
	}
	s.tree = w.tree
	return nil
}
