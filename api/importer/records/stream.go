package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	readSize = 256 << 10
	// maxSource bounds a record's text. It leaves room to indent the largest document.
	maxSource = 32 << 20
)

var errTooLarge = errors.New("the record is larger than 2 MB, the limit for a document")

// stream is a window on the input that knows its line number.
type stream struct {
	input   io.Reader
	buffer  []byte
	rest    []byte // the unread end of buffer
	err     error  // what ended the input
	line    int64  // of rest[0]
	newline byte
	parser  Parser
}

func newStream(input io.Reader) *stream {
	s := &stream{input: input, line: 1, newline: '\n', buffer: make([]byte, readSize)}
	for bytes.IndexByte(s.rest, '\n') < 0 && len(s.rest) < readSize/2 && s.more() {
		continue
	}
	if first := bytes.TrimSuffix(s.rest, []byte("\n")); bytes.Count(first, []byte("\r")) > 1 && bytes.IndexByte(first, '\n') < 0 {
		s.newline = '\r'
	}
	return s
}

// more reads on, and reports whether it got anything. It at least doubles what is unread, so parsing a long
// record again after each call takes linear time.
func (s *stream) more() bool {
	if s.err != nil || len(s.rest) >= maxSource {
		return false
	}
	kept := len(s.rest)
	if 2*kept >= len(s.buffer) && len(s.buffer) <= maxSource {
		s.buffer = make([]byte, min(2*kept, maxSource)+1)
	}
	copy(s.buffer, s.rest)
	end := kept
	for s.err == nil && end < min(max(2*kept, 1), maxSource) {
		var n int
		n, s.err = s.input.Read(s.buffer[end : len(s.buffer)-1])
		end += n
	}
	if s.ended() { // so that the last line is like any other
		s.buffer[end] = s.newline
		end++
	}
	s.rest = s.buffer[:end]
	return end > kept
}

// ended reports whether the window reaches the proper end of the input.
func (s *stream) ended() bool { return errors.Is(s.err, io.EOF) }

func (s *stream) lineAt(offset int) int64 {
	return s.line + int64(bytes.Count(s.rest[:offset], []byte{s.newline}))
}

func (s *stream) advance(n int) { s.line, s.rest = s.lineAt(n), s.rest[n:] }

// peek passes space and returns the next byte, or io.EOF.
func (s *stream) peek() (byte, error) {
	for {
		for i, c := range s.rest {
			if !isSpace(c) {
				s.advance(i)
				return c, nil
			}
		}
		if s.advance(len(s.rest)); !s.more() {
			return 0, s.err
		}
	}
}

// parse finds the end of the next value, and leaves it unread with at least one byte after it.
func (s *stream) parse() (int, error) {
	for {
		end, err := s.parser.value(s.rest)
		if broken, ok := errors.AsType[*syntaxError](err); ok && s.ended() && broken.offset == len(s.rest)-1 {
			return 0, errShort
		}
		switch short := errors.Is(err, errShort) || err == nil && end == len(s.rest); {
		case !short:
			return end, err
		case s.more():
		case s.err == nil:
			return 0, errTooLarge
		case s.ended():
			return 0, errShort
		default:
			return 0, s.err
		}
	}
}

// skip passes the rest of an array's element or a property's value by counting brackets, so it takes broken
// values and those of any size. It returns the text, unless that is too large to keep.
func (s *stream) skip() (source []byte, err error) {
	depth, inString, escaped, kept := 0, false, false, true
	for i := 0; ; i++ {
		if i == len(s.rest) {
			if i >= maxSource/2 {
				s.advance(i)
				i, kept = 0, false
			}
			if !s.more() {
				return nil, s.fail(s.err)
			}
		}
		switch c := s.rest[i]; {
		case inString && c == '\n' && (i+1 < len(s.rest) || !s.ended()):
			return nil, s.fail(&syntaxError{i, "broken JSON: the line ends inside a string"})
		case inString:
			inString, escaped = c != '"' || escaped, c == '\\' && !escaped
		case c == '"':
			inString = true
		case c == '{' || c == '[':
			depth++
		case (c == '}' || c == ']') && depth > 0:
			depth--
		case (c == '}' || c == ']' || c == ',') && depth == 0:
			if kept {
				source = bytes.TrimSpace(s.rest[:i])
			}
			s.advance(i)
			return source, nil
		}
	}
}

// fail describes an error past which the input cannot be read.
func (s *stream) fail(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, errShort) {
		return fault.New(fault.Invalid, "line %d: the file ends in the middle of its JSON; it is truncated", s.lineAt(len(s.rest))-1)
	}
	if broken, ok := errors.AsType[*syntaxError](err); ok {
		return fault.New(fault.Invalid, "line %d: %v", s.lineAt(broken.offset), err)
	}
	return fmt.Errorf("line %d: %w", s.line, err)
}

// expect passes one of the given characters and returns it.
func (s *stream) expect(characters, wanted string) (byte, error) {
	c, err := s.peek()
	if err == nil && bytes.IndexByte([]byte(characters), c) < 0 {
		err = unexpected(s.rest, 0, wanted)
	}
	if err != nil {
		return 0, s.fail(err)
	}
	s.advance(1)
	return c, nil
}

// each passes an array or an object, whose opening bracket is next, calling item at each of its items.
func (s *stream) each(item func() error) error {
	closer := s.rest[0] + 2
	s.advance(1)
	if c, _ := s.peek(); c == closer {
		s.advance(1)
		return nil
	}
	ends, wanted := ","+string(closer), "a comma or "+string(closer)
	for {
		switch c, err := s.peek(); {
		case err != nil:
			return s.fail(err)
		case c == closer:
			return s.fail(&syntaxError{0, "broken JSON: a comma stands before the closing " + string(closer)})
		}
		if err := item(); err != nil {
			return err
		}
		if c, err := s.expect(ends, wanted); err != nil || c == closer {
			return err
		}
	}
}
