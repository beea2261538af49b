package shred

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/schema/tape"
	"github.com/freshetdb/freshet/analytical/shred/column"
	"github.com/freshetdb/freshet/internal/docpath"
)

// ErrDoesNotFit reports a document that the layout has no place for. The State had not observed it.
var ErrDoesNotFit = errors.New("the document does not fit the layout")

// Row is one version of a document.
type Row struct {
	Seq  uint64
	Time int64 // Unix microseconds
	ID   []byte
	Doc  []byte

	ChangeType string // for a layout that has that column
}

// Purpose chooses between the time to write a file and its size.
type Purpose uint8

// The purposes of a file.
const (
	ForSync       Purpose = iota // Snappy throughout
	ForTail                      // small, local and short-lived: no compression and no Bloom filters
	ForCompaction                // as ForSync, but _doc is compressed with Zstandard
	// ForChanges has no Bloom filters, and makes NULL of what does not fit the layout: a version that is gone may
	// predate the last inference.
	ForChanges
)

// Options tune a Writer. The zero value suits the files of a sync.
type Options struct {
	Purpose Purpose
	// BloomFilters are the paths that get one besides id. A path that has no leaf column is ignored.
	BloomFilters []docpath.Path
	// A row group ends at RowGroupRows rows (default 122,880, which is DuckDB's unit of work) or at RowGroupBytes of
	// encoded pages (default 64 MiB). It also ends at twice as many bytes of documents: an engine decodes thousands of
	// rows at once, however large they are and however well they compressed.
	RowGroupRows, RowGroupBytes int
}

const (
	defaultGroupRows  = 122_880
	defaultGroupBytes = 64 << 20
	// All columns end a page together, at so many rows or bytes of documents. _doc, being as large as all the others,
	// ends its pages more often.
	pageRows     = 20_480
	pageBytes    = 8 << 20
	docPageBytes = 512 << 10
)

// Writer shreds rows into one Parquet file. After any error the file is void, and every call fails.
type Writer struct {
	layout  *schema.Layout
	options Options
	out     output
	tree    *tree
	parsed  tape.Tape
	pager   pager
	groups  []format.RowGroup
	err     error

	rows                  int64
	groupRows, groupBytes int
	pageRows, pageBytes   int
}

// NewWriter starts a file. The layout may be a projection.
func NewWriter(out io.Writer, layout *schema.Layout, options Options) *Writer {
	options.RowGroupRows = cmp.Or(options.RowGroupRows, defaultGroupRows)
	options.RowGroupBytes = cmp.Or(options.RowGroupBytes, defaultGroupBytes)
	w := &Writer{layout: layout, options: options, out: output{buffer: bufio.NewWriterSize(out, 32<<10)}, tree: newTree(layout, options)}
	w.pager.encoder = column.NewEncoder()
	_, w.err = w.out.Write([]byte(magic))
	return w
}

// Layout returns the layout that the file is written under.
func (w *Writer) Layout() *schema.Layout { return w.layout }

// Rows returns the number of rows so far.
func (w *Writer) Rows() int64 { return w.rows }

// Size returns about how large the file would be if closed now, and after Close exactly how large it is.
func (w *Writer) Size() int64 { return w.out.offset + int64(w.pager.encoder.Buffered()) }

// Write adds a row.
func (w *Writer) Write(row Row) error {
	if w.err == nil {
		w.fail(row, w.parsed.Parse(row.Doc))
	}
	if w.err == nil {
		w.add(row)
	}
	return w.err
}

func (w *Writer) fail(row Row, err error) {
	if err != nil {
		w.err = fmt.Errorf("shred document %q (seq %d): %w", row.ID, row.Seq, err)
	}
}

func (w *Writer) add(row Row) {
	if w.fail(row, w.tree.record(row, &w.parsed, uint32(w.pageRows))); w.err != nil {
		return
	}
	w.rows++
	w.groupRows++
	w.pageRows++
	w.pageBytes += len(row.Doc)
	w.groupBytes += len(row.Doc)
	switch doc := w.tree.doc; {
	case w.groupRows == w.options.RowGroupRows || w.pager.encoder.Buffered() >= w.options.RowGroupBytes || w.groupBytes >= 2*w.options.RowGroupBytes:
		w.err = w.endGroup()
	case w.pageRows == pageRows || w.pageBytes >= pageBytes:
		w.err = w.endPages()
	case doc != nil && doc.chunk.Pending() >= docPageBytes:
		w.err = w.pager.endPage(doc, doc.instances)
	}
}

func (w *Writer) endPages() error {
	for _, n := range w.tree.columns {
		rows := uint32(w.pageRows)
		if n == w.tree.doc {
			rows = n.instances
		}
		if err := w.pager.endPage(n, rows); err != nil {
			return err
		}
	}
	for _, n := range w.tree.checked {
		n.discard()
	}
	w.pageRows, w.pageBytes = 0, 0
	return nil
}

func (w *Writer) endGroup() error {
	if w.groupRows == 0 {
		return nil
	}
	if err := w.endPages(); err != nil {
		return err
	}
	leaves := w.tree.leaves
	group := format.RowGroup{
		Columns: make([]format.ColumnChunk, len(leaves)), NumRows: int64(w.groupRows), FileOffset: w.out.offset, Ordinal: int16(len(w.groups)),
	}
	for i, leaf := range leaves {
		meta := &group.Columns[i].MetaData
		if err := leaf.WritePages(w.pager.encoder, &w.out, w.out.offset, meta); err != nil {
			return err
		}
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
	}
	for i, leaf := range leaves {
		if err := leaf.WriteBloomFilter(w.pager.encoder, &w.out, w.out.offset, &group.Columns[i].MetaData); err != nil {
			return err
		}
	}
	w.groups, w.groupRows, w.groupBytes = append(w.groups, group), 0, 0
	return nil
}

// Close writes what is buffered and the footer. It does not close or sync the underlying writer.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	err := w.endGroup()
	if err == nil {
		err = w.writeFooter()
	}
	if err == nil {
		err = w.out.buffer.Flush()
	}
	w.err = cmp.Or(err, errors.New("the Parquet file is closed"))
	return err
}

// output counts the bytes of the file.
type output struct {
	buffer *bufio.Writer
	offset int64
}

func (o *output) Write(data []byte) (int, error) {
	n, err := o.buffer.Write(data)
	o.offset += int64(n)
	return n, err
}
