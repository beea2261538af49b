package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
)

// Options say where the records are.
type Options struct {
	// Path names the properties that lead to the records; arrays on the way are entered. If it is nil, the
	// records are at the top, and a file that looks like a wrapper is refused. If it is empty, nothing is refused.
	// A last name of * stands for every property.
	Path []string
	// ID is the path of the records' id. An object that has one is a document, not a wrapper.
	ID []string
}

type reader struct {
	*stream
	Options
	sink  Sink
	found bool // whether Path has led anywhere
}

// Read sends the records of UTF-8 JSON to sink.
func Read(input io.Reader, options Options, sink Sink) error {
	r := &reader{stream: newStream(input), Options: options, sink: sink}
	var first byte
	var hint string
	for {
		c, err := r.peek()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return r.fail(err)
		}
		if first == 0 && c == '{' {
			if hint, err = r.checkWrapper(); err != nil {
				return err
			}
		}
		if first == 0 {
			first = c
		}
		switch {
		case len(r.Path) > 0 && (c == '{' || c == '['):
			err = r.descend(r.Path)
		case len(r.Path) > 0:
			err = r.fail(unexpected(r.rest, 0, "an object"))
		case c == '[' && first == '[':
			err = r.each(r.element)
		default:
			err = r.topLevel()
		}
		if err != nil {
			return err
		}
	}
	if len(r.Path) > 0 && !r.found {
		return fault.New(fault.Invalid, "--records finds no array or object at /%s%s", strings.Join(r.Path, "/"), hint)
	}
	return nil
}

// descend passes the next value, reading the records that path leads to.
func (r *reader) descend(path []string) error {
	c, err := r.peek()
	switch {
	case err != nil:
		return r.fail(err)
	case c != '{' && c != '[':
		_, err = r.skip()
		return err
	case len(path) == 0 && c == '[':
		r.found = true
		return r.each(r.element)
	case len(path) == 0:
		r.found = true
		return r.element()
	case c == '[':
		return r.each(func() error { return r.descend(path) })
	}
	return r.each(func() error {
		end, err := r.parse()
		if r.rest[0] != '"' {
			err = unexpected(r.rest, 0, "a name in double quotes")
		}
		if err != nil {
			return r.fail(err)
		}
		name := bytes.Clone(r.rest[:end])
		r.advance(end)
		if _, err = r.expect(":", "a colon"); err != nil {
			return err
		}
		if len(path) == 1 && path[0] == everyName {
			return r.namedElement(name)
		}
		if string(Text(name)) == path[0] {
			return r.descend(path[1:])
		}
		_, err = r.skip()
		return err
	})
}

// element reads a record that a comma or a closing bracket follows.
func (r *reader) element() error {
	end, err := r.parse()
	if err == nil {
		return r.deliver(end)
	}
	problem, ok := r.describe(err)
	if !ok || errors.Is(err, errShort) {
		return r.fail(err)
	}
	record := &Record{Line: r.line, Problem: problem}
	record.Source, err = r.skip()
	if refused := r.sink(record); refused != nil {
		return refused
	}
	return err
}

// topLevel reads a record that is in no array.
func (r *reader) topLevel() error {
	end, err := r.parse()
	if err == nil {
		// Text after the record shows that a bracket closed too early, so the record is not whole.
		after := bytes.TrimLeft(r.rest[end:], " \t")
		if len(after) == 0 || isSpace(after[0]) || after[0] == '{' {
			return r.deliver(end)
		}
		err = unexpected(r.rest, len(r.rest)-len(after), "the end of the line")
	}
	problem, ok := r.describe(err)
	if !ok {
		return r.fail(err)
	}
	record := &Record{Line: r.line, Problem: problem}
	unread := len(r.rest)
	var length int
	record.Source, length = r.skipLines()
	if broken, ok := errors.AsType[*syntaxError](err); ok && broken.offset >= length || errors.Is(err, errShort) && unread > length {
		record.Problem = "broken JSON: the record is not closed"
	}
	return r.sink(record)
}

func (r *reader) deliver(end int) error {
	record := r.parser.finish(r.line, r.rest[:end])
	r.advance(end)
	return r.sink(record)
}

// describe words an error of parse, if it lies in the record and not in reading the input.
func (r *reader) describe(err error) (string, bool) {
	if broken, ok := errors.AsType[*syntaxError](err); ok {
		if line := r.lineAt(broken.offset); line != r.line {
			return fmt.Sprintf("%v, on line %d", err, line), true
		}
		return err.Error(), true
	}
	if errors.Is(err, errShort) {
		return "the file ends in the middle of this record; it is truncated", true
	}
	return err.Error(), errors.Is(err, errTooLarge)
}

// skipLines passes a broken record: its line, and the following lines that continue it, as their indentation
// or their first character shows. Objects nested in it are thus never taken for records.
func (r *reader) skipLines() (source []byte, length int) {
	i := 0
	for {
		next := bytes.IndexByte(r.rest[i:], r.newline)
		if next >= 0 && i+next+1 < len(r.rest) {
			if i += next + 1; strings.IndexByte(" \t\"}],", r.rest[i]) < 0 {
				break
			}
			continue
		}
		if i = len(r.rest); next >= 0 {
			i--
		}
		if i >= maxSource/2 {
			r.advance(i)
			length, i = length+i, 0
		}
		if !r.more() {
			i = len(r.rest)
			break
		}
	}
	if length == 0 {
		source = bytes.TrimSpace(r.rest[:i])
	}
	r.advance(i)
	return source, length + i
}
