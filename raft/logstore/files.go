package logstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	formatVersion = 1
	stagedName    = "staged"
)

// CorruptionError names the place where a file is damaged.
type CorruptionError struct {
	Path   string
	Offset int64
	Reason string
}

func (e *CorruptionError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %s; replace this node from its peers, or restore a backup",
		e.Path, e.Offset, e.Reason)
}

func newerFormat(path string, version uint32) error {
	return fmt.Errorf("%s has format version %d, but this release reads version %d; use a newer Freshet",
		path, version, formatVersion)
}

// folder is the store's directory.
type folder struct {
	fs  FS
	dir string
}

func (d folder) path(name string) string { return filepath.Join(d.dir, name) }

// create makes a file that, after a crash, is either whole or absent.
func (d folder) create(name string, content []byte) (File, error) {
	staged, err := d.fs.Open(d.path(stagedName), os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(writeSynced(staged, content, 0), staged.Close()); err != nil {
		return nil, err
	}
	if err := d.fs.Rename(d.path(stagedName), d.path(name)); err != nil {
		return nil, err
	}
	if err := d.fs.SyncDir(d.dir); err != nil {
		return nil, err
	}
	return d.fs.Open(d.path(name), 0)
}

// remove deletes a file durably. It can be repeated after a failure.
func (d folder) remove(path string) error {
	if err := d.fs.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return d.fs.SyncDir(d.dir)
}

func writeSynced(f File, content []byte, offset int64) error {
	if _, err := f.WriteAt(content, offset); err != nil {
		return err
	}
	return f.Sync()
}
