// Package tape parses a JSON document into a flat list of values that point into the document's own bytes.
//
// Unlike a general parser it leaves the text alone, so that any value can be had verbatim. Of an object's members with
// equal keys only the last is linked. A Tape is reused from document to document, and serves one goroutine; every
// slice it returns is valid until the next Parse.
package tape

// Kind is the JSON type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Boolean
	Integer  // a number with neither fraction nor exponent
	Fraction // any other number
	String
	Array
	Object
)

// Ref names a value of the parsed document.
type Ref uint32

// Root is the document itself. Since it is nobody's child, it also ends a chain of children.
const Root Ref = 0

type value struct {
	start, end       uint32
	keyStart, keyEnd uint32 // inside the quotes
	first, next      Ref
	kind             Kind
	escaped          bool
	keyEscaped       bool
}

type decodedKey struct{ start, end uint32 }

// Tape holds one parsed document. The zero Tape is ready for use.
type Tape struct {
	doc         []byte
	values      []value
	decodedKeys []byte
	decodedAt   []decodedKey // by Ref, for the keys that have escapes
	decodedText []byte
	keyHashes   []uint32 // of the members of the objects that are being parsed
	members     []Ref
	keySet      keySet
	repeats     bool // some object of the document repeats a key
}

// Kind returns the type of a value.
func (t *Tape) Kind(v Ref) Kind { return t.values[v].kind }

// First returns the first member or element of an object or array, or Root if it has none.
func (t *Tape) First(v Ref) Ref { return t.values[v].first }

// Next returns the member or element after v, or Root if v is the last.
func (t *Tape) Next(v Ref) Ref { return t.values[v].next }

// Raw returns a value as it was written.
func (t *Tape) Raw(v Ref) []byte {
	val := &t.values[v]
	return t.doc[val.start:val.end]
}

// Key returns the name of a member without its escapes. A lone surrogate is encoded as if it were a character,
// which is not valid UTF-8 but keeps different names apart.
func (t *Tape) Key(v Ref) []byte {
	val := &t.values[v]
	if val.keyEscaped {
		return t.decodedKeys[t.decodedAt[v].start:t.decodedAt[v].end]
	}
	return t.doc[val.keyStart:val.keyEnd]
}

// Text returns the content of a string, or any other value as it was written. It is valid UTF-8: the escape of a lone
// surrogate stays as its six characters. The slice is valid until the next call.
func (t *Tape) Text(v Ref) []byte {
	val := &t.values[v]
	if val.kind != String {
		return t.doc[val.start:val.end]
	}
	content := t.doc[val.start+1 : val.end-1]
	if !val.escaped {
		return content
	}
	t.decodedText = unescape(t.decodedText[:0], content, keepEscape)
	return t.decodedText
}

// AppendValue appends a value as it was written, but without the members whose key comes again: a reader of the text
// might take the first of them.
func (t *Tape) AppendValue(dst []byte, v Ref) []byte {
	kind, raw := t.Kind(v), t.Raw(v)
	if !t.repeats || kind != Object && kind != Array {
		return append(dst, raw...)
	}
	dst = append(dst, raw[0])
	for child := t.First(v); child != Root; child = t.Next(child) {
		if child != t.First(v) {
			dst = append(dst, ',')
		}
		if kind == Object {
			dst = t.appendKey(dst, child)
		}
		dst = t.AppendValue(dst, child)
	}
	return append(dst, raw[len(raw)-1])
}

// AppendObject appends an object that holds the given members, their values as AppendValue gives them.
func (t *Tape) AppendObject(dst []byte, members []Ref) []byte {
	dst = append(dst, '{')
	for i, member := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = t.AppendValue(t.appendKey(dst, member), member)
	}
	return append(dst, '}')
}

// appendKey appends what stands before a member's value.
func (t *Tape) appendKey(dst []byte, member Ref) []byte {
	return append(dst, t.doc[t.values[member].keyStart-1:t.values[member].start]...)
}
