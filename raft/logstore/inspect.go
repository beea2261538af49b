package logstore

import (
	"errors"
	"os"
	"path/filepath"
)

// Inspect opens the store in dir for reading, and changes no byte of it. The folder must hold a store.
func Inspect(dir string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, stateName)); err != nil {
		return nil, err
	}
	return Open(frozenFS{}, dir, Options{})
}

// CheckState reports a damaged copy of the state, which Open passes over while the other copy is whole.
func (s *Store) CheckState() error {
	content := make([]byte, 2*slotSize)
	if _, err := s.state.file.ReadAt(content, 0); err != nil {
		return &CorruptionError{s.path(stateName), 0, err.Error()}
	}
	var problems []error
	for offset := 0; offset < len(content); offset += slotSize {
		if !wholeSlot(content[offset:][:slotSize]) {
			problems = append(problems, &CorruptionError{s.path(stateName), int64(offset), "one copy of the state fails its checksum"})
		}
	}
	return errors.Join(problems...)
}

// frozenFS skips the tidying that Open and Close do.
type frozenFS struct{ OS }

func (frozenFS) Remove(string) error { return nil }

func (frozenFS) Open(path string, _ int) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return frozenFile{osFile{f}}, nil
}

type frozenFile struct{ osFile }

func (frozenFile) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }
func (frozenFile) Truncate(int64) error                   { return nil }
func (frozenFile) Sync() error                            { return nil }
