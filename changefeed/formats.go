package changefeed

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// RefuseNewer returns an error if a file of the feed in dir has another version. It changes nothing, and leaves
// every other trouble for Open to report.
func RefuseNewer(dir string) error {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		start := readHeader(path)
		for _, magic := range []string{recordsMagic, offsetsMagic, deadMagic} {
			err := checkHeader(path, start, magic)
			if _, otherFile := errors.AsType[*CorruptionError](err); err != nil && !otherFile {
				return err
			}
		}
	}
	return nil
}

func readHeader(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, fileHeader))
	return start
}
