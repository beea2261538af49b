package column

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// maxBoundBytes keeps footers small whatever the strings' lengths.
const maxBoundBytes = 64

// bounds holds the least and the greatest value of a chunk. Of a long string it keeps one byte more than a footer
// takes, which is enough to order it and to know that it was cut.
type bounds struct{ least, greatest []byte }

func (b *bounds) include(t Type, plain []byte) {
	if len(plain) == 0 {
		return
	}
	least, greatest := b.least, b.greatest
	if least == nil {
		least, _ = t.cut(plain)
		greatest = least
	}
	for len(plain) > 0 {
		var value []byte
		if value, plain = t.cut(plain); t.compare(value, greatest) > 0 {
			greatest = value
		} else if t.compare(value, least) < 0 {
			least = value
		}
	}
	keep := func(value []byte) []byte { return bytes.Clone(value[:min(len(value), maxBoundBytes+1)]) }
	b.least, b.greatest = keep(least), keep(greatest)
}

func (t Type) compare(a, b []byte) int {
	switch t {
	case Int32:
		return cmp.Compare(int32(binary.LittleEndian.Uint32(a)), int32(binary.LittleEndian.Uint32(b)))
	case Int64:
		return cmp.Compare(int64(binary.LittleEndian.Uint64(a)), int64(binary.LittleEndian.Uint64(b)))
	case Double:
		return cmp.Compare(double(a), double(b))
	case Int128:
		return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
	default:
		return bytes.Compare(a, b)
	}
}

func double(value []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(value)) }

// The two zeros of a double are equal, but differ in their bytes.
const positiveZero, negativeZero = "\x00\x00\x00\x00\x00\x00\x00\x00", "\x00\x00\x00\x00\x00\x00\x00\x80"

func (b *bounds) describe(t Type, stats *format.Statistics) {
	if b.least == nil {
		return
	}
	least, greatest := b.least, b.greatest
	if t == Double && double(least) == 0 {
		least = []byte(negativeZero)
	}
	if t == Double && double(greatest) == 0 {
		greatest = []byte(positiveZero)
	}
	if len(least) > maxBoundBytes {
		least = prefix(least)
	}
	if len(greatest) > maxBoundBytes {
		if greatest = successor(prefix(greatest)); greatest == nil {
			return
		}
	}
	stats.MinValue, stats.IsMinValueExact = least, thrift.New(len(b.least) <= maxBoundBytes)
	stats.MaxValue, stats.IsMaxValueExact = greatest, thrift.New(len(b.greatest) <= maxBoundBytes)
}

// prefix cuts a long string between two characters.
func prefix(text []byte) []byte {
	end := maxBoundBytes
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// successor returns a string that is greater than all that start with text, or nil if there is none.
func successor(text []byte) []byte {
	for len(text) > 0 {
		last, size := utf8.DecodeLastRune(text)
		if text = text[:len(text)-size]; utf8.ValidRune(last + 1) {
			return utf8.AppendRune(bytes.Clone(text), last+1)
		}
	}
	return nil
}
