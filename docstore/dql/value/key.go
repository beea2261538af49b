package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
)

// The first byte of a key. Zero ends a string, an array or an object.
const (
	tagEnd byte = iota
	tagUndefined
	tagNull
	tagFalse
	tagTrue
	tagNumber
	tagString
	tagArray
	tagObject
)

// KeyRange returns the bounds of the keys of one kind: low <= key < high.
func (k Kind) KeyRange() (low, high []byte) {
	tags := [...]byte{tagUndefined, tagNull, tagFalse, tagNumber, tagString, tagArray, tagObject, tagObject + 1}
	return []byte{tags[k]}, []byte{tags[k+1]}
}

// Compare orders any two values. Numbers compare as float64, except that those which fit an int64 are exact.
// Strings compare by code point, arrays by element, and objects by their properties in order of name.
func Compare(a, b Value) int {
	switch {
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == String:
		return strings.Compare(a.Str(), b.Str())
	case a.kind < String:
		if order := cmp.Compare(a.number, b.number); order != 0 {
			return order
		}
		return cmp.Compare(a.remainder(), b.remainder())
	case a.text == b.text:
		return 0
	}
	return bytes.Compare(a.AppendKey(nil), b.AppendKey(nil))
}

// remainder is what rounding to a float64 took from an int64.
func (v Value) remainder() int64 {
	if math.Abs(v.number) < inexact {
		return 0
	}
	n, ok := v.Int()
	switch {
	case !ok:
		return 0
	case v.number == 1<<63:
		return n - math.MaxInt64 - 1
	}
	return n - int64(v.number)
}

// AppendKey appends bytes that sort as Compare does. No key is the start of another, so keys can be joined,
// and inverted for a descending order.
func (v Value) AppendKey(dst []byte) []byte {
	switch v.kind {
	case Undefined:
		return append(dst, tagUndefined)
	case Null:
		return append(dst, tagNull)
	case Bool:
		return append(dst, tagFalse+byte(v.number))
	case Number:
		return v.appendNumberKey(dst)
	case String:
		return append(AppendPrefixKey(dst, v.Str()), tagEnd)
	}
	dst, _ = appendKeyAt(dst, v.text, 0)
	return dst
}

// AppendPrefixKey appends the bytes that start the keys of exactly those strings that start with prefix.
func AppendPrefixKey(dst []byte, prefix string) []byte {
	dst = append(append(dst, tagString), prefix...)
	for i := len(dst) - len(prefix); i < len(dst); i++ {
		dst[i]++ // frees zero for the end; UTF-8 has no byte 0xFF
	}
	return dst
}

const signBit = 1 << 63

func (v Value) appendNumberKey(dst []byte) []byte {
	var bits uint64 // NaN sorts first
	if v.number >= 0 {
		bits = math.Float64bits(v.number) | signBit
	} else if v.number < 0 {
		bits = ^math.Float64bits(v.number)
	}
	dst = binary.BigEndian.AppendUint64(append(dst, tagNumber), bits)
	if math.Abs(v.number) >= inexact {
		dst = binary.BigEndian.AppendUint16(dst, uint16(v.remainder()+1<<15))
	}
	return dst
}

// appendKeyAt encodes the value at pos in one pass over the text, and returns the position after it.
func appendKeyAt(dst []byte, text string, pos int) ([]byte, int) {
	switch text[pos] {
	case '{':
		return appendObjectKey(dst, text, pos)
	case '[':
		dst = append(dst, tagArray)
		for pos++; text[pos] != ']'; {
			if dst, pos = appendKeyAt(dst, text, pos); text[pos] == ',' {
				pos++
			}
		}
		return append(dst, tagEnd), pos + 1
	}
	end := skipValue(text, pos)
	return OfJSON(text[pos:end]).AppendKey(dst), end
}

func appendObjectKey(dst []byte, text string, pos int) ([]byte, int) {
	type property struct {
		name       string
		start, end int
	}
	properties := make([]property, 0, 8)
	dst = append(dst, tagObject)
	base := len(dst)
	for pos++; text[pos] != '}'; {
		p := property{start: len(dst) - base}
		p.name, pos = readName(text, pos)
		if dst, pos = appendKeyAt(OfString(p.name).AppendKey(dst), text, pos); text[pos] == ',' {
			pos++
		}
		p.end = len(dst) - base
		properties = append(properties, p)
	}
	if len(properties) > 1 {
		slices.SortFunc(properties, func(a, b property) int { return cmp.Or(strings.Compare(a.name, b.name), b.start-a.start) })
		written := bytes.Clone(dst[base:])
		dst = dst[:base]
		for _, p := range slices.CompactFunc(properties, func(a, b property) bool { return a.name == b.name }) {
			dst = append(dst, written[p.start:p.end]...)
		}
	}
	return append(dst, tagEnd), pos + 1
}

// KeyLen returns the length of the key that key starts with.
func KeyLen(key []byte) int {
	switch key[0] {
	case tagNumber:
		bits := binary.BigEndian.Uint64(key[1:])
		if bits&signBit == 0 {
			bits = ^bits
		}
		if math.Abs(math.Float64frombits(bits)) >= inexact {
			return 11
		}
		return 9
	case tagString:
		return bytes.IndexByte(key, tagEnd) + 1
	case tagArray, tagObject:
		size := 1
		for key[size] != tagEnd {
			size += KeyLen(key[size:])
		}
		return size + 1
	}
	return 1
}
