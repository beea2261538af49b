package changefeed

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

const (
	formatVersion = 1
	recordsMagic  = "FRSHSEG"
	offsetsMagic  = "FRSHOFF"
	deadMagic     = "FRSHDED"
	fileHeader    = 8 // a magic and the version
)

func header(magic string) []byte { return append([]byte(magic), formatVersion) }

func checkHeader(path string, got []byte, magic string) error {
	if len(got) < fileHeader || string(got[:len(magic)]) != magic {
		return &CorruptionError{path, 0, errors.New("this is not a feed file")}
	}
	if version := got[len(magic)]; version != formatVersion {
		return fmt.Errorf("%s has format version %d, and this Freshet reads version %d: use a newer Freshet", path, version, formatVersion)
	}
	return nil
}

// files opens a segment's files on first use. Once it is closed every read fails with os.ErrClosed,
// which tells a reader to look the seq up again: that is all the coordination that compaction needs.
type files struct {
	recordsPath, offsetsPath string
	shared                   *shared
	cacheHome                uint64
	dictionary               atomic.Pointer[[]byte]

	mu               sync.Mutex
	records, offsets *os.File
	closed           bool
	fences           []uint64 // of a sparse segment: the first seq of each page of slots
}

// shared is what the segments of a feed have in common.
type shared struct {
	slots     *SlotCache
	unpackers *sync.Pool
}

func (f *files) create() error {
	err := errors.Join(
		os.WriteFile(f.recordsPath, header(recordsMagic), 0o600),
		os.WriteFile(f.offsetsPath, header(offsetsMagic), 0o600))
	if err != nil {
		return err
	}
	return f.open()
}

func (f *files) open() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return os.ErrClosed
	}
	if f.records != nil {
		return nil
	}
	records, err := openChecked(f.recordsPath, recordsMagic)
	if err != nil {
		return err
	}
	offsets, err := openChecked(f.offsetsPath, offsetsMagic)
	if err != nil {
		return errors.Join(err, records.Close())
	}
	f.records, f.offsets = records, offsets
	return nil
}

func openChecked(path, magic string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	got := make([]byte, fileHeader)
	if err = readAt(file, got, 0); err == nil {
		err = checkHeader(path, got, magic)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (f *files) sync() error { return errors.Join(f.records.Sync(), f.offsets.Sync()) }

func (f *files) close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	wasOpen := f.records != nil && !f.closed
	f.closed = true
	if !wasOpen {
		return nil
	}
	return errors.Join(f.records.Close(), f.offsets.Close())
}

func (f *files) remove() error {
	return errors.Join(f.close(), os.RemoveAll(f.recordsPath), os.RemoveAll(f.offsetsPath))
}

func readAt(file *os.File, dst []byte, offset int64) error {
	n, err := file.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		return &CorruptionError{file.Name(), offset + int64(n), errors.New("the file ends too early")}
	}
	return err
}
