package value

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/jsontext"
)

// AppendJSON appends v as compact JSON. What is not Spellable is written as in a query.
func (v Value) AppendJSON(dst []byte) []byte {
	switch {
	case v.kind == Undefined:
		return append(dst, "undefined"...)
	case v.kind == String && !v.escaped:
		return jsontext.AppendString(dst, v.text)
	case v.text == "":
		return appendFloat(dst, v.number)
	}
	return append(dst, v.text...)
}

// String returns what AppendJSON appends.
func (v Value) String() string { return string(v.AppendJSON(nil)) }

func appendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size < 1<<63 && f == math.Trunc(f):
		// The shortest digits would read back as another int64.
		return strconv.AppendInt(dst, int64(f), 10)
	case size < 1e-6 || size >= 1<<63:
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}

// The letters that may follow a backslash, and the characters they stand for.
const escapeLetters, escapedCharacters = `"\bfnrt/`, "\"\\\b\f\n\r\t/"

// unescape decodes the inside of a valid JSON string.
func unescape(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for {
		at := strings.IndexByte(s, '\\')
		if at < 0 {
			out.WriteString(s)
			return out.String()
		}
		r, size := DecodeEscape(s[at:])
		out.WriteString(s[:at])
		out.WriteRune(r)
		s = s[at+max(size, 1):]
	}
}

// DecodeEscape reads the JSON escape that s starts with, and returns a size of 0 if there is none.
// Half of a surrogate pair is U+FFFD.
func DecodeEscape(s string) (r rune, size int) {
	if len(s) < 2 {
		return 0, 0
	}
	if short := strings.IndexByte(escapeLetters, s[1]); short >= 0 {
		return rune(escapedCharacters[short]), 2
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	low, _ := codeUnit(s[6:])
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return r, 6
	}
	return r, 12
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
