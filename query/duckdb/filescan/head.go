package filescan

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/external"
)

// The delimiter is chosen by this many rows, or by the rows that start within this many bytes.
const sampleRows, sampleBytes = 100, 16 << 10

// csvHead is what the start of a CSV file says.
type csvHead struct {
	Skip      int // lines before the first row
	Delimiter string
	First     []string // the cells of the first row; none if there is no row

	agreeing int // rows of the sample that have its commonest number of cells, if that is above one
}

func (t *Table) quote() string { return cmp.Or(t.set.Quote, `"`) }

func (t *Table) syntax(delimiter string) syntax { return syntax{delimiter[0], t.quote()[0]} }

func (t *Table) keepsAllRows() bool { return t.set.AllRows != nil && *t.set.AllRows }

// readHead takes the delimiter under which most rows agree. A comma comes after those that are rarer within cells.
func (t *Table) readHead(ctx context.Context, file *external.File) (best csvHead, err error) {
	err = t.withText(ctx, file, func(text io.Reader, _ bool) (failure error) {
		var seen bytes.Buffer
		for _, delimiter := range cmp.Or(t.set.Delimiter, "\t;,|") {
			again := io.MultiReader(bytes.NewReader(seen.Bytes()), io.TeeReader(io.LimitReader(text, int64(4*maxRowBytes-seen.Len())), &seen))
			head, err := t.headWith(ctx, again, string(delimiter))
			if best.Delimiter == "" || head.agreeing > best.agreeing || best.agreeing == 0 && delimiter == ',' {
				best, failure = head, err
			}
		}
		return failure
	})
	return best, err
}

func (t *Table) headWith(ctx context.Context, text io.Reader, delimiter string) (csvHead, error) {
	head, s := csvHead{Delimiter: delimiter}, t.syntax(delimiter)
	widths, rows, size := map[int]int{}, 0, 0
	var misspelled error
	err := s.eachRow(ctx, text, func(r row) error {
		if r.number < t.set.FirstRow || s.isBlank(r.text) && (head.First != nil || t.hasHeader() || !t.keepsAllRows()) {
			return nil
		}
		cells := s.cells(r.text)
		if head.First == nil {
			head.First, head.Skip = cells, r.number-1
			if !utf8.Valid(r.text) || bytes.IndexByte(r.text, 0) >= 0 {
				misspelled = fault.New(fault.Invalid, "line %d is not text in its encoding.\n%s", r.number, encodingAdvice)
			}
		}
		if widths[len(cells)]++; len(cells) > 1 {
			head.agreeing = max(head.agreeing, widths[len(cells)])
		}
		if rows, size = rows+1, size+len(r.text); rows == sampleRows || size > sampleBytes && rows > 1 {
			return errEnough
		}
		return nil
	})
	if widths[1] > head.agreeing { // one column, whose text has this character here and there
		head.agreeing = 0
	}
	return head, cmp.Or(misspelled, err)
}
