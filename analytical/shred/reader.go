package shred

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/analytical/schema"
)

// Reader reads back a file that a Writer made. Its methods may run concurrently.
type Reader struct {
	file   *parquet.File
	layout *schema.Layout
}

// NewReader reads the footer of a file. The caller keeps the file open for as long as it uses the Reader.
func NewReader(file io.ReaderAt, size int64) (*Reader, error) {
	opened, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("open Parquet file: %w", err)
	}
	encoded, ok := opened.Lookup(layoutKey)
	if !ok {
		return nil, errors.New("the Parquet file was not written by Freshet: its footer has no column layout")
	}
	r := &Reader{file: opened, layout: new(schema.Layout)}
	if err := r.layout.UnmarshalJSON([]byte(encoded)); err != nil {
		return nil, err
	}
	return r, nil
}

// Layout returns the layout that the file was written under.
func (r *Reader) Layout() *schema.Layout { return r.layout }

// NumRows returns the number of rows in the file.
func (r *Reader) NumRows() int64 { return r.file.NumRows() }

// Seqs returns the _seq column, by row number.
func (r *Reader) Seqs() ([]uint64, error) {
	seqs := make([]uint64, 0, r.NumRows())
	column := r.cursor(schema.SeqColumn)
	defer column.close()
	for range r.NumRows() {
		seq := column.next()
		if column.err != nil {
			return nil, column.err
		}
		seqs = append(seqs, seq.Uint64())
	}
	return seqs, nil
}

// Rows streams the rows in order, and ends after an error. A Row's slices are valid until the next iteration.
// The file must have the columns id, _ts and _doc.
func (r *Reader) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		seq, time, id, doc := r.cursor(schema.SeqColumn), r.cursor(schema.TimeColumn), r.cursor(schema.IDColumn), r.cursor(schema.DocColumn)
		for _, column := range []*cursor{seq, time, id, doc} {
			defer column.close()
		}
		for range r.NumRows() {
			row := Row{Seq: seq.next().Uint64(), Time: time.next().Int64(), ID: id.next().ByteArray(), Doc: doc.next().ByteArray()}
			if err := errors.Join(seq.err, time.err, id.err, doc.err); err != nil {
				yield(Row{}, err)
				return
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

// cursor reads a top-level leaf column value by value, holding one page.
type cursor struct {
	name   string
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	buffer [256]parquet.Value
	unread []parquet.Value
	err    error
}

func (r *Reader) cursor(name string) *cursor {
	column := r.file.Root().Column(name)
	if column == nil {
		return &cursor{err: fmt.Errorf("the Parquet file has no column %s", name)}
	}
	return &cursor{name: name, pages: column.Pages()}
}

// next returns a value that is valid until the next call, or sets err.
func (c *cursor) next() parquet.Value {
	for len(c.unread) == 0 {
		if c.err != nil {
			return parquet.Value{}
		}
		if err := c.refill(); err != nil {
			c.err = fmt.Errorf("read column %s: %w", c.name, err)
		}
	}
	value := c.unread[0]
	c.unread = c.unread[1:]
	return value
}

func (c *cursor) refill() error {
	if c.values == nil {
		parquet.Release(c.page)
		var err error
		if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		c.values = c.page.Values()
	}
	n, err := c.values.ReadValues(c.buffer[:])
	if c.unread = c.buffer[:n]; errors.Is(err, io.EOF) {
		c.values, err = nil, nil
	}
	return err
}

func (c *cursor) close() {
	if c.pages != nil {
		parquet.Release(c.page)
		_ = c.pages.Close() // it only returns buffers to their pool
	}
}
