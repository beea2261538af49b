package value

import (
	"iter"
	"strings"

	"github.com/freshetdb/freshet/internal/docpath"
)

// Member is a property of an object, or an element of an array, which has no name.
type Member struct {
	Name       string
	Start, End int // of the member, with its name, in the JSON of its parent
	JSON       string
}

// Value returns the member's value.
func (m Member) Value() Value { return OfJSON(m.JSON) }

// Members yields what an object or an array holds, as written. Of two properties with one name, the last counts.
func (v Value) Members() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		if v.kind < Array {
			return
		}
		for pos := 1; pos < len(v.text)-1; pos++ {
			member := Member{Start: pos}
			if v.kind == Object {
				member.Name, pos = readName(v.text, pos)
			}
			member.End = skipValue(v.text, pos)
			member.JSON, pos = v.text[pos:member.End], member.End
			if !yield(member) {
				return
			}
		}
	}
}

// Elements yields the elements of an array, and nothing for any other value.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.kind != Array {
			return
		}
		for member := range v.Members() {
			if !yield(member.Value()) {
				return
			}
		}
	}
}

// Len counts the members.
func (v Value) Len() (count int) {
	for range v.Members() {
		count++
	}
	return count
}

// Property returns a property of an object, or undefined.
func (v Value) Property(name string) Value {
	if v.kind != Object {
		return Value{}
	}
	var found string
	for member := range v.Members() {
		if member.Name == name {
			found = member.JSON
		}
	}
	return OfJSON(found)
}

// Element returns an element of an array, or undefined.
func (v Value) Element(index int64) Value {
	if v.kind != Array {
		return Value{}
	}
	for member := range v.Members() {
		if index--; index == -1 {
			return member.Value()
		}
	}
	return Value{}
}

// Extract yields the values at a path of a stored document. A path without arrays gives exactly one, which may be
// undefined. A path with arrays gives those that are defined.
func Extract(doc []byte, path docpath.Path, yield func(Value)) {
	Of(doc).extract(path, false, yield)
}

func (v Value) extract(path docpath.Path, inArray bool, yield func(Value)) {
	for i, segment := range path {
		if segment.Array {
			for element := range v.Elements() {
				element.extract(path[i+1:], true, yield)
			}
			return
		}
		v = v.Property(segment.Name)
	}
	if v.Defined() || !inArray {
		yield(v)
	}
}

// readName reads the name at pos and returns the position after its colon.
func readName(text string, pos int) (name string, next int) {
	for end := pos + 1; ; end++ {
		switch text[end] {
		case '"':
			return text[pos+1 : end], end + 2
		case '\\':
			end = skipString(text, pos)
			return unescape(text[pos+1 : end-1]), end + 1
		}
	}
}

// skipString returns the position after the string that opens at pos.
func skipString(text string, pos int) int {
	for {
		pos += 1 + strings.IndexByte(text[pos+1:], '"')
		before := pos - 1
		for text[before] == '\\' {
			before--
		}
		if (pos-before)%2 == 1 {
			return pos + 1
		}
	}
}

// skipValue returns the position after the value at pos, which lies within an array or an object.
func skipValue(text string, pos int) int {
	switch text[pos] {
	case '"':
		return skipString(text, pos)
	case '{', '[':
		return skipNested(text, pos)
	}
	for text[pos] != ',' && text[pos]|0x20 != '}' { // ] and } differ in that bit alone
		pos++
	}
	return pos
}

func skipNested(text string, pos int) int {
	for depth := 0; ; pos++ {
		switch c := text[pos]; {
		case c == '"':
			pos = skipString(text, pos) - 1
		case c|0x20 == '{':
			depth++
		case c|0x20 == '}':
			if depth--; depth == 0 {
				return pos + 1
			}
		}
	}
}

func depthOf(text string) (deepest int) {
	for pos, depth := 0, 0; pos < len(text); pos++ {
		switch text[pos] {
		case '"':
			pos = skipString(text, pos) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}
