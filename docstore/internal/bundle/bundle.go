// Package bundle sends files as one checksummed stream whose size is known beforehand.
package bundle

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/freshetdb/freshet/internal/disk"
)

const (
	magic        = "FRSHSNP"
	version      = 1
	headerBytes  = len(magic) + 1 + 4
	maxListBytes = 256 << 20
)

type item struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// Bundle is a list of open files. The zero value is empty.
type Bundle struct {
	items []item
	files []*os.File
}

// Add puts the first size bytes of a file, which the bundle will close, under a relative name.
func (b *Bundle) Add(name string, file *os.File, size int64) {
	b.items, b.files = append(b.items, item{name, size}), append(b.files, file)
}

// Close closes the files.
func (b *Bundle) Close() (err error) {
	for _, file := range b.files {
		err = errors.Join(err, file.Close())
	}
	b.files = nil
	return err
}

// Stream returns the bundle's bytes and their number. Closing the stream closes the bundle.
func (b *Bundle) Stream() (io.ReadCloser, int64) {
	list, _ := json.Marshal(b.items) // strings and numbers always encode
	start := append(binary.LittleEndian.AppendUint32(append([]byte(magic), version), uint32(len(list))), list...)
	parts, size := []io.Reader{bytes.NewReader(start)}, int64(len(start)+crc32.Size)
	for i, file := range b.files {
		parts = append(parts, io.NewSectionReader(file, 0, b.items[i].Size))
		size += b.items[i].Size
	}
	sum := newChecksum()
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(io.TeeReader(io.MultiReader(parts...), sum), &trailer{sum: sum}), b}, size
}

func newChecksum() hash.Hash { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// trailer reads as the checksum of everything before it.
type trailer struct {
	sum  hash.Hash
	rest io.Reader
}

func (t *trailer) Read(p []byte) (int, error) {
	if t.rest == nil {
		t.rest = bytes.NewReader(t.sum.Sum(nil))
	}
	return t.rest.Read(p)
}

// Unpack writes a stream's files durably into dir. After an error the caller removes dir.
func Unpack(stream io.Reader, dir string) error {
	sum := newChecksum()
	summed := io.TeeReader(stream, sum)
	items, err := readList(summed)
	if err != nil {
		return err
	}
	dirs := map[string]bool{}
	for _, it := range items {
		if !filepath.IsLocal(it.Name) {
			return fmt.Errorf("the snapshot names the file %q, which is outside its folder", it.Name)
		}
		path := filepath.Join(dir, it.Name)
		if err := receive(path, summed, it.Size); err != nil {
			return fmt.Errorf("receive %s: %w", it.Name, err)
		}
		dirs[filepath.Dir(path)] = true
	}
	stated := make([]byte, crc32.Size)
	if _, err := io.ReadFull(stream, stated); err != nil {
		return fmt.Errorf("read the snapshot's checksum: %w", err)
	}
	if !bytes.Equal(stated, sum.Sum(nil)) {
		return errors.New("the snapshot's checksum is wrong")
	}
	for dir := range dirs {
		err = errors.Join(err, disk.SyncDir(dir))
	}
	return err
}

func readList(stream io.Reader) (items []item, err error) {
	header := make([]byte, headerBytes)
	if _, err := io.ReadFull(stream, header); err != nil {
		return nil, fmt.Errorf("read the snapshot's header: %w", err)
	}
	size := binary.LittleEndian.Uint32(header[len(magic)+1:])
	switch {
	case string(header[:len(magic)]) == magic && header[len(magic)] != version:
		return nil, fmt.Errorf("the snapshot has format version %d, and this Freshet reads version %d: use a newer Freshet", header[len(magic)], version)
	case string(header[:len(magic)]) != magic || size > maxListBytes:
		return nil, errors.New("this is not a snapshot of a Freshet store")
	}
	list, err := io.ReadAll(io.LimitReader(stream, int64(size)))
	if err == nil {
		err = json.Unmarshal(list, &items)
	}
	if err != nil {
		return nil, fmt.Errorf("read the snapshot's list of files: %w", err)
	}
	return items, nil
}

func receive(path string, stream io.Reader, size int64) error {
	if err := disk.MakeDir(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, stream, size)
	return errors.Join(err, file.Sync(), file.Close())
}
