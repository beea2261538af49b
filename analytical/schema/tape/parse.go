package tape

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// ErrMalformed reports bytes that are not one JSON object in UTF-8.
var ErrMalformed = errors.New("the document is not a well-formed JSON object in UTF-8")

const (
	maxDepth = 1000 // bounds the stack; stored documents nest far less
	// Up to this many members, an object's keys are told apart by their hashes alone.
	maxHashedKeys = 64
	// failed is returned in place of a position. Being past any document's end, it fails whatever is tried next.
	failed = math.MaxInt32
)

// Parse replaces the tape's content with doc, which must not change while the tape is in use.
func (t *Tape) Parse(doc []byte) error {
	t.doc, t.values, t.decodedKeys, t.keyHashes = doc, append(t.values[:0], value{}), t.decodedKeys[:0], t.keyHashes[:0]
	t.repeats = false
	if len(doc) >= failed || !utf8.Valid(doc) {
		return ErrMalformed
	}
	if end, _ := skipSpace(doc, t.parseValue(Root, 0, 0)); end != len(doc) || t.Kind(Root) != Object {
		return ErrMalformed
	}
	return nil
}

// skipSpace returns the position of the next byte that matters, and that byte, or 0 at the end.
func skipSpace(doc []byte, at int) (int, byte) {
	for ; at < len(doc); at++ {
		if c := doc[at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return at, c
		}
	}
	return at, 0
}

// parseValue fills in v from the text at the given position, and returns the position after it.
func (t *Tape) parseValue(v Ref, at, depth int) int {
	doc := t.doc
	at, c := skipSpace(doc, at)
	var (
		end     int
		kind    Kind
		escaped bool
	)
	switch c {
	case '"':
		kind = String
		end, escaped = scanString(doc, at+1)
	case '{':
		kind, end = Object, t.parseMembers(v, at+1, depth+1)
	case '[':
		kind, end = Array, t.parseElements(v, at+1, depth+1)
	case 't':
		kind, end = Boolean, scanWord(doc, at, "true")
	case 'f':
		kind, end = Boolean, scanWord(doc, at, "false")
	case 'n':
		kind, end = Null, scanWord(doc, at, "null")
	default:
		kind, end = scanNumber(doc, at)
	}
	val := &t.values[v]
	val.start, val.end, val.kind, val.escaped = uint32(at), uint32(end), kind, escaped
	return end
}

func (t *Tape) parseElements(array Ref, at, depth int) int {
	if depth > maxDepth {
		return failed
	}
	at, c := skipSpace(t.doc, at)
	if c == ']' {
		return at + 1
	}
	t.values[array].first = Ref(len(t.values))
	for {
		element := Ref(len(t.values))
		t.values = append(t.values, value{})
		switch at, c = skipSpace(t.doc, t.parseValue(element, at, depth)); c {
		case ',':
			t.values[element].next = Ref(len(t.values))
			at++
		case ']':
			return at + 1
		default:
			return failed
		}
	}
}

func (t *Tape) parseMembers(object Ref, at, depth int) int {
	if depth > maxDepth {
		return failed
	}
	doc := t.doc
	at, c := skipSpace(doc, at)
	if c == '}' {
		return at + 1
	}
	t.values[object].first = Ref(len(t.values))
	var (
		hashesFrom = len(t.keyHashes)
		hashBits   uint64
		mayRepeat  bool
	)
	for c == '"' {
		keyEnd, escaped := scanString(doc, at+1)
		colon, after := skipSpace(doc, keyEnd)
		if after != ':' {
			break
		}
		member, key := Ref(len(t.values)), doc[at+1:keyEnd-1]
		t.values = append(t.values, value{})
		val := &t.values[member]
		val.keyStart, val.keyEnd = uint32(at+1), uint32(keyEnd-1)
		if escaped {
			key = t.decodeKey(member, key)
		}
		if !mayRepeat {
			hash, earlier := hashKey(key), t.keyHashes[hashesFrom:]
			bit := uint64(1) << (hash >> 26)
			mayRepeat = hashBits&bit != 0 && (len(earlier) > maxHashedKeys || slices.Contains(earlier, hash))
			t.keyHashes, hashBits = append(t.keyHashes, hash), hashBits|bit
		}

		at, c = skipSpace(doc, t.parseValue(member, colon+1, depth))
		if c == '}' {
			t.keyHashes = t.keyHashes[:hashesFrom]
			if mayRepeat {
				t.unlinkRepeats(object)
			}
			return at + 1
		}
		if c != ',' {
			break
		}
		t.values[member].next = Ref(len(t.values))
		at, c = skipSpace(doc, at+1)
	}
	return failed
}

func (t *Tape) decodeKey(member Ref, content []byte) []byte {
	from := len(t.decodedKeys)
	t.decodedKeys = unescape(t.decodedKeys, content, encodeSurrogate)
	if missing := len(t.values) - len(t.decodedAt); missing > 0 {
		t.decodedAt = append(t.decodedAt, make([]decodedKey, missing)...)
	}
	t.decodedAt[member], t.values[member].keyEscaped = decodedKey{uint32(from), uint32(len(t.decodedKeys))}, true
	return t.decodedKeys[from:]
}

// hashKey looks at both ends of a key only. A collision costs time, never correctness.
func hashKey(key []byte) uint32 {
	var head, tail uint64
	switch n := len(key); {
	case n >= 8:
		head, tail = binary.LittleEndian.Uint64(key), binary.LittleEndian.Uint64(key[n-8:])
	case n >= 4:
		head, tail = uint64(binary.LittleEndian.Uint32(key)), uint64(binary.LittleEndian.Uint32(key[n-4:]))
	case n > 0:
		head, tail = uint64(key[0])<<8|uint64(key[n/2]), uint64(key[n-1])
	}
	const odd = 0x9E3779B97F4A7C15
	return uint32(((head*odd ^ tail) + uint64(len(key))) * odd >> 32)
}

// unlinkRepeats takes every member out of the chain whose key comes again later.
func (t *Tape) unlinkRepeats(object Ref) {
	t.members = t.members[:0]
	for member := t.First(object); member != Root; member = t.Next(member) {
		t.members = append(t.members, member)
	}
	t.keySet.reset(len(t.members))
	next := Root
	for _, member := range slices.Backward(t.members) {
		if t.keySet.add(t, member) {
			t.values[member].next, next = next, member
		} else {
			t.repeats = true
		}
	}
	t.values[object].first = next
}

// scanString returns the position after the closing quote of the string whose content starts at the given position.
func scanString(doc []byte, at int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at < len(doc) {
		if at+8 <= len(doc) {
			word := binary.LittleEndian.Uint64(doc[at:])
			quotes, backslashes := word^(ones*'"'), word^(ones*'\\')
			found := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs
			if found == 0 {
				at += 8
				continue
			}
			at += bits.TrailingZeros64(found) >> 3
		}
		switch doc[at] {
		case '"':
			return at + 1, escaped
		case '\\':
			length := escapeLen(doc[at:])
			if length == 0 {
				return failed, false
			}
			at, escaped = at+length, true
		default:
			at++
		}
	}
	return failed, false
}

func scanWord(doc []byte, at int, word string) int {
	if end := at + len(word); end <= len(doc) && string(doc[at:end]) == word {
		return end
	}
	return failed
}

// IsNumber reports whether text is exactly one JSON number.
func IsNumber(text []byte) bool {
	_, end := scanNumber(text, 0)
	return end == len(text)
}

func scanNumber(doc []byte, at int) (kind Kind, end int) {
	if at < len(doc) && doc[at] == '-' {
		at++
	}
	if at < len(doc) && doc[at] == '0' {
		at++
	} else {
		at = scanDigits(doc, at)
	}
	kind = Integer
	if at < len(doc) && doc[at] == '.' {
		kind, at = Fraction, scanDigits(doc, at+1)
	}
	if at < len(doc) && doc[at]|0x20 == 'e' {
		if at++; at < len(doc) && (doc[at] == '+' || doc[at] == '-') {
			at++
		}
		kind, at = Fraction, scanDigits(doc, at)
	}
	return kind, at
}

// scanDigits passes one or more digits.
func scanDigits(doc []byte, from int) int {
	at := from
	for at < len(doc) && doc[at]-'0' <= 9 {
		at++
	}
	if at == from {
		return failed
	}
	return at
}
