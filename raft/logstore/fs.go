package logstore

import (
	"io"
	"os"

	"github.com/freshetdb/freshet/internal/disk"
)

// FS is the seam between the store and the disk.
type FS interface {
	MakeDir(dir string) error
	List(dir string) ([]string, error)
	// Open opens a file for reading and writing, with further os.O_* flags.
	Open(path string, flags int) (File, error)
	Rename(from, to string) error
	Remove(path string) error
	SyncDir(dir string) error
	// Free returns the bytes left on the disk that holds dir.
	Free(dir string) (uint64, error)
}

// File is an open file of an FS.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	// Sync makes the file's content and size durable.
	Sync() error
}

// OS is the real file system.
type OS struct{}

// MakeDir implements FS.
func (OS) MakeDir(dir string) error { return disk.MakeDir(dir, 0o700) }

// List implements FS.
func (OS) List(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

// Open implements FS.
func (OS) Open(path string, flags int) (File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|flags, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// SyncDir implements FS.
func (OS) SyncDir(dir string) error { return disk.SyncDir(dir) }

// Free implements FS.
func (OS) Free(dir string) (uint64, error) { return disk.Free(dir) }

type osFile struct{ *os.File }

func (f osFile) Sync() error { return disk.SyncData(f.File) }

func (f osFile) Size() (int64, error) { return f.Seek(0, io.SeekEnd) }
