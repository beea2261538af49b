package filescan

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/freshetdb/freshet/internal/totals"
	"github.com/freshetdb/freshet/query/external"
)

// csvBody is what a pass over all rows of a CSV file says.
type csvBody struct {
	Totals int // the line of a row of totals, or 0
	// Untidy is set if DuckDB would refuse the file, or find rows that are no data. It then reads a copy.
	Untidy bool
}

// isFiller is true of a row that holds no data.
func (t *Table) isFiller(head csvHead, r row) bool {
	if t.keepsAllRows() {
		return len(head.First) > 1 && !bytes.Contains(r.text, []byte(head.Delimiter)) && len(bytes.TrimSpace(r.text)) == 0
	}
	return t.syntax(head.Delimiter).isBlank(r.text)
}

func (t *Table) readBody(ctx context.Context, file *external.File, head csvHead) (body csvBody, err error) {
	s, last, ending := t.syntax(head.Delimiter), row{}, ""
	err = t.withText(ctx, file, func(text io.Reader, foreign bool) error {
		return s.eachRow(ctx, text, func(r row) error {
			if r.number == 1 { // DuckDB goes by the first line break, even one in quotes
				ending, body.Untidy = string(r.ending), foreign || bytes.ContainsAny(r.text, "\r\n")
			}
			body.Untidy = body.Untidy || len(r.ending) > 0 && string(r.ending) != ending
			switch {
			case r.number <= head.Skip:
			case t.isFiller(head, r):
				body.Untidy = body.Untidy || len(r.text) > 0 || len(head.First) == 1 // DuckDB passes over other empty lines
			default:
				last.number, last.text = r.number, append(last.text[:0], r.text...)
			}
			return nil
		})
	})
	if err != nil || t.keepsAllRows() || !totals.IsLabel([]byte(s.cells(last.text)[0])) {
		return body, err
	}
	sums, err := t.sumsUp(ctx, file, head, last)
	if sums {
		body.Totals, body.Untidy = last.number, true
	}
	return body, err
}

// sumsUp reports whether a cell of the last row is the sum of those above it.
func (t *Table) sumsUp(ctx context.Context, file *external.File, head csvHead, last row) (bool, error) {
	s, sums := t.syntax(head.Delimiter), totals.NewSums[string](t.set.DecimalSeparator)
	err := t.withText(ctx, file, func(text io.Reader, _ bool) error {
		return s.eachRow(ctx, text, func(r row) error {
			if r.number > head.Skip && r.number < last.number && !s.isBlank(r.text) && (r.number > head.Skip+1 || !t.hasHeader()) {
				sums.Add(s.cells(r.text))
			}
			return nil
		})
	})
	return sums.Match(s.cells(last.text)), err
}

// tidyCopy writes the file's rows as UTF-8. Others become empty lines where DuckDB ignores those, so that lines keep their numbers.
func (t *Table) tidyCopy(ctx context.Context, file *external.File, head csvHead, body csvBody) (string, error) {
	to, err := t.prober.TempFile()
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(to)
	err = t.withText(ctx, file, func(text io.Reader, _ bool) error {
		return t.syntax(head.Delimiter).eachRow(ctx, text, func(r row) error {
			if r.number > head.Skip && r.number != body.Totals && !t.isFiller(head, r) {
				_, _ = out.Write(r.text) // the next write has the error too
			} else if r.number > head.Skip && len(head.First) == 1 {
				return nil
			}
			return out.WriteByte('\n')
		})
	})
	return to.Name(), cmp.Or(err, errors.Join(out.Flush(), to.Close()))
}
