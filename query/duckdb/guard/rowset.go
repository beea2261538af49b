package guard

import (
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
	"github.com/freshetdb/freshet/query/external"
)

// rowsetView is the name that stands for the nth OPENROWSET. It is no longer than a call.
func rowsetView(n int) View { return View{CatalogPrefix, "files" + strconv.Itoa(n+1)} }

func (v View) sql() string { return sqltext.Name(v.Schema) + "." + sqltext.Name(v.Name) }

// cutRowsets writes the name of a table over each OPENROWSET in body, and returns the tokens of the result.
func (c *checker) cutRowsets(s *Statement, body string, ts tokens) (string, tokens, map[View]*external.Spec, error) {
	specs := map[View]*external.Spec{}
	edited := []byte(body)
	for r := (reader{checker: c, statement: s, tokens: ts}); r.next < len(ts); {
		call := r.peek()
		if r.next++; !call.is("openrowset") || !r.peek().is("(") {
			continue
		}
		if !ts.at(r.next + 1).is("bulk") {
			r.fail(call, fault.New(fault.Invalid, "OPENROWSET reads files, as in OPENROWSET(BULK 'trips/*.parquet', DATA_SOURCE = taxi); a container is written db.container"))
		}
		spec := &external.Spec{}
		if r.options(spec); ts.at(r.next+1).is("(") && r.accept("with") {
			spec.Columns = r.columns()
			r.fail(call, spec.Complete())
		}
		if r.err != nil {
			return "", nil, nil, r.err
		}
		view, end := rowsetView(len(specs)), ts[r.next-1].end
		specs[view] = spec
		copy(edited[call.start:end], view.sql()+strings.Repeat(" ", end-call.start))
	}
	if len(specs) == 0 {
		return body, ts, nil, nil
	}
	body = string(edited)
	return body, lex(body), specs, nil
}
