package filescan

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/external"
)

const maxRowBytes = 2_000_000 // as DuckDB's

// syntax cuts CSV text into rows and cells. DuckDB reads the values; this only serves to see how a file is written.
type syntax struct{ delimiter, quote byte }

// row is valid until the next one is read.
type row struct {
	number       int // from 1
	text, ending []byte
}

// errEnough ends eachRow without an error.
var errEnough = errors.New("enough rows")

// withText gives read the content of a file as UTF-8. foreign is set if DuckDB could not decode it.
func (t *Table) withText(ctx context.Context, file *external.File, read func(text io.Reader, foreign bool) error) error {
	opened, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer opened.Close()
	var content io.Reader = opened
	switch compressionOf(file.Name) {
	case "gzip":
		content, err = gzip.NewReader(opened)
	case "zstd":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(opened, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20)); err == nil {
			defer decoder.Close()
			content = decoder
		}
	}
	if err == nil {
		named, foreign := encoding.Nop, true
		switch t.set.Encoding {
		case "utf-16":
			named = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
		case "windows-1252":
			named = charmap.Windows1252
		case "latin-1":
			named, foreign = charmap.ISO8859_1, false
		default:
			foreign = false
		}
		buffered := bufio.NewReader(content)
		mark, _ := buffered.Peek(2) // reading meets the error again
		err = read(transform.NewReader(buffered, unicode.BOMOverride(named.NewDecoder())), foreign || string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff")
	}
	if err != nil && ctx.Err() == nil {
		return fault.New(fault.Invalid, "%s: %v", file.Name, err)
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (s syntax) eachRow(ctx context.Context, text io.Reader, visit func(row) error) error {
	var r row
	rows := bufio.NewScanner(text)
	rows.Buffer(make([]byte, 16<<10), maxRowBytes)
	rows.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end, closed := s.rowEnd(data)
		switch {
		case len(data) == 0, end >= len(data)-1 && !atEOF:
			return 0, nil, nil
		case !closed:
			return 0, nil, fault.New(fault.Invalid, "a quote on line %d is never closed", r.number+1)
		}
		next := min(end+1, len(data))
		if bytes.HasPrefix(data[end:], []byte("\r\n")) {
			next++
		}
		r = row{r.number + 1, data[:end], data[end:next]}
		return next, data[:next], nil
	})
	for rows.Scan() {
		if err := cmp.Or(ctx.Err(), visit(r)); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	if errors.Is(rows.Err(), bufio.ErrTooLong) {
		return fault.New(fault.Invalid, "the row on line %d is longer than 2 MB, or has a quote that is never closed", r.number+1)
	}
	return rows.Err()
}

// rowEnd finds the first line break outside quotes, or else the end of data.
func (s syntax) rowEnd(data []byte) (end int, closed bool) {
	for ; end < len(data); end++ {
		switch c := data[end]; {
		case c == '\n' || c == '\r':
			return end, true
		case c == s.quote && s.startsCell(data[:end]):
			length := s.quotedLength(data[end:])
			if length < 0 {
				return len(data), false
			}
			end += length - 1
		}
	}
	return end, true
}

func (s syntax) startsCell(before []byte) bool {
	if s.delimiter != ' ' {
		before = bytes.TrimRight(before, " ")
	}
	return len(before) == 0 || before[len(before)-1] == s.delimiter
}

// quotedLength includes both quotes, and is negative if the second is missing.
func (s syntax) quotedLength(data []byte) int {
	for length := 1; ; length++ {
		i := bytes.IndexByte(data[length:], s.quote)
		if i < 0 {
			return -1
		}
		if length += i + 1; length == len(data) || data[length] != s.quote {
			return length
		}
	}
}

// cells takes a row of eachRow.
func (s syntax) cells(text []byte) (cells []string) {
	quote := string(s.quote)
	for start, i := 0, 0; i <= len(text); i++ {
		if i < len(text) && text[i] != s.delimiter {
			if text[i] == s.quote && s.startsCell(text[:i]) {
				i += max(s.quotedLength(text[i:]), 1) - 1
			}
			continue
		}
		cell := string(text[start:i])
		if bare := strings.Trim(cell, " "); len(bare) > 1 && bare[0] == s.quote && bare[len(bare)-1] == s.quote {
			cell = strings.ReplaceAll(bare[1:len(bare)-1], quote+quote, quote)
		}
		cells, start = append(cells, cell), i+1
	}
	return cells
}

// isBlank is true of a row that has nothing but spaces and delimiters.
func (s syntax) isBlank(text []byte) bool {
	return !bytes.ContainsFunc(text, func(c rune) bool { return c != ' ' && c != '\t' && c != rune(s.delimiter) })
}
