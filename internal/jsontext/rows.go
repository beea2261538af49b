package jsontext

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// Rows reads the items of an array of arrays, several times faster than a json.Decoder. It finds where values end, and
// does not check what lies between.
type Rows struct {
	input *bufio.Reader
	text  []byte
	ends  []int
}

// NewRows reads from just after the opening bracket.
func NewRows(input io.Reader) *Rows { return &Rows{input: bufio.NewReaderSize(input, 16<<10)} }

// Rest returns what follows the closing bracket, once Next has returned io.EOF.
func (r *Rows) Rest() io.Reader { return r.input }

// Next returns the values of a row, which the caller may keep, or io.EOF after the last.
func (r *Rows) Next() ([]json.RawMessage, error) {
	for {
		c, err := r.input.ReadByte()
		switch {
		case err != nil:
			return nil, unexpected(err)
		case c == ']':
			return nil, io.EOF
		case c == '[':
			return r.row()
		case c > ' ' && c != ',':
			return nil, errors.New("a row is not an array")
		}
	}
}

func (r *Rows) row() ([]json.RawMessage, error) {
	if err := r.scan(); err != nil {
		return nil, err
	}
	text, start := bytes.Clone(r.text), 0
	values := make([]json.RawMessage, 0, len(r.ends))
	for _, end := range r.ends {
		if value := bytes.TrimSpace(text[start:end:end]); len(value) > 0 {
			values = append(values, value)
		} else if len(r.ends) > 1 {
			return nil, errors.New("a row lacks a value")
		}
		start = end + 1
	}
	return values, nil
}

// scan reads through the bracket that closes a row, and notes the end of each value.
func (r *Rows) scan() error {
	r.text, r.ends = r.text[:0], r.ends[:0]
	for depth, inString, escaped := 0, false, false; ; {
		if _, err := r.input.Peek(1); err != nil {
			return unexpected(err)
		}
		window, _ := r.input.Peek(r.input.Buffered())
		used := 0
		for ; used < len(window) && depth >= 0; used++ {
			switch c := window[used]; {
			case inString:
				inString, escaped = escaped || c != '"', !escaped && c == '\\'
			case c == '"':
				inString = true
			case c == '[' || c == '{':
				depth++
			case c == ']' || c == '}':
				depth--
			case c == ',' && depth == 0:
				r.ends = append(r.ends, len(r.text)+used)
			}
		}
		r.text = append(r.text, window[:used]...)
		_, _ = r.input.Discard(used) // they are buffered
		if depth < 0 {
			r.ends = append(r.ends, len(r.text)-1)
			return nil
		}
	}
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
