package importer

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/api/importer/table"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	formatJSON    = "json"
	formatCSV     = "csv"
	formatParquet = "parquet"

	headSize = 512
)

// unzipper words the errors of a gzip stream.
type unzipper struct{ io.Reader }

func (u unzipper) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damagedGzip(err)
	}
	return n, err
}

func damagedGzip(err error) error {
	return fault.New(fault.Invalid, "the gzip data is truncated or damaged (%v)", err)
}

// peek buffers a reader and returns its first bytes.
func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, err := buffered.Peek(headSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffered, bytes.Clone(head), err
}

// read sends an input's records to sink.
func (r *reader) read(ctx context.Context, in *input, sink records.Sink) error {
	if in.source = r.Stdin; in.path != "" {
		file, err := os.Open(in.path)
		if err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
		in.source = file
	}
	content, stored, err := peek(in)
	head := stored
	if err == nil && bytes.HasPrefix(stored, []byte("\x1f\x8b")) {
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(content); err != nil {
			return damagedGzip(err)
		}
		content, head, err = peek(unzipper{unzipped})
	}
	if err != nil {
		return err
	}
	if r.Format == formatParquet || r.Format == "" && isParquet(head) {
		return r.readParquet(ctx, in, content, bytes.Equal(head, stored), sink)
	}
	if content, head, err = peek(transform.NewReader(content, unicode.BOMOverride(in.encoding.NewDecoder()))); err != nil {
		return err
	}
	format, err := r.textFormat(in, head)
	if err != nil {
		return err
	}
	if format == formatCSV {
		return r.readCSV(ctx, in, content, bytes.Equal(head, stored) && in.encoding == encoding.Nop, sink)
	}
	if in.info != nil {
		in.size.Store(in.info.Size())
	}
	return records.Read(content, records.Options{Path: r.path, ID: r.shaper.idPath}, sink)
}

// isParquet looks past the magic, with which a CSV header could begin too, at the binary data that follows.
func isParquet(head []byte) bool { return len(head) > 4 && string(head[:4]) == "PAR1" && head[4] < ' ' }

var (
	jsonStart = regexp.MustCompile(`^\s*(\{|\[\s*([{\["\]]|(-?\d+|null|true|false)\s*,|$))`)
	jsonName  = regexp.MustCompile(`(?i)\.\w*json\w*$`)
	csvName   = regexp.MustCompile(`(?i)\.[cpt]sv$`)
)

func (r *reader) textFormat(in *input, head []byte) (string, error) {
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	switch name := in.tail(1); {
	case len(head) < headSize && len(bytes.TrimSpace(head)) == 0:
		return "", errEmpty
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return "", fault.New(fault.Invalid, "this is a zip archive or a spreadsheet; unpack it, or save it as CSV")
	case bytes.IndexByte(firstLine, 0) >= 0:
		return "", fault.New(fault.Invalid, "this is not JSON, CSV or Parquet, plain or gzipped; if it is text, name its encoding, as in --encoding utf-16le")
	case bytes.HasPrefix(head, []byte("```")):
		return "", fault.New(fault.Invalid, "line 1 is a Markdown code fence; remove it and the one at the end")
	case r.Format != "":
		return r.Format, nil
	case jsonStart.Match(head) || jsonName.MatchString(name):
		return formatJSON, nil
	case csvName.MatchString(name):
		return formatCSV, nil
	case bytes.Contains(head, []byte("\n{\"")) || len(bytes.TrimSpace(head)) == 0:
		return formatJSON, nil
	case r.CSV.Delimiter != "" || bytes.ContainsAny(head, ",;\t|") && !bytes.HasPrefix(head, []byte("<")):
		return formatCSV, nil
	}
	return "", fault.New(fault.Invalid, "this does not look like JSON, CSV or Parquet; if it is a single column of CSV, add --format csv")
}

// materialise gives the content a path that the engine can open more than once: a link if the input is a
// file that holds exactly that content, and otherwise a copy. The content is read through to check, if any.
func (r *reader) materialise(in *input, content io.Reader, verbatim bool, check io.Writer) (path string, err error) {
	path = filepath.Join(r.scratch, "table")
	if err := os.RemoveAll(path); err != nil {
		return "", err
	}
	if verbatim && in.path != "" && in.info.Mode().IsRegular() && !strings.HasPrefix(in.path, "/dev/") {
		if check != io.Discard {
			_, err = io.Copy(check, content)
		}
		return path, errors.Join(err, os.Symlink(in.path, path))
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(io.MultiWriter(file, check), content)
	return path, errors.Join(err, file.Close())
}

type lineCounter int

func (n *lineCounter) Write(p []byte) (int, error) {
	*n += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

func (r *reader) readCSV(ctx context.Context, in *input, text io.Reader, verbatim bool, sink records.Sink) error {
	lines := lineCounter(1)
	path, err := r.materialise(in, transform.NewReader(text, encoding.UTF8Validator), verbatim, &lines)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return fault.New(fault.Invalid, "line %d: %s", lines, records.NotUTF8)
	}
	if err != nil {
		return err
	}
	options := r.CSV
	options.Note = func(note string) { r.Note(in.name + ": " + note) }
	return table.Read(ctx, r.Tables, path, options, sink)
}

func (r *reader) readParquet(ctx context.Context, in *input, content io.Reader, verbatim bool, sink records.Sink) error {
	path, err := r.materialise(in, content, verbatim, io.Discard)
	if err != nil {
		return err
	}
	var parser records.Parser
	if err := r.Tables.ReadParquet(ctx, path, func(object []byte) error { return sink(parser.Record(0, object)) }); err != nil {
		return fmt.Errorf("reading Parquet: %w", err)
	}
	return nil
}
