package main

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/orders"
)

// corpus is documents that were generated before the clock started, as JSON Lines. The nth has the id of the nth order,
// unless it is a batch of changes.
type corpus struct {
	data   []byte
	starts []int // of each line, and then the end of the last
	isBSON bool
	bson   *corpus // the same documents, once they are needed
}

// appendDocument appends the nth document of some kind.
type appendDocument func(dst []byte, n int) []byte

func generate(size int, next appendDocument) *corpus {
	c := &corpus{starts: make([]int, 1, size+1)}
	for n := range size {
		if n == 1000 { // the mean size is known by now
			c.data = slices.Grow(c.data, len(c.data)/950*size)
		}
		c.data = append(next(c.data, n), '\n')
		c.starts = append(c.starts, len(c.data))
	}
	return c
}

func appendOrder(dst []byte, n int) []byte { return orders.Append(dst, n, 0) }

func generateOrders(size int) *corpus { return generate(size, appendOrder) }

// generateFlat makes documents with 20 properties each, out of so many keys.
func generateFlat(size, keys int) *corpus {
	const properties = 20
	random := rand.New(rand.NewPCG(1, 1))
	return generate(size, func(dst []byte, n int) []byte {
		dst = fmt.Appendf(dst, `{"id":"%s"`, orders.ID(n))
		for i := range properties {
			key := i*keys/properties + random.IntN(keys/properties)
			dst = fmt.Appendf(dst, [...]string{`,"key%04d":%d`, `,"key%04d":"value %d"`}[key%2], key, random.IntN(1e6))
		}
		return append(dst, '}')
	})
}

func (c *corpus) size() int { return len(c.starts) - 1 }

func (c *corpus) document(n int) []byte { return c.data[c.starts[n] : c.starts[n+1]-1] }

func (c *corpus) entry(n int) (id string, document []byte) { return orders.ID(n), c.document(n) }

// encodedFor returns the documents as a store takes them, so that no client spends a turn on encoding.
func (c *corpus) encodedFor(store system.Store) *corpus {
	if _, isMongo := store.(*system.Collection); !isMongo {
		return c
	}
	if c.bson == nil {
		var parser fastjson.Parser
		c.bson = generate(c.size(), func(dst []byte, n int) []byte { return system.AppendBSON(dst, &parser, c.document(n)) })
		c.bson.isBSON = true
	}
	return c.bson
}

// asJSON converts a document that has the encoding of the corpus.
func (c *corpus) asJSON(document []byte) ([]byte, error) {
	if c.isBSON {
		return system.JSONOf(document)
	}
	return document, nil
}

// first returns the first documents, or all if there are no more.
func (c *corpus) first(size int) *corpus {
	size = min(size, c.size())
	return &corpus{data: c.data[:c.starts[size]], starts: c.starts[:size+1]}
}

func (c *corpus) lines() io.Reader { return bytes.NewReader(c.data) }

// copyLines gives the text format of PostgreSQL's COPY. No generated document has a character that it would escape.
func (c *corpus) copyLines() *lineReader {
	return &lineReader{size: c.size(), next: func(dst []byte, n int) []byte {
		return append(append(append(dst, orders.ID(n)...), '\t'), c.document(n)...)
	}}
}

// lineReader makes lines as they are read.
type lineReader struct {
	size, done int
	next       appendDocument
	pending    bytes.Buffer
}

func (r *lineReader) Read(p []byte) (int, error) {
	for ; r.pending.Len() < len(p) && r.done < r.size; r.done++ {
		r.pending.Write(append(r.next(r.pending.AvailableBuffer(), r.done), '\n'))
	}
	return r.pending.Read(p)
}

// save writes a file in the scratch folder, and waits for the disk so that a turn does not.
func (s *suite) save(content io.Reader) (path string, err error) {
	file, err := os.CreateTemp(s.scratch, "input")
	if err != nil {
		return "", err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return "", err
	}
	return file.Name(), system.SyncFiles(s.scratch)
}

// reviser makes new versions of orders at the cost of a copy. Only payment.reference changes, so sums and counts stay
// comparable between systems that took different numbers of writes.
type reviser struct {
	orders   *corpus
	revision atomic.Int64
}

// referenceLength is the same in every order.
const referenceLength = 32

// revise returns the nth order, in buffer, and its new reference, which sorts after all earlier ones.
func (r *reviser) revise(buffer []byte, n int) (document, reference []byte) {
	label := `"reference":"`
	if r.orders.isBSON {
		label = "reference\x00\x21\x00\x00\x00" // the name, and the length with a terminator
	}
	document = append(buffer[:0], r.orders.document(n)...)
	at := bytes.Index(document, []byte(label)) + len(label)
	_ = fmt.Appendf(document[:at], "r%011d", r.revision.Add(1)) // overwrites the start of the old one
	return document, document[at : at+referenceLength]
}
