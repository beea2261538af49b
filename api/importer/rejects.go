package importer

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/fault"
)

// rejects is the file of bad records. It is nil when the first one stops the import.
type rejects struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *json.Encoder
}

// rejected is a line of the file.
type rejected struct {
	File     string          `json:"file"`
	Line     int64           `json:"line,omitempty"`
	Position int64           `json:"position"`
	Reason   string          `json:"reason"`
	Record   json.RawMessage `json:"record,omitempty"`
	Text     string          `json:"text,omitempty"`   // what is no JSON object
	Bytes    []byte          `json:"base64,omitempty"` // what is not UTF-8 either
}

func openRejects(path string, inputs []*input) (*rejects, error) {
	if path == "" {
		return nil, nil
	}
	if err := checkReplaceable(path, inputs); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("--rejects: %w", err)
	}
	r := &rejects{file: file, buffer: bufio.NewWriter(file)}
	r.encoder = json.NewEncoder(r.buffer)
	r.encoder.SetEscapeHTML(false)
	return r, nil
}

// checkReplaceable lets only an earlier rejects file be overwritten: in `--rejects *.json`, or with a pipe,
// the file is data that nobody named as an input.
func checkReplaceable(path string, inputs []*input) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	for _, in := range inputs {
		if in.info != nil && os.SameFile(in.info, info) {
			return fault.New(fault.Invalid, "--rejects %s is also an input; name another file", path)
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("--rejects: %w", err)
	}
	defer file.Close()
	var first rejected
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if start := make([]byte, 8); info.Size() > 0 {
		if _, err := file.ReadAt(start, 0); err != nil || string(start) != `{"file":` || decoder.Decode(&first) != nil || first.Reason == "" {
			return fault.New(fault.Invalid, "--rejects %s holds something other than rejected records; name another file, or delete it", path)
		}
	}
	return nil
}

func (r *rejects) write(file string, e *entry, reason string, original []byte) error {
	line := rejected{File: file, Line: e.line, Position: e.number, Reason: reason}
	switch {
	case e.isObject:
		line.Record = original
	case utf8.Valid(original):
		line.Text = string(original)
	default:
		line.Bytes = original
	}
	return r.encoder.Encode(line)
}

func (r *rejects) close() error {
	if r == nil {
		return nil
	}
	return errors.Join(r.buffer.Flush(), r.file.Close())
}
