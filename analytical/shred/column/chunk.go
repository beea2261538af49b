package column

import (
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Spec describes a leaf column.
type Spec struct {
	Path        []string
	Type        Type
	Codec       format.CompressionCodec // Uncompressed, Snappy or Zstd
	Bounds      bool                    // put the least and greatest value in the footer
	Dictionary  bool                    // use one where values repeat
	BloomFilter bool
}

// Chunk gathers one column of one row group at a time.
type Chunk struct {
	spec   Spec
	plain  []byte // the values of the page to come
	hashes []uint64
	group  group
}

// group is the part of a Chunk that starts afresh with each row group.
type group struct {
	pages          [][]byte
	entries, nulls int64
	uncompressed   int
	bounds         bounds
	dictionary     dictionary
	gaveUp         bool // on the dictionary
}

// NewChunk returns an empty Chunk.
func NewChunk(spec Spec) *Chunk {
	if spec.Type == Boolean {
		spec.Dictionary, spec.BloomFilter = false, false
	}
	return &Chunk{spec: spec}
}

// EndPage makes a data page of the values added since the last one.
func (c *Chunk) EndPage(e *Encoder, levels Levels) error {
	entries, nulls := levels.count()
	body, err := e.appendLevels(e.body[:0], levels, entries)
	if err != nil {
		return err
	}
	body, encoding, err := c.appendValues(e, body, entries-nulls)
	if err != nil {
		return err
	}
	page, size, err := e.seal(&format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(entries), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(nulls)},
	})}, body, c.spec.Codec)
	g := &c.group
	g.pages, g.uncompressed = append(g.pages, page), g.uncompressed+size
	g.entries, g.nulls = g.entries+int64(entries), g.nulls+int64(nulls)
	e.body, e.buffered = body, e.buffered+len(page)
	c.Discard()
	return err
}

func (c *Chunk) appendValues(e *Encoder, body []byte, count int) (_ []byte, _ format.Encoding, err error) {
	d := &c.group.dictionary
	known := len(d.plain)
	if !c.index(e, count) {
		c.summarize(c.plain)
		if c.spec.Type == Boolean {
			return appendBits(body, c.plain), format.Plain, nil
		}
		return append(body, c.plain...), format.Plain, nil
	}
	c.summarize(d.plain[known:])
	e.buffered += len(d.plain) - known
	indexes := rle.Encoding{BitWidth: max(1, bits.Len(uint(d.entries()-1)))}
	e.encoded, err = indexes.EncodeInt32(e.encoded, e.indexes)
	return append(append(body, byte(indexes.BitWidth)), e.encoded...), format.RLEDictionary, err
}

// index looks up the page's values in the dictionary, and reports whether the page is to refer to it.
// Readers expect such pages before any plain one, even if that holds only nulls.
func (c *Chunk) index(e *Encoder, count int) (ok bool) {
	g, limit := &c.group, maxDictionaryEntries
	if len(g.pages) == 0 {
		limit = min(limit, count*3/4)
	}
	if c.spec.Dictionary && !g.gaveUp && limit > 0 {
		e.indexes, ok = g.dictionary.index(e.indexes[:0], c.spec.Type, c.plain, limit, e.seed)
	}
	g.gaveUp = !ok
	return ok
}

// summarize enters values in the chunk's bounds and Bloom filter.
func (c *Chunk) summarize(plain []byte) {
	if c.spec.Bounds {
		c.group.bounds.include(c.spec.Type, plain)
	}
	if c.spec.BloomFilter {
		c.hashes = appendHashes(c.hashes, c.spec.Type, plain)
	}
}

// WritePages writes the row group's pages at the given offset of the file, and describes them in meta.
func (c *Chunk) WritePages(e *Encoder, out io.Writer, offset int64, meta *format.ColumnMetaData) error {
	g := c.group
	c.group = group{}
	*meta = format.ColumnMetaData{
		Type: c.spec.Type.Parquet(), PathInSchema: c.spec.Path, Codec: c.spec.Codec, Encoding: []format.Encoding{format.Plain, format.RLE},
		NumValues: g.entries, DataPageOffset: offset, TotalUncompressedSize: int64(g.uncompressed),
		Statistics: format.Statistics{NullCount: g.nulls},
	}
	g.bounds.describe(c.spec.Type, &meta.Statistics)
	for _, page := range g.pages {
		e.buffered -= len(page)
	}
	if d := g.dictionary; d.entries() > 0 {
		page, size, err := e.seal(&format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(
			format.DictionaryPageHeader{NumValues: int32(d.entries()), Encoding: format.Plain})}, d.plain, c.spec.Codec)
		if err != nil {
			return err
		}
		g.pages, e.buffered = slices.Insert(g.pages, 0, page), e.buffered-len(d.plain)
		meta.Encoding = append(meta.Encoding, format.RLEDictionary)
		meta.DictionaryPageOffset, meta.DataPageOffset = offset, offset+int64(len(page))
		meta.TotalUncompressedSize += int64(size)
	}
	for _, page := range g.pages {
		if _, err := out.Write(page); err != nil {
			return err
		}
		meta.TotalCompressedSize += int64(len(page))
	}
	return nil
}
