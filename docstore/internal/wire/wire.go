// Package wire writes and reads the fields of the store's binary formats: varints, and bytes after their length.
package wire

import (
	"encoding/binary"
	"errors"
)

// AppendUint appends an unsigned varint.
func AppendUint(dst []byte, n uint64) []byte { return binary.AppendUvarint(dst, n) }

// AppendInt appends a signed varint.
func AppendInt(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

// AppendText appends a length and that many bytes.
func AppendText[T ~string | ~[]byte](dst []byte, text T) []byte {
	return append(AppendUint(dst, uint64(len(text))), text...)
}

// Reader reads fields. After a malformed one it returns zero values, so that a caller checks Err once.
type Reader struct {
	rest   []byte
	failed bool
}

// NewReader reads from data, which it does not copy.
func NewReader(data []byte) Reader { return Reader{rest: data} }

// More reports whether bytes are left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Err reports whether a field was malformed.
func (r *Reader) Err() error {
	if r.failed {
		return errors.New("a binary record is cut short or malformed")
	}
	return nil
}

func (r *Reader) skip(size int) {
	if size <= 0 {
		*r = Reader{failed: true}
		return
	}
	r.rest = r.rest[size:]
}

// Uint reads an unsigned varint.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	r.skip(size)
	return n
}

// Int reads a signed varint.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(r.rest)
	r.skip(size)
	return n
}

// Bytes reads what AppendText wrote, without copying it.
func (r *Reader) Bytes() []byte {
	size := r.Uint()
	if size > uint64(len(r.rest)) {
		r.skip(0)
		return nil
	}
	field := r.rest[:size:size]
	r.rest = r.rest[size:]
	return field
}

// Text reads what AppendText wrote.
func (r *Reader) Text() string { return string(r.Bytes()) }
