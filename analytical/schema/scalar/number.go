// Package scalar converts the text of JSON numbers and strings to typed values, and says when that would change them.
//
// Inference and shredding both decide through it, so they cannot disagree. The number functions take the text of one
// valid JSON number.
package scalar

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
)

// MaxDigits is the precision of the widest decimal.
const MaxDigits = 38

const (
	exactDigits = 15 // a double holds every decimal of this many digits, short of the ends of its range
	int64Digits = 19
)

// number is ±digits × 10^exponent, where the digits are whole followed by fraction, with no zero at either end.
type number struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func split(text []byte) number {
	var n number
	text, n.negative = bytes.CutPrefix(text, []byte("-"))
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		// On overflow ParseInt returns the nearest bound, which is as far out of every type's range.
		exponent, _ := strconv.ParseInt(string(text[at+1:]), 10, 32)
		text, n.exponent = text[:at], int(exponent)
	}
	n.whole, n.fraction, _ = bytes.Cut(text, []byte("."))
	n.fraction = bytes.TrimRight(n.fraction, "0")
	n.exponent -= len(n.fraction)
	if len(n.fraction) == 0 {
		trimmed := bytes.TrimRight(n.whole, "0")
		n.whole, n.exponent = trimmed, n.exponent+len(n.whole)-len(trimmed)
	}
	if n.whole = bytes.TrimLeft(n.whole, "0"); len(n.whole) == 0 {
		n.fraction = bytes.TrimLeft(n.fraction, "0")
	}
	return n
}

func (n number) digits() int { return len(n.whole) + len(n.fraction) }

func (n number) digit(i int) byte {
	switch {
	case i < len(n.whole):
		return n.whole[i] - '0'
	case i < n.digits():
		return n.fraction[i-len(n.whole)] - '0'
	}
	return 0
}

func (n number) equal(other number) bool {
	if n.digits() != other.digits() || n.exponent != other.exponent {
		return false
	}
	for i := range n.digits() {
		if n.digit(i) != other.digit(i) {
			return false
		}
	}
	return true
}

// short reads the common number, which has no exponent and at most 18 digits, as ±units / 10^scale.
func short(text []byte) (units int64, scale int, ok bool) {
	if text[0] == '-' {
		text = text[1:]
	}
	if len(text) >= int64Digits {
		return 0, 0, false
	}
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			units = units*10 + int64(c-'0')
		case c == '.':
			scale = len(text) - i - 1
		default:
			return 0, 0, false
		}
	}
	return units, scale, true
}

// Int128 is an integer in two's complement.
type Int128 struct{ High, Low uint64 }

// Decimal returns the number times 10^scale, if that is an integer of at most precision digits.
func Decimal(text []byte, precision, scale int) (Int128, bool) {
	n := split(text)
	if n.digits() == 0 {
		return Int128{}, true
	}
	zeros := n.exponent + scale
	if zeros < 0 || n.digits()+zeros > precision {
		return Int128{}, false
	}
	var v Int128
	for i := range n.digits() + zeros {
		over, low := bits.Mul64(v.Low, 10)
		low, carry := bits.Add64(low, uint64(n.digit(i)), 0)
		v = Int128{High: v.High*10 + over + carry, Low: low}
	}
	if n.negative {
		low, borrow := bits.Sub64(0, v.Low, 0)
		v = Int128{High: -v.High - borrow, Low: low}
	}
	return v, true
}

// Int64 returns the number if it is an integer in range, however it is written.
func Int64(text []byte) (int64, bool) {
	if units, scale, ok := short(text); ok && scale == 0 {
		if text[0] == '-' {
			return -units, true
		}
		return units, true
	}
	wide, ok := Decimal(text, int64Digits, 0)
	v := int64(wide.Low)
	return v, ok && int64(wide.High) == v>>63
}

// FitsDouble is Double without the value, and quicker.
func FitsDouble(text []byte) bool {
	if len(text) <= exactDigits && !hasExponent(text) {
		return true
	}
	_, ok := Double(text)
	return ok
}

func hasExponent(text []byte) bool {
	for _, c := range text {
		if c > '9' {
			return true
		}
	}
	return false
}

// Double returns the nearest double, if printing that to as many digits as the number has gives the number back.
func Double(text []byte) (float64, bool) {
	if units, scale, ok := short(text); ok && units < 1e15 {
		// Both operands are exact, so the quotient is correctly rounded.
		v := float64(units) / math.Pow10(scale)
		if text[0] == '-' {
			return -v, true
		}
		return v, true
	}
	v, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return 0, false
	}
	var buffer [32]byte
	// Most programs print the shortest form that reads back.
	if len(text) <= len(buffer) && !hasExponent(text) && bytes.Equal(text, strconv.AppendFloat(buffer[:0], v, 'f', -1, 64)) {
		return v, true
	}
	const longestExpansion = 767
	n := split(text)
	if n.digits() == 0 || n.digits() > longestExpansion {
		return v, n.digits() == 0
	}
	// The shortest form that reads back is nearly always the correctly rounded one, but not at some powers of two.
	return v, n.equal(split(strconv.AppendFloat(buffer[:0], v, 'e', -1, 64))) ||
		n.equal(split(strconv.AppendFloat(buffer[:0], v, 'e', n.digits()-1, 64)))
}
