// Package vector reads DuckDB's flat vectors in place: the driver's accessors cost several cgo calls a value.
// Every slice belongs to the vector, and is valid as long as its chunk.
package vector

import (
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"
)

// Data returns the first values of a vector whose physical type is T.
func Data[T any](vector api.Vector, length api.IdxT) []T {
	return unsafe.Slice((*T)(api.VectorGetData(vector)), length)
}

// Strings is a VARCHAR vector.
type Strings struct {
	values   []text
	validity []uint64 // nil if no value is NULL
}

// text is duckdb_string_t of the C API. Up to 12 bytes lie inline, over prefix and pointer.
type text struct {
	length  uint32
	prefix  [4]byte
	pointer [8]byte
}

// StringsOf reads the first values of a VARCHAR vector.
func StringsOf(vector api.Vector, length api.IdxT) Strings {
	s := Strings{values: Data[text](vector, length)}
	if validity := api.VectorGetValidity(vector); validity != nil {
		s.validity = unsafe.Slice((*uint64)(validity), (length+63)/64)
	}
	return s
}

// At returns a value, or nil for NULL.
func (s Strings) At(row api.IdxT) []byte {
	if s.validity != nil && s.validity[row/64]&(1<<(row%64)) == 0 {
		return nil
	}
	value := &s.values[row]
	if value.length <= 12 {
		return unsafe.Slice(&value.prefix[0], value.length)
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&value.pointer)), value.length)
}
