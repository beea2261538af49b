package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/analytical/schema/scalar"
)

const (
	maxDecimalDigits = 38
	// Up to this many digits, a decimal and the double nearest to it convert into each other without loss.
	safeDoubleDigits = 15
)

// Shape is the narrowest type that holds some JSON values exactly. Where there is none, it is JSON.
type Shape struct {
	Kind  fastjson.Type // TypeTrue for booleans, TypeNull if all are null
	Scale int           // of numbers

	Element *Shape // of arrays
	Names   []string
	Fields  []*Shape

	mixed               bool
	integerDigits       int
	notInt64, notDouble bool
	exponent            bool
}

// ShapeOf returns the shape of a parameter's value.
func ShapeOf(value *fastjson.Value) *Shape {
	s := &Shape{}
	s.admit(value)
	return s
}

func (s *Shape) admit(value *fastjson.Value) {
	kind := value.Type()
	switch kind {
	case fastjson.TypeNull:
		return
	case fastjson.TypeFalse:
		kind = fastjson.TypeTrue
	}
	if s.mixed = s.mixed || s.Kind != fastjson.TypeNull && s.Kind != kind; s.mixed {
		return
	}
	switch s.Kind = kind; kind {
	case fastjson.TypeNumber:
		s.admitNumber(value.String())
	case fastjson.TypeArray:
		if s.Element == nil {
			s.Element = &Shape{}
		}
		for _, item := range value.GetArray() {
			s.Element.admit(item)
		}
	case fastjson.TypeObject:
		value.GetObject().Visit(s.admitField)
	}
}

func (s *Shape) admitField(key []byte, value *fastjson.Value) {
	const maxFields = 1000
	name := string(key)
	i := slices.IndexFunc(s.Names, func(known string) bool { return strings.EqualFold(known, name) })
	if s.mixed = s.mixed || name == "" || strings.ContainsRune(name, 0) || len(s.Names) == maxFields || i >= 0 && s.Names[i] != name; s.mixed {
		return
	}
	if i < 0 {
		i, s.Names, s.Fields = len(s.Names), append(s.Names, name), append(s.Fields, &Shape{})
	}
	s.Fields[i].admit(value)
}

func (s *Shape) admitNumber(text string) {
	_, err := strconv.ParseInt(text, 10, 64)
	s.notInt64 = s.notInt64 || err != nil
	s.notDouble = s.notDouble || !scalar.FitsDouble([]byte(text))
	s.exponent = s.exponent || strings.ContainsAny(text, "eE")
	integer, fraction, _ := strings.Cut(strings.TrimLeft(text, "-0"), ".")
	s.integerDigits, s.Scale = max(s.integerDigits, len(integer)), max(s.Scale, len(fraction))
}

// IsJSON reports whether only JSON text holds the values.
func (s *Shape) IsJSON() bool { return s.mixed || s.Kind == fastjson.TypeObject && len(s.Names) == 0 }

// Precision is the number of digits that a decimal needs for the numbers.
func (s *Shape) Precision() int { return max(1, s.integerDigits+s.Scale) }

// FitsDecimal reports whether DECIMAL(Precision, Scale) exists, and holds the numbers.
func (s *Shape) FitsDecimal() bool { return !s.exponent && s.Precision() <= maxDecimalDigits }

// Number names the type of the numbers: BIGINT, HUGEINT (38 digits), BIGNUM, DOUBLE or DECIMAL. It is empty if none will do.
func (s *Shape) Number() string {
	switch {
	case !s.notInt64:
		return "BIGINT"
	case s.Scale == 0 && s.FitsDecimal():
		return "HUGEINT"
	case s.Scale == 0 && !s.exponent:
		return "BIGNUM"
	case !s.notDouble && (s.exponent || s.Precision() > safeDoubleDigits):
		return "DOUBLE"
	case s.FitsDecimal():
		return "DECIMAL"
	}
	return ""
}
