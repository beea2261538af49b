package lake

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/freshetdb/freshet/internal/disk"
)

// stagingPrefix begins the name of a file that is still being written. Delta readers ignore it.
const stagingPrefix = ".staged-"

// Other engines read the lake, often as other users: the umask and the folders above it decide who may.
const (
	dirMode  = 0o755
	fileMode = 0o644
)

type dirStore struct{ root string }

// OpenDir returns the store in a local folder, which it creates if need be.
func OpenDir(dir string) (Store, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		err = disk.MakeDir(root, dirMode)
	}
	if err != nil {
		return nil, storageError("create", dir, err)
	}
	return dirStore{root}, nil
}

func (s dirStore) path(name string) string { return filepath.Join(s.root, filepath.FromSlash(name)) }

func (s dirStore) LocalPath(name string) (string, bool) { return s.path(name), true }

func (dirStore) Close() error { return nil }

// checkRoot keeps a lake that was moved or unmounted from looking empty, and from being made anew.
func (s dirStore) checkRoot() error {
	_, err := os.Stat(s.root)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the folder %s is gone", s.root)
	}
	return err
}

func (s dirStore) openFile(name string) (*os.File, error) {
	f, err := os.Open(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		if err := s.checkRoot(); err != nil {
			return nil, err
		}
	}
	return f, err
}

func (s dirStore) Open(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	f, err := s.openFile(name)
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (s dirStore) Exists(_ context.Context, name string) (bool, error) {
	_, err := os.Stat(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, s.checkRoot()
	}
	return err == nil, err
}

func (s dirStore) Create(_ context.Context, name string, content []byte) error {
	return s.write(name, bytes.NewReader(content), os.Link)
}

func (s dirStore) Put(_ context.Context, name string, content []byte) error {
	return s.write(name, bytes.NewReader(content), os.Rename)
}

func (s dirStore) makeParent(name string) (string, error) {
	if err := s.checkRoot(); err != nil {
		return "", err
	}
	dir := filepath.Dir(s.path(name))
	return dir, disk.MakeDir(dir, dirMode)
}

// write makes content durable under a staging name, and only then lets publish give it the real one.
func (s dirStore) write(name string, content io.Reader, publish func(staged, final string) error) error {
	dir, err := s.makeParent(name)
	if err != nil {
		return err
	}
	staged := filepath.Join(dir, stagingPrefix+rand.Text())
	f, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = publish(staged, s.path(name))
	}
	_ = os.Remove(staged) // vacuum collects it if this fails
	if err != nil {
		return err
	}
	return disk.SyncDir(dir)
}

func (s dirStore) Upload(_ context.Context, name, localPath string) error {
	dir, err := s.makeParent(name)
	if err != nil {
		return err
	}
	parent, err := os.Stat(dir)
	if err != nil {
		return err
	}
	f, err := os.Open(localPath)
	if err != nil {
		return err
	}
	defer f.Close()
	// A link keeps the local file's mode and age, and vacuum counts age from the upload.
	err = errors.Join(f.Chmod(parent.Mode()&fileMode), os.Chtimes(localPath, time.Time{}, time.Now()), f.Sync())
	if err != nil {
		return err
	}
	if os.Link(localPath, s.path(name)) != nil { // another file system
		return s.write(name, f, os.Link)
	}
	return disk.SyncDir(dir)
}

func (s dirStore) Delete(_ context.Context, names ...string) error {
	changed := map[string]bool{}
	for _, name := range names {
		if err := os.Remove(s.path(name)); err == nil {
			changed[filepath.Dir(s.path(name))] = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for dir := range changed {
		for dir != s.root && os.Remove(dir) == nil { // as in an object store, a folder goes with its last file
			dir = filepath.Dir(dir)
		}
		if err := disk.SyncDir(dir); err != nil {
			return err
		}
	}
	return s.checkRoot()
}

func (s dirStore) List(_ context.Context, dir string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		f, err := s.openFile(dir)
		if err == nil {
			defer f.Close()
		}
		for err == nil {
			var entries []fs.FileInfo
			entries, err = f.Readdir(1024)
			for _, entry := range entries {
				if entry.Mode().IsRegular() && !yield(Object{Name: entry.Name(), Modified: entry.ModTime()}, nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, fs.ErrNotExist) {
			yield(Object{}, err)
		}
	}
}

func (s dirStore) Folders(_ context.Context, prefix string) (folders []string, err error) {
	entries, err := os.ReadDir(s.path(prefix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.checkRoot()
	}
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, entry.Name())
		}
	}
	return folders, err
}
