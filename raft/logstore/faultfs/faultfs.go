// Package faultfs is a logstore.FS in memory, for tests. Any operation can be made to fail, and PowerCut shows what
// a disk could hold if the power went now. It has one directory, and is safe for concurrent use.
package faultfs

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/freshetdb/freshet/raft/logstore"
)

const sectorSize = 512

// Op is an operation that changes the disk.
type Op string

// The operations that can fail.
const (
	Create   Op = "create"
	Write    Op = "write" // half of the bytes are written first
	Truncate Op = "truncate"
	Sync     Op = "sync"
	Rename   Op = "rename"
	Remove   Op = "remove"
	SyncDir  Op = "syncdir"
)

// FS is the file system.
type FS struct {
	mu      sync.Mutex
	files   map[string]*file
	durable map[string]*file
	fail    func(op Op, name string) error
	free    uint64
}

// New returns an empty file system.
func New() *FS {
	return &FS{files: map[string]*file{}, durable: map[string]*file{}, free: math.MaxUint64}
}

// Fail has every operation ask fail for its outcome. nil ends the failures.
func (f *FS) Fail(fail func(op Op, name string) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fail = fail
}

// SetFree sets what Free reports.
func (f *FS) SetFree(bytes uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.free = bytes
}

// PowerCut returns a copy in which each unsynced sector, size and name has survived or not, by chance.
func (f *FS) PowerCut(random *rand.Rand) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := maps.Clone(f.files)
	maps.Copy(names, f.durable)
	after := New()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if survivor := either(random, f.files[name], f.durable[name]); survivor != nil {
			content := survivor.afterPowerCut(random)
			after.files[name] = &file{fs: after, name: name, content: content, synced: bytes.Clone(content)}
		}
	}
	after.durable = maps.Clone(after.files)
	return after
}

func either[T any](random *rand.Rand, a, b T) T { return []T{a, b}[random.IntN(2)] }

func (f *FS) do(op Op, path string, effect func(name string) error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := filepath.Base(path)
	if f.fail != nil {
		if err := f.fail(op, name); err != nil {
			return &fs.PathError{Op: string(op), Path: path, Err: err}
		}
	}
	return effect(name)
}

// MakeDir implements logstore.FS.
func (f *FS) MakeDir(string) error { return nil }

// List implements logstore.FS.
func (f *FS) List(string) ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.files)), nil
}

// Open implements logstore.FS. os.O_CREATE always makes an empty file.
func (f *FS) Open(path string, flags int) (logstore.File, error) {
	if flags&os.O_CREATE != 0 {
		created := &file{fs: f}
		return created, f.do(Create, path, func(name string) error {
			created.name, f.files[name] = name, created
			return nil
		})
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if found := f.files[filepath.Base(path)]; found != nil {
		return found, nil
	}
	return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
}

// Rename implements logstore.FS.
func (f *FS) Rename(from, to string) error {
	return f.do(Rename, from, func(name string) error {
		moved := f.files[name]
		delete(f.files, name)
		moved.name = filepath.Base(to)
		f.files[moved.name] = moved
		return nil
	})
}

// Remove implements logstore.FS.
func (f *FS) Remove(path string) error {
	return f.do(Remove, path, func(name string) error {
		if f.files[name] == nil {
			return fs.ErrNotExist
		}
		delete(f.files, name)
		return nil
	})
}

// SyncDir implements logstore.FS.
func (f *FS) SyncDir(dir string) error {
	return f.do(SyncDir, dir, func(string) error {
		f.durable = maps.Clone(f.files)
		return nil
	})
}

// Free implements logstore.FS.
func (f *FS) Free(string) (uint64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.free, nil
}

type file struct {
	fs              *FS
	name            string
	content, synced []byte
}

func resized(b []byte, size int) []byte {
	return append(b, make([]byte, max(size-len(b), 0))...)[:size]
}

func (f *file) afterPowerCut(random *rand.Rand) []byte {
	size := either(random, len(f.content), len(f.synced))
	result := resized(bytes.Clone(f.synced), size)
	for start := 0; start < min(size, len(f.content)); start += sectorSize {
		if random.IntN(2) == 0 {
			copy(result[start:], f.content[start:min(start+sectorSize, len(f.content))])
		}
	}
	return result
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	n := copy(p, f.content[min(int(offset), len(f.content)):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	err := f.fs.do(Write, f.name, func(string) error { return nil })
	if err != nil {
		p = p[:len(p)/2]
	}
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	f.content = resized(f.content, max(len(f.content), int(offset)+len(p)))
	return copy(f.content[offset:], p), err
}

func (f *file) Size() (int64, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return int64(len(f.content)), nil
}

func (f *file) Truncate(size int64) error {
	return f.fs.do(Truncate, f.name, func(string) error {
		f.content = resized(f.content, int(size))
		return nil
	})
}

func (f *file) Sync() error {
	return f.fs.do(Sync, f.name, func(string) error {
		f.synced = append(f.synced[:0], f.content...)
		return nil
	})
}

func (f *file) Close() error { return nil }
