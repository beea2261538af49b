// Package disk holds the few file operations whose durability several packages depend on.
package disk

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// SyncDir makes the creation, renaming and removal of dir's entries durable.
func SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// MakeDir creates dir and its missing parents, durably.
func MakeDir(dir string, perm os.FileMode) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := MakeDir(parent, perm); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, perm); err != nil {
		return err
	}
	return SyncDir(parent)
}

// Replace writes a private file so that a crash leaves either the old content or the new.
func Replace(path string, content []byte) error {
	staged := path + ".new"
	f, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(staged))
	}
	if err := os.Rename(staged, path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// Free returns the bytes that can still be written to the file system that holds path.
func Free(path string) (uint64, error) {
	stat, err := statFS(path)
	return stat.Bavail * uint64(stat.Bsize), err
}

// Capacity returns the size of the file system that holds path.
func Capacity(path string) (uint64, error) {
	stat, err := statFS(path)
	return stat.Blocks * uint64(stat.Bsize), err
}

// Reserve returns how much of a disk is kept free, so that checkpoints, compaction, deletes and queries have
// something to work with: 1 GiB, or a tenth of a small disk.
func Reserve(capacity uint64) uint64 { return min(1<<30, capacity/10) }

func statFS(path string) (stat unix.Statfs_t, err error) {
	if err := unix.Statfs(path, &stat); err != nil {
		return stat, &os.PathError{Op: "statfs", Path: path, Err: err}
	}
	return stat, nil
}
