package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
)

// headBytes is how much of a file is sniffed, if that holds a whole sample. The sniffer would read thousands of rows
// many times over, however wide they are.
const headBytes = 1 << 20

func (f *file) sniff(ctx context.Context) ([]Dialect, error) {
	head, err := readHead(f.path, f.HeaderLine+sampleRows)
	if err != nil {
		return nil, err
	}
	if head == nil {
		return f.engine.SniffCSV(ctx, f.path, f.Delimiter)
	}
	copied, err := os.CreateTemp("", "freshet-head-*.csv")
	if err != nil {
		return nil, err
	}
	defer os.Remove(copied.Name())
	_, err = copied.Write(head)
	if err := errors.Join(err, copied.Close()); err != nil {
		return nil, err
	}
	return f.engine.SniffCSV(ctx, copied.Name(), f.Delimiter)
}

// readHead returns at least so many rows and headBytes, cut outside quotes, or nil if it finds no such place.
func readHead(path string, rows int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLine)
	lines.Split(splitLines)
	var head []byte
	// A line that cannot be read is reported later, with its number.
	for quotes := 0; len(head) < 4*sampleBytes && lines.Scan(); {
		head = append(head, lines.Bytes()...)
		if quotes += bytes.Count(lines.Bytes(), []byte{'"'}); quotes%2 != 0 {
			continue
		}
		if rows--; rows <= 0 && len(head) >= headBytes {
			return head, nil
		}
	}
	return nil, nil
}
