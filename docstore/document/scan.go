package document

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/fault"
)

// scanner validates JSON and copies it without white space. It copies lazily, a whole run at a time.
type scanner struct {
	in      []byte
	pos     int
	out     []byte
	pending int // in[pending:pos] belongs in out
	err     error

	paths   [][]string // of the partition key
	key     [maxKeyLevels][]byte
	id, ttl []byte
}

// pathSet has a bit for each partition key path that leads through the value being scanned.
type pathSet uint8

func (s *scanner) fail(format string, args ...any) bool {
	before := s.in[:s.pos]
	line := bytes.Count(before, []byte("\n")) + 1
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	s.err = fault.New(fault.Invalid, "invalid JSON at line %d, column %d: %s", line, column, fmt.Sprintf(format, args...))
	return false
}

func (s *scanner) expected(what string) bool {
	if s.pos == len(s.in) {
		return s.fail("expected %s, but the text ends", what)
	}
	found, _ := utf8.DecodeRune(s.in[s.pos:])
	return s.fail("expected %s, but found %q", what, found)
}

func (s *scanner) flush() {
	s.out = append(s.out, s.in[s.pending:s.pos]...)
	s.pending = s.pos
}

func (s *scanner) peek() byte {
	if s.pos < len(s.in) {
		return s.in[s.pos]
	}
	return 0
}

// next skips white space and returns the byte after it, or 0 at the end.
func (s *scanner) next() byte {
	if s.pos < len(s.in) && s.in[s.pos] > ' ' {
		return s.in[s.pos]
	}
	return s.skipSpace()
}

func (s *scanner) skipSpace() byte {
	s.flush()
	for c := s.peek(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = s.peek() {
		s.pos++
	}
	s.pending = s.pos
	return s.peek()
}

// value scans a value that lies within depth objects and arrays.
func (s *scanner) value(depth int, wanted pathSet) bool {
	switch c := s.next(); c {
	case '"':
		return s.string()
	case '{', '[':
		if depth == MaxDepth {
			return s.fail("objects and arrays are nested more than %d levels deep; flatten the document", MaxDepth)
		}
		if c == '{' {
			return s.object(depth, wanted)
		}
		return s.array(depth)
	case 't':
		return s.literal("true")
	case 'f':
		return s.literal("false")
	case 'n':
		return s.literal("null")
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return s.number()
	}
	return s.expected("a value")
}

func (s *scanner) array(depth int) bool {
	s.pos++
	for more := s.next() != ']'; more; {
		if !s.value(depth+1, 0) {
			return false
		}
		if more = s.next() == ','; more {
			s.pos++
		} else if s.peek() != ']' {
			return s.expected("a comma or ]")
		}
	}
	s.pos++
	return true
}

func (s *scanner) object(depth int, wanted pathSet) bool {
	s.pos++
	kept := false
	for more := s.next() != '}'; more; {
		// Where the member starts in the output, with the comma before it.
		start := len(s.out) + s.pos - s.pending
		if kept {
			start--
		}
		name, ok := s.member(depth, wanted)
		if !ok {
			return false
		}
		if depth == 0 && IsSystemProperty(string(name)) {
			s.flush()
			s.out = s.out[:start]
		} else {
			kept = true
		}
		if more = s.next() == ','; !more {
			if s.peek() != '}' {
				return s.expected("a comma or }")
			}
			break
		}
		if !kept {
			s.flush()
			s.pending++
		}
		s.pos++
	}
	s.pos++
	return true
}

// member scans a name and its value. The name that it returns is unescaped only where names matter.
func (s *scanner) member(depth int, wanted pathSet) (name []byte, ok bool) {
	if s.next() != '"' {
		return nil, s.expected("a property name in double quotes")
	}
	start := s.pos
	if !s.string() {
		return nil, false
	}
	token := s.in[start:s.pos]
	if s.next() != ':' {
		return nil, s.expected("a colon")
	}
	s.pos++
	if depth > 0 && wanted == 0 {
		return nil, s.value(depth+1, 0)
	}

	name, _ = unquote(token)
	var here, below pathSet
	for i, path := range s.paths {
		if wanted&(1<<i) == 0 || path[depth] != string(name) {
			continue
		}
		if s.key[i] = nil; len(path) == depth+1 {
			here |= 1 << i
		} else {
			below |= 1 << i
		}
	}
	s.next()
	start = s.pos
	if !s.value(depth+1, below) {
		return nil, false
	}
	value := s.in[start:s.pos]
	for ; here != 0; here &= here - 1 {
		s.key[bits.TrailingZeros8(uint8(here))] = value
	}
	if depth == 0 && string(name) == "id" {
		s.id = value
	} else if depth == 0 && string(name) == "ttl" {
		s.ttl = value
	}
	return name, true
}

func (s *scanner) literal(word string) bool {
	if !bytes.HasPrefix(s.in[s.pos:], []byte(word)) {
		return s.expected("a value")
	}
	s.pos += len(word)
	return true
}

func (s *scanner) number() bool {
	if s.peek() == '-' {
		s.pos++
	}
	if s.peek() == '0' {
		if s.pos++; s.peek()-'0' <= 9 {
			return s.fail("a number cannot start with 0; write it as a string")
		}
	} else if !s.digits() {
		return false
	}
	if s.peek() == '.' {
		if s.pos++; !s.digits() {
			return false
		}
	}
	if s.peek()|0x20 != 'e' {
		return true
	}
	if s.pos++; s.peek() == '+' || s.peek() == '-' {
		s.pos++
	}
	return s.digits()
}

func (s *scanner) digits() bool {
	start := s.pos
	for s.peek()-'0' <= 9 {
		s.pos++
	}
	return s.pos > start || s.expected("a digit")
}

// skipPlain returns the first position from pos on that holds a quote, a backslash, a control character or a byte
// outside ASCII, looking at eight bytes at a time. Near the end of the text it may stop earlier.
func skipPlain(text []byte, pos int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; pos+8 <= len(text); pos += 8 {
		word := binary.LittleEndian.Uint64(text[pos:])
		special := (word | (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) & highs
		if special != 0 {
			return pos + bits.TrailingZeros64(special)/8
		}
	}
	return pos
}

func (s *scanner) string() bool {
	for s.pos++; ; {
		s.pos = skipPlain(s.in, s.pos)
		switch c := s.peek(); {
		case c == '"':
			s.pos++
			return true
		case c == '\\':
			if !s.escape() {
				return false
			}
		case s.pos == len(s.in):
			return s.expected("a closing quote")
		case c < ' ':
			return s.fail(`a string holds the control character %q; escape it as \u%04x`, c, c)
		default:
			r, size := utf8.DecodeRune(s.in[s.pos:])
			if r == utf8.RuneError && size == 1 {
				return s.fail("byte 0x%02x is not UTF-8; convert the text to UTF-8", c)
			}
			s.pos += size
		}
	}
}

func (s *scanner) escape() bool {
	s.pos++
	if strings.IndexByte(`"\/bfnrtu`, s.peek()) < 0 {
		return s.expected(`one of " \ / b f n r t u after the backslash`)
	}
	if s.pos++; s.in[s.pos-1] != 'u' {
		return true
	}
	for range 4 {
		if c := s.peek(); c-'0' > 9 && (c|0x20)-'a' > 5 {
			return s.expected("a hexadecimal digit")
		}
		s.pos++
	}
	return true
}

func (s *scanner) end() bool {
	s.next()
	return s.pos == len(s.in) || s.expected("nothing more")
}
