package system

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/freshetdb/freshet/bench/measure"
)

// EachFile visits the regular files at or under a path, but not those that are removed meanwhile.
func EachFile(root string, visit func(path string, info fs.FileInfo) error) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				err = visit(path, info)
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// WarmFiles brings the files at or under a path into the page cache, and marks them as used. Some kernels evict pages
// that were idle for a minute however much memory is free, which a peer with a cache of its own does not feel.
func WarmFiles(root string) error {
	return EachFile(root, func(path string, info fs.FileInfo) error {
		if info.Size() == 0 {
			return nil
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		pages, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return err
		}
		if err = unix.Madvise(pages, unix.MADV_POPULATE_READ); errors.Is(err, unix.EFAULT) { // cut short meanwhile
			err = nil
		}
		return errors.Join(err, unix.Munmap(pages))
	})
}

// TimeSync returns what it usually takes to make an overwritten page durable under dir.
func TimeSync(dir string) (time.Duration, error) {
	file, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	page, times := make([]byte, 4096), make([]time.Duration, 51)
	for i := range times {
		start := time.Now()
		if _, err := file.WriteAt(page, 0); err != nil {
			return 0, err
		}
		if err := unix.Fdatasync(int(file.Fd())); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	return measure.Percentile(times, 50).Round(time.Microsecond), nil
}

// SyncFiles writes out all that is pending on the file system that holds dir.
func SyncFiles(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(folder.Fd())), folder.Close())
}
