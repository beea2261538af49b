package guard

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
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

	source  string
	edits   edits
	columns []mention
	likely  likelyKinds
	renamed []string // pairs of a view's name and the user's
}

// Check accepts or refuses a statement. It uses params only to understand filters.
func Check(sql string, params query.Params, parse Parser) (*Statement, error) {
	switch {
	case len(sql) > maxBytes:
		return nil, fault.New(fault.Invalid, "the statement has %d bytes and the limit is %d; pass long lists as a parameter", len(sql), maxBytes)
	case !utf8.ValidString(sql) || strings.ContainsRune(sql, 0):
		return nil, fault.New(fault.Invalid, "the statement must be UTF-8 text without NUL characters")
	}
	ts := lex(sql)
	if err := checkSize(ts); err != nil {
		return nil, err
	}
	s := &Statement{source: sql}
	body := s.body(ts)
	w, err := walk(body, parse, func(position int) string { return excerpt(sql, position) })
	if err != nil {
		if listing := listingFor(ts); listing != "" {
			return Check(listing, nil, parse)
		}
		return nil, err
	}
	s.Pivots, s.columns, s.likely = len(w.tree.inserted) > 0, w.columns, w.likely
	for _, parameter := range w.parameters {
		s.Parameters = append(s.Parameters, strings.ToLower(parameter.names[0]))
	}
	slices.Sort(s.Parameters)
	s.Parameters = slices.Compact(s.Parameters)
	s.Tables = tablesOf(w, params)
	if err := s.rewrite(ts, w); err != nil {
		return nil, err
	}
	s.SQL = s.edits.apply(body, 0, len(body))
	if len(s.edits) > 0 {
		return s, s.recheck(parse)
	}
	return s, nil
}

// body returns the query itself, with every byte still in its place.
func (s *Statement) body(ts tokens) string {
	from, to := 0, len(s.source)
	if ts.at(0).is("explain") {
		s.Explain, from = "EXPLAIN ", ts[0].end
		if ts.at(1).is("analyze", "analyse") {
			s.Explain, from = "EXPLAIN ANALYZE ", ts[1].end
		}
	}
	for i := len(ts) - 1; ts.at(i).is(";"); i-- {
		to = ts[i].start
	}
	body := []byte(s.source[:to])
	blank := func(from, to int) { copy(body[from:to], strings.Repeat(" ", to-from)) }
	blank(0, from)
	// DuckDB would shorten spaces that are not ASCII, and so move every later position.
	for i := range len(ts) + 1 {
		gapStart, gapEnd := ts.at(i-1).end, to
		if i < len(ts) {
			gapEnd = min(ts[i].start, to)
		}
		if gapStart < gapEnd && utf8.RuneCount(body[gapStart:gapEnd]) < gapEnd-gapStart {
			blank(gapStart, gapEnd)
		}
	}
	return string(body)
}

func walk(sql string, parse Parser, locate func(int) string) (*walker, error) {
	parsed, err := parse.tree(sql, locate)
	if err != nil {
		return nil, err
	}
	w := &walker{tree: parsed, locate: locate, likely: likelyKinds{}}
	return w, w.children(parsed.root, place{})
}

// recheck proves that the edited text reads the views alone.
func (s *Statement) recheck(parse Parser) error {
	w, err := walk(s.SQL, parse, s.Locate)
	if err != nil {
		return err
	}
	views := map[View]bool{}
	for _, table := range s.Tables {
		views[table.View.Folded()] = true
	}
	for _, ref := range w.references {
		if ref.path == nil || ref.node["at_clause"] != nil || !views[View{ref.path[0], ref.path[1]}.Folded()] {
			return errUnreadableName()
		}
	}
	return nil
}

// listingFor returns the query that stands for SHOW TABLES and its kin, or nothing.
func listingFor(ts tokens) string {
	for ts.at(len(ts) - 1).is(";") {
		ts = ts[:len(ts)-1]
	}
	const containers = "SELECT database, container FROM sys.containers "
	switch show := ts.at(0).is("show"); {
	case show && len(ts) == 2 && ts[1].is("tables"), show && len(ts) == 3 && ts[1].is("all") && ts[2].is("tables"):
		return containers + "ORDER BY ALL"
	case show && len(ts) == 4 && ts[1].is("tables") && ts[2].is("from"):
		return containers + "WHERE lower(database) = lower(" + sqltext.String(ts[3].name()) + ") ORDER BY ALL"
	case show && len(ts) == 2 && ts[1].is("databases", "schemas"):
		return "SELECT DISTINCT database FROM sys.containers ORDER BY ALL"
	}
	return ""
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
