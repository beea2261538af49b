package value

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/freshetdb/freshet/internal/fault"
)

// Kind is the type of a value.
type Kind uint8

// The kinds, in the order in which they sort.
const (
	Undefined Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

// Value is a JSON value. The zero Value is undefined.
type Value struct {
	kind    Kind
	escaped bool    // text is a string in quotes that holds escapes
	number  float64 // 1 for true
	text    string  // a string's characters; else JSON, which a computed number lacks
}

// From this size on, a float64 no longer holds every integer.
const inexact = 1 << 53

// maxDepth leaves room for the deepest document within a request.
const maxDepth = 256

// Of views valid JSON that has no white space between its tokens. No text is undefined.
func Of(json []byte) Value { return OfJSON(unsafe.String(unsafe.SliceData(json), len(json))) }

// OfJSON is Of for text in a string.
func OfJSON(text string) Value {
	if text == "" {
		return Value{}
	}
	switch text[0] {
	case '"':
		if strings.IndexByte(text, '\\') >= 0 {
			return Value{kind: String, escaped: true, text: text}
		}
		return OfString(text[1 : len(text)-1])
	case '{':
		return Value{kind: Object, text: text}
	case '[':
		return Value{kind: Array, text: text}
	case 't', 'f':
		return OfBool(text[0] == 't')
	case 'n':
		return OfNull()
	}
	return Value{kind: Number, number: ParseNumber(text), text: text}
}

// Parse validates JSON and copies it. Errors are fault.Invalid.
func Parse(text []byte) (Value, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return Value{}, fault.New(fault.Invalid, "invalid JSON: %v", err)
	}
	if !utf8.Valid(text) {
		return Value{}, fault.New(fault.Invalid, "invalid JSON: the text is not UTF-8")
	}
	v := Of(compact.Bytes())
	if v.kind >= Array && v.Size() > 2*maxDepth && depthOf(v.text) > maxDepth {
		return Value{}, fault.New(fault.Invalid, "invalid JSON: objects and arrays are nested more than %d levels deep", maxDepth)
	}
	return v, nil
}

// OfNull returns null.
func OfNull() Value { return Value{kind: Null, text: "null"} }

// OfBool returns true or false.
func OfBool(b bool) Value {
	if b {
		return Value{kind: Bool, number: 1, text: "true"}
	}
	return Value{kind: Bool, text: "false"}
}

// OfString takes valid UTF-8.
func OfString(s string) Value { return Value{kind: String, text: s} }

// OfFloat takes any number, even one that JSON cannot spell.
func OfFloat(f float64) Value { return Value{kind: Number, number: f} }

// OfInt keeps every digit of n.
func OfInt(n int64) Value {
	v := OfFloat(float64(n))
	if math.Abs(v.number) >= inexact {
		v.text = strconv.FormatInt(n, 10)
	}
	return v
}

// Kind returns the type.
func (v Value) Kind() Kind { return v.kind }

// Defined reports whether v is anything but undefined.
func (v Value) Defined() bool { return v.kind != Undefined }

// Bool reports whether v is exactly true.
func (v Value) Bool() bool { return v.kind == Bool && v.number == 1 }

// Float returns the float64 nearest to a number.
func (v Value) Float() float64 { return v.number }

// Finite reports whether v is a number, and neither infinite nor NaN.
func (v Value) Finite() bool { return v.kind == Number && math.Abs(v.number) <= math.MaxFloat64 }

// Int returns v if it is a whole number that fits an int64.
func (v Value) Int() (int64, bool) {
	if v.kind != Number || v.number != math.Trunc(v.number) {
		return 0, false
	}
	if math.Abs(v.number) >= inexact {
		if n, err := strconv.ParseInt(v.text, 10, 64); err == nil {
			return n, true
		}
	}
	if math.Abs(v.number) >= 1<<63 {
		return 0, false
	}
	return int64(v.number), true
}

// Str returns the characters of a string, and "" for anything else.
func (v Value) Str() string {
	switch {
	case v.kind != String:
		return ""
	case v.escaped:
		return unescape(v.text[1 : len(v.text)-1])
	}
	return v.text
}

// Size is about the length of v as JSON.
func (v Value) Size() int { return len(v.text) }

// Clone returns a value that borrows nothing.
func (v Value) Clone() Value {
	v.text = strings.Clone(v.text)
	return v
}

// Spellable reports whether JSON can hold v. It cannot hold undefined, NaN or a computed infinity.
func (v Value) Spellable() bool { return v.kind == String || v.text != "" || v.Finite() }
