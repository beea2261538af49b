package document

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/twmb/murmur3"

	"github.com/freshetdb/freshet/internal/fault"
)

// The bytes that start a value in what Cosmos DB's clients hash.
const (
	markMissing = 0x00
	markNull    = 0x01
	markFalse   = 0x02
	markTrue    = 0x03
	markNumber  = 0x05
	markString  = 0x08

	version1Length = 100 // of a string: in UTF-16 units for the hash, and in bytes after it

	endOfKeys = "FF"
)

// Hashed returns the spec with a version of the hash, 1 or 2. A new spec has version 1.
func (spec KeySpec) Hashed(version int) KeySpec {
	spec.version2 = version == 2
	return spec
}

// Version returns the version of the hash.
func (spec KeySpec) Version() int {
	if spec.version2 {
		return 2
	}
	return 1
}

// EffectiveKey returns the text by which Cosmos DB's clients place a key, or its first levels, in a range.
func (spec KeySpec) EffectiveKey(key Key) string {
	s := scanner{in: []byte(key)}
	values, _ := s.elements()
	var raw []byte
	for _, token := range values {
		if v := keyValueOf(token); spec.version2 {
			low, high := murmur3.Sum128(v.hashed(0xFF))
			raw = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(raw, high&(1<<62-1)), low)
		} else {
			units := utf16.Encode([]rune(v.text))
			v.text = string(utf16.Decode(units[:min(len(units), version1Length)]))
			hash := keyValue{mark: markNumber, number: float64(murmur3.Sum32(v.hashed(0)))}
			raw = v.appendOrdered(hash.appendOrdered(raw))
		}
	}
	return fmt.Sprintf("%X", raw)
}

type keyValue struct {
	mark   byte
	number float64
	text   string
}

func keyValueOf(token []byte) keyValue {
	switch token[0] {
	case '{':
		return keyValue{mark: markMissing}
	case 'n':
		return keyValue{mark: markNull}
	case 'f':
		return keyValue{mark: markFalse}
	case 't':
		return keyValue{mark: markTrue}
	case '"':
		text, _ := unquote(token)
		return keyValue{mark: markString, text: string(text)}
	}
	number, _ := strconv.ParseFloat(string(token), 64) // out of range, it is infinite
	return keyValue{mark: markNumber, number: number}
}

func (v keyValue) hashed(terminator byte) []byte {
	switch v.mark {
	case markNumber:
		return binary.LittleEndian.AppendUint64([]byte{markNumber}, math.Float64bits(v.number))
	case markString:
		return append(append([]byte{markString}, v.text...), terminator)
	}
	return []byte{v.mark}
}

// appendOrdered appends the form of version 1, which sorts as the values do.
func (v keyValue) appendOrdered(dst []byte) []byte {
	dst = append(dst, v.mark)
	switch v.mark {
	case markNumber:
		bits := math.Float64bits(v.number) ^ 1<<63
		if math.Signbit(v.number) {
			bits = -math.Float64bits(v.number)
		}
		dst = append(dst, byte(bits>>56))
		for bits <<= 8; bits<<7 != 0; bits <<= 7 {
			dst = append(dst, byte(bits>>56)|1)
		}
		return append(dst, byte(bits>>56))
	case markString:
		for i := range min(len(v.text), version1Length+1) {
			dst = append(dst, v.text[i]+1)
		}
		if len(v.text) <= version1Length {
			dst = append(dst, 0)
		}
	}
	return dst
}

// Scope is the part of a container that a request is about. The zero value is all of it.
type Scope struct {
	Key Key // a whole key, or its first levels
	// Start and End bound the effective keys: Start <= key < End. Both are empty if they would exclude nothing.
	Start, End string
}

// ParseScope reads a key as ParsePrefix does, and the bounds of a range of effective keys. Each may be empty.
func (spec KeySpec) ParseScope(key, start, end string) (scope Scope, err error) {
	if scope.Key, err = spec.ParsePrefix(key); err != nil {
		return Scope{}, err
	}
	start, end = strings.ToUpper(start), strings.ToUpper(end)
	if end == "" {
		end = endOfKeys
	}
	switch {
	case strings.Trim(start+end, "0123456789ABCDEF") != "" || start > end:
		return Scope{}, fault.New(fault.Invalid, "%.100q to %.100q is no range of effective partition keys: give two hexadecimal texts, the lower first", start, end)
	case start == end:
		// Some clients name one key so. This is the first text after it.
		scope.Start, scope.End = start, end+"0"
	case start != "" || end < endOfKeys:
		scope.Start, scope.End = start, end
	}
	return scope, nil
}

// InRange reports whether a key lies within the scope's bounds. For the scope's Key, see Prefix.
func (spec KeySpec) InRange(scope Scope, key Key) bool {
	if scope.End == "" {
		return true
	}
	effective := spec.EffectiveKey(key)
	return scope.Start <= effective && effective < scope.End
}
