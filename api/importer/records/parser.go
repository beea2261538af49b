package records

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"unicode/utf8"
)

// maxDepth is well past what the store takes. It bounds the work that one unclosed record can cause.
const maxDepth = 256

// NotUTF8 is the problem of text in another encoding.
const NotUTF8 = "the text is not UTF-8; name the file's encoding with --encoding, for example --encoding windows-1252"

var errShort = errors.New("the JSON ends before the record does")

type syntaxError struct {
	offset  int
	message string
}

func (e *syntaxError) Error() string { return e.message }

func unexpected(b []byte, i int, wanted string) error {
	if i >= len(b) {
		return errShort
	}
	found := b[i:min(len(b), i+16)]
	if end := bytes.IndexAny(found[1:], "\r\n"); end >= 0 {
		found = found[:end+1]
	}
	return &syntaxError{i, fmt.Sprintf("broken JSON: expected %s at %#q", wanted, bytes.ToValidUTF8(found, []byte("?")))}
}

// Parser checks JSON values and finds their ends. It exists beside encoding/json because import is bound by
// this one pass, which also minifies and indexes the properties. The zero value is ready for use.
type Parser struct {
	closers  []byte // of the open arrays and objects
	members  []member
	minified []byte // the value up to input position `copied`, once a space has been met
	copied   int
	highBits uint64 // has a bit of 0x80 set if some string is not ASCII
	record   Record
}

// Record parses text that holds exactly one value. The result is valid until the next call.
func (p *Parser) Record(line int64, text []byte) *Record {
	end, err := p.value(text)
	if err == nil && end < len(text) {
		err = unexpected(text, end, "the end of the record")
	}
	if err != nil {
		p.record = Record{Line: line, Source: text, Problem: err.Error()}
		return &p.record
	}
	return p.finish(line, text)
}

// finish makes a record of the source that value has just accepted.
func (p *Parser) finish(line int64, source []byte) *Record {
	p.record = Record{Line: line, Source: source}
	switch {
	case source[0] != '{':
		p.record.Problem = fmt.Sprintf("a document must be a JSON object, and this is %.40s", bytes.Join(bytes.Fields(source[:min(len(source), 200)]), []byte(" ")))
	case p.highBits&highs != 0 && !utf8.Valid(source):
		p.record.Problem = NotUTF8
	case p.copied == 0:
		p.record.Object = Object{source, p.members}
	default:
		p.minified = append(p.minified, source[p.copied:]...)
		p.record.Object = Object{p.minified, p.members}
	}
	return &p.record
}

// value returns the end of the value at the start of b: errShort if more input could complete it.
func (p *Parser) value(b []byte) (i int, err error) {
	p.closers, p.members, p.minified, p.copied, p.highBits = p.closers[:0], p.members[:0], p.minified[:0], 0, 0
	for {
		if i >= len(b) {
			return 0, errShort
		}
		opened := false
		switch c := b[i]; c {
		case '"':
			i, _, err = p.string(b, i)
		case '{', '[':
			if len(p.closers) == maxDepth {
				return 0, &syntaxError{i, "the record is nested more than 128 levels deep, the limit for a document"}
			}
			closer := c + 2 // in ASCII, for both kinds of bracket
			if i = p.space(b, i+1); i < len(b) && b[i] == closer {
				i++
			} else {
				p.closers, opened = append(p.closers, closer), true
			}
		case 't':
			i, err = literal(b, i, "true")
		case 'f':
			i, err = literal(b, i, "false")
		case 'n':
			i, err = literal(b, i, "null")
		default:
			i, err = number(b, i)
		}
		if err == nil && !opened {
			i, err = p.afterValue(b, i)
		}
		if err != nil || len(p.closers) == 0 {
			return i, err
		}
		if p.closers[len(p.closers)-1] == '}' {
			if i, err = p.name(b, i); err != nil {
				return 0, err
			}
		}
	}
}

// afterValue passes closing brackets, up to the next element or the end of the outermost value.
func (p *Parser) afterValue(b []byte, i int) (int, error) {
	for depth := len(p.closers); depth > 0; depth-- {
		closer := p.closers[depth-1]
		if depth == 1 && closer == '}' {
			p.members[len(p.members)-1].end = p.position(i)
		}
		switch i = p.space(b, i); {
		case i < len(b) && b[i] == ',':
			return p.space(b, i+1), nil
		case i < len(b) && b[i] == closer:
			p.closers = p.closers[:depth-1]
			i++
		default:
			return 0, unexpected(b, i, "a comma or "+string(closer))
		}
	}
	return i, nil
}

// name passes a property's name and colon.
func (p *Parser) name(b []byte, i int) (int, error) {
	if i >= len(b) || b[i] != '"' {
		return 0, unexpected(b, i, "a name in double quotes")
	}
	start := p.position(i)
	i, escaped, err := p.string(b, i)
	if err != nil {
		return 0, err
	}
	if len(p.closers) == 1 {
		p.members = append(p.members, member{start: start, colon: p.position(i), escaped: escaped})
	}
	if i = p.space(b, i); i >= len(b) || b[i] != ':' {
		return 0, unexpected(b, i, "a colon")
	}
	return p.space(b, i+1), nil
}

// position translates an offset in the input to one in the minified value.
func (p *Parser) position(i int) int { return len(p.minified) + i - p.copied }

func (p *Parser) space(b []byte, i int) int {
	if i < len(b) && b[i] > ' ' {
		return i
	}
	return p.dropSpace(b, i)
}

func (p *Parser) dropSpace(b []byte, i int) int {
	p.minified = append(p.minified, b[p.copied:i]...)
	for i < len(b) && isSpace(b[i]) {
		i++
	}
	p.copied = i
	return i
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// plainRun finds the first quote, backslash or control character from i on, eight bytes at a time.
// It also returns the union of the bits that it saw.
func plainRun(b []byte, i int) (end int, seen uint64) {
	for ; i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		seen |= word
		// A byte below 0x80 gains its high bit when the subtraction borrows.
		if stops := ((word - ' '*ones) | (word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones)) &^ word & highs; stops != 0 {
			return i + bits.TrailingZeros64(stops)/8, seen
		}
	}
	for ; i < len(b) && b[i] >= ' ' && b[i] != '"' && b[i] != '\\'; i++ {
		seen |= uint64(b[i])
	}
	return i, seen
}

func (p *Parser) string(b []byte, i int) (end int, escaped bool, err error) {
	for i++; ; escaped = true {
		var seen uint64
		i, seen = plainRun(b, i)
		p.highBits |= seen
		switch {
		case i >= len(b):
			return 0, false, errShort
		case b[i] == '"':
			return i + 1, escaped, nil
		case b[i] == '\n' || b[i] == '\r':
			return 0, false, &syntaxError{i, "broken JSON: the line ends inside a string"}
		case b[i] != '\\':
			return 0, false, &syntaxError{i, fmt.Sprintf("broken JSON: a string holds the control character %q, which must be escaped", b[i])}
		}
		if i, err = escape(b, i+1); err != nil {
			return 0, false, err
		}
	}
}

func escape(b []byte, i int) (int, error) {
	if i < len(b) {
		switch b[i] {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			return i + 1, nil
		case 'u':
			for j := i + 1; j < i+5; j++ {
				if j >= len(b) || b[j]-'0' > 9 && b[j]|0x20-'a' > 5 {
					return 0, unexpected(b, j, `four hexadecimal digits after \u`)
				}
			}
			return i + 5, nil
		}
	}
	return 0, unexpected(b, i, "an escape after the backslash")
}

func literal(b []byte, i int, word string) (int, error) {
	end := min(len(b), i+len(word))
	switch {
	case string(b[i:end]) != word[:end-i]:
		return 0, unexpected(b, i, "a value")
	case end-i < len(word):
		return 0, errShort
	}
	return end, nil
}

// IsNumber reports whether text is a number as JSON writes it.
func IsNumber(text []byte) bool {
	if len(text) == 0 || text[0] != '-' && text[0]-'0' > 9 {
		return false
	}
	end, err := number(text, 0)
	return err == nil && end == len(text)
}

func number(b []byte, i int) (int, error) {
	var err error
	if b[i] == '-' {
		i++
	}
	if i < len(b) && b[i] == '0' {
		i++
	} else if i, err = digits(b, i, "a value"); err != nil {
		return 0, err
	}
	if i < len(b) && b[i] == '.' {
		if i, err = digits(b, i+1, "a digit"); err != nil {
			return 0, err
		}
	}
	if i < len(b) && b[i]|0x20 == 'e' {
		if i++; i < len(b) && (b[i] == '+' || b[i] == '-') {
			i++
		}
		return digits(b, i, "a digit")
	}
	return i, nil
}

func digits(b []byte, start int, wanted string) (int, error) {
	i := start
	for i < len(b) && b[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return 0, unexpected(b, i, wanted)
	}
	return i, nil
}
