package column

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"
)

// Type is how values are stored and ordered.
type Type uint8

// The types.
const (
	Boolean Type = iota
	Int32
	Int64
	Int128 // big-endian, for decimals
	Double
	Text // UTF-8
)

// Parquet returns the physical type.
func (t Type) Parquet() format.Type {
	return [...]format.Type{format.Boolean, format.Int32, format.Int64, format.FixedLenByteArray, format.Double, format.ByteArray}[t]
}

// cut splits the first value from values in plain encoding, where a boolean still takes a byte.
func (t Type) cut(plain []byte) (value, rest []byte) {
	if t == Text {
		end := 4 + int(binary.LittleEndian.Uint32(plain))
		return plain[4:end], plain[end:]
	}
	width := [...]int{1, 4, 8, 16, 8}[t]
	return plain[:width], plain[width:]
}

// AddBoolean adds a value to a Boolean chunk.
func (c *Chunk) AddBoolean(v bool) {
	var bit byte
	if v {
		bit = 1
	}
	c.plain = append(c.plain, bit)
}

// AddInt32 adds a value to an Int32 chunk.
func (c *Chunk) AddInt32(v int32) { c.plain = binary.LittleEndian.AppendUint32(c.plain, uint32(v)) }

// AddInt64 adds a value to an Int64 chunk, or its bits to a Double chunk.
func (c *Chunk) AddInt64(v int64) { c.plain = binary.LittleEndian.AppendUint64(c.plain, uint64(v)) }

// AddInt128 adds a value to an Int128 chunk.
func (c *Chunk) AddInt128(high, low uint64) {
	c.plain = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.plain, high), low)
}

// AddBytes adds a value to a Text chunk.
func (c *Chunk) AddBytes(v []byte) {
	c.plain = append(binary.LittleEndian.AppendUint32(c.plain, uint32(len(v))), v...)
}

// Pending returns the size of the values that are in no page yet.
func (c *Chunk) Pending() int { return len(c.plain) }

// Discard drops the values that are in no page yet.
func (c *Chunk) Discard() {
	// Each of a thousand columns may in turn be the one that fills a page; they must not all keep that much room.
	if cap(c.plain) > 4*len(c.plain)+4096 {
		c.plain = nil
	}
	c.plain = c.plain[:0]
}

func appendBits(dst, booleans []byte) []byte {
	for i, bit := range booleans {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= bit << (i % 8)
	}
	return dst
}
