package analytical

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/freshetdb/freshet/analytical/plan"
	"github.com/freshetdb/freshet/analytical/rowindex"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/lake"
)

// rowSource yields rows whose slices are valid until the next, and ends after an error.
type rowSource = iter.Seq2[shred.Row, error]

// cancelCheckRows is how often a loop over rows looks whether it is still wanted.
const cancelCheckRows = 1024

// read opens the file for the time of one call.
func (f *dataFile) read(ctx context.Context, use func(*shred.Reader) error) error {
	path, done, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer done()
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := shred.NewReader(file, f.bytes)
	if err == nil {
		err = use(reader)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// eachRow visits the rows of the part's file in order, deleted ones too, until visit returns false.
func (p part) eachRow(ctx context.Context, visit func(row shred.Row, deleted bool) bool) error {
	return p.file.read(ctx, func(reader *shred.Reader) error {
		var number uint32
		for row, err := range reader.Rows() {
			if err == nil && number%cancelCheckRows == 0 {
				err = ctx.Err()
			}
			if err != nil || !visit(row, p.deleted != nil && p.deleted.Contains(number)) {
				return err
			}
			number++
		}
		return nil
	})
}

// liveRows yields the rows of the parts that are not deleted.
func liveRows(ctx context.Context, parts []part) rowSource {
	return func(yield func(shred.Row, error) bool) {
		for _, p := range parts {
			wanted := true
			err := p.eachRow(ctx, func(row shred.Row, deleted bool) bool {
				wanted = deleted || yield(row, nil)
				return wanted
			})
			if err != nil {
				yield(shred.Row{}, err)
			}
			if err != nil || !wanted {
				return
			}
		}
	}
}

// form is how to write a file.
type form struct {
	layout   *schema.Layout
	settings Settings // ClusterBy says how the rows have been ordered
	purpose  shred.Purpose
}

// write shreds rows into a local file, which the caller must release. It returns nil if there are no rows.
func (d *folder) write(rows rowSource, form form) (*dataFile, error) {
	var out *output
	defer func() { out.discard() }()
	for row, err := range rows {
		if err == nil && out == nil {
			out, err = d.newOutput(form)
		}
		if err == nil {
			out.seqs = append(out.seqs, row.Seq)
			err = out.shredder.Write(row)
		}
		if err != nil {
			return nil, err
		}
	}
	if out == nil {
		return nil, nil
	}
	return out.finish()
}

// output is a local file that is being written.
type output struct {
	folder   *folder
	form     form
	file     *os.File // nil once it is finished
	shredder *shred.Writer
	seqs     []uint64
}

func (d *folder) newOutput(form form) (*output, error) {
	bloomFilters, err := parsePaths(form.settings.BloomFilters)
	if err != nil {
		return nil, err
	}
	file, err := d.scratch.create(".parquet")
	if err != nil {
		return nil, err
	}
	shredder := shred.NewWriter(file, form.layout, shred.Options{Purpose: form.purpose, BloomFilters: bloomFilters, RowGroupBytes: d.scratch.rowGroupBytes})
	return &output{folder: d, form: form, file: file, shredder: shredder}, nil
}

func (o *output) discard() {
	if o != nil && o.file != nil {
		o.folder.scratch.discard(o.file)
	}
}

func (o *output) finish() (*dataFile, error) {
	if err := errors.Join(o.shredder.Close(), o.file.Close()); err != nil {
		return nil, err
	}
	stats, err := lake.ReadStats(o.file.Name(), o.form.settings.statsOptions(o.form.layout))
	if err != nil {
		return nil, err
	}
	f := &dataFile{
		folder: o.folder, local: o.file.Name(), draft: o.form.purpose == shred.ForTail, bytes: o.shredder.Size(), stats: stats,
		first: slices.Min(o.seqs), last: slices.Max(o.seqs),
		fingerprint: o.form.layout.Fingerprint(), arrangement: o.form.settings.arrangement(),
		holders: 1, loading: make(lock, 1),
	}
	f.layout.Store(o.form.layout)
	f.index.Store(rowindex.New(o.seqs))
	o.file = nil
	return f, nil
}

// rewrite shreds the live rows of some parts again, in the order that the settings ask for, and uploads the result.
// The caller must release the new parts.
func (d *folder) rewrite(ctx context.Context, inputs []part, form form) (outputs []part, err error) {
	inputs = slices.SortedFunc(slices.Values(inputs), func(a, b part) int { return cmp.Compare(a.file.first, b.file.first) })
	pieces := []rowSource{liveRows(ctx, inputs)}
	var sortedRows int64
	if len(form.settings.ClusterBy) > 0 {
		spool, order, err := d.cluster(pieces[0], form.settings)
		if err != nil {
			return nil, err
		}
		defer spool.close()
		var bytes int64
		for _, p := range inputs {
			bytes += p.planned().LiveBytes()
		}
		pieces, sortedRows = nil, int64(len(order))
		for piece := range slices.Chunk(order, plan.ClusterRows(len(order), bytes)) {
			pieces = append(pieces, spool.rows(ctx, piece))
		}
	}
	for _, rows := range pieces {
		file, err := d.write(rows, form)
		if file != nil {
			file.sortedRows = sortedRows
			var uploaded part
			if uploaded, err = (part{file: file}).uploaded(ctx, form.settings); err == nil {
				outputs = append(outputs, uploaded)
			}
			file.release()
		}
		if err != nil {
			releaseParts(outputs)
			return nil, err
		}
	}
	return outputs, nil
}
