package schema

import (
	"github.com/freshetdb/freshet/analytical/schema/scalar"
	"github.com/freshetdb/freshet/analytical/schema/tape"
)

// traits is the set of sorts of value seen at a path. The path's type is a function of this set, which is why it does
// not depend on the order of documents. The numbers are stored: append, never reorder.
type traits uint16

const (
	sawBoolean     traits = 1 << iota
	sawSmallInt           // up to 2^53, so a double holds it too
	sawLargeInt           // the rest of 64 bits
	sawHugeInt            // up to 38 digits
	sawFraction           // that fits a double
	sawUnfitNumber        // that no type holds
	sawDate
	sawTimestamp
	sawString // any other string
	sawObject
	sawArray

	sawInteger   = sawSmallInt | sawLargeInt | sawHugeInt
	sawNumber    = sawInteger | sawFraction | sawUnfitNumber
	sawAnyString = sawDate | sawTimestamp | sawString
	sawContainer = sawObject | sawArray
)

func (t traits) only(allowed traits) bool { return t&^allowed == 0 }

// kind returns the narrowest kind that holds every such value exactly.
func (t traits) kind() Kind {
	switch {
	case t == 0:
		return Null
	case t == sawObject:
		return Struct
	case t == sawArray:
		return List
	case t&sawContainer != 0:
		return JSON
	case t == sawBoolean:
		return Boolean
	case t.only(sawSmallInt | sawLargeInt):
		return BigInt
	case t.only(sawInteger):
		return Decimal
	case t.only(sawSmallInt | sawFraction):
		return Double
	case t == sawDate:
		return Date
	case t == sawTimestamp:
		return Timestamp
	}
	return String
}

func (t traits) inferred() Type {
	if kind := t.kind(); kind != Decimal {
		return Type{Kind: kind}
	}
	return Type{Kind: Decimal, Precision: scalar.MaxDigits}
}

// plural names the JSON types among the traits.
func (t traits) plural() []string {
	var names []string
	for i, sort := range []traits{sawBoolean, sawNumber, sawAnyString, sawObject, sawArray} {
		if t&sort != 0 {
			names = append(names, []string{"booleans", "numbers", "strings", "objects", "arrays"}[i])
		}
	}
	return names
}

// traitOf classifies a value that is not null. Once a path is known to hold ordinary strings, it does not look
// whether one is a date.
func traitOf(doc *tape.Tape, v tape.Ref, known traits) traits {
	switch doc.Kind(v) {
	case tape.String:
		if known&sawString != 0 {
			return sawString
		}
		return traitOfString(doc.Text(v))
	case tape.Integer:
		return traitOfInteger(doc.Raw(v))
	case tape.Fraction:
		if scalar.FitsDouble(doc.Raw(v)) {
			return sawFraction
		}
		return sawUnfitNumber
	case tape.Object:
		return sawObject
	case tape.Array:
		return sawArray
	default:
		return sawBoolean
	}
}

func traitOfString(text []byte) traits {
	if _, ok := scalar.Date(text); ok {
		return sawDate
	}
	if _, exactness := scalar.Timestamp(text); exactness == scalar.Exact {
		return sawTimestamp
	}
	return sawString
}

func traitOfInteger(text []byte) traits {
	const surelySmall, largestSmall = len("999999999999999"), 1 << 53
	if string(text) == "-0" {
		return sawFraction // only a double keeps the sign
	}
	if len(text) <= surelySmall {
		return sawSmallInt
	}
	if v, ok := scalar.Int64(text); ok {
		if -largestSmall <= v && v <= largestSmall {
			return sawSmallInt
		}
		return sawLargeInt
	}
	if _, ok := scalar.Decimal(text, scalar.MaxDigits, 0); ok {
		return sawHugeInt
	}
	return sawUnfitNumber
}
