package external

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// folder is a local source, by its path without links.
type folder string

func openFolder(dir string) (folder, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fault.New(fault.Invalid, "there is no folder %s", dir)
	}
	return folder(dir), nil
}

func (f folder) location() string { return string(f) }

func (folder) close() error { return nil }

// resolve follows links. Its error is the same whether or not something lies where one leads.
func (f folder) resolve(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(filepath.Join(string(f), name))
	if err != nil || !within(resolved, string(f)) {
		return "", fault.New(fault.Invalid, "%q is gone, or is a link that leads to nothing within the data source", name)
	}
	if strings.ContainsRune(resolved, '\\') { // DuckDB would take it for a separator
		return "", fault.New(fault.Invalid, "the path of %q has a backslash; rename it", name)
	}
	return resolved, nil
}

func (f folder) walk(ctx context.Context, p pattern, visit func(lake.Entry) error) error {
	return f.walkFrom(ctx, "", nil, p, visit)
}

func (f folder) walkFrom(ctx context.Context, dir string, parents []string, p pattern, visit func(lake.Entry) error) error {
	resolved, err := f.resolve(dir)
	if err != nil {
		return err
	}
	if slices.Contains(parents, resolved) {
		return fault.New(fault.Invalid, "%q is a link to a folder that holds it", dir)
	}
	entries, err := os.ReadDir(resolved)
	if err != nil {
		return withoutPath(dir, err)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case entry.Name() == deltaLog:
			err = visit(lake.Entry{Name: name + "/"})
		case p.relate(name) != unrelated:
			var info unix.Stat_t
			if info, err = f.stat(name, resolved, entry); err == nil && info.Mode&unix.S_IFMT == unix.S_IFDIR {
				err = f.walkFrom(ctx, name, append(parents, resolved), p, visit)
			} else if err == nil && info.Mode&unix.S_IFMT == unix.S_IFREG {
				// Copying and unpacking can keep the time of modification, but not that of the change.
				err = visit(lake.Entry{Name: name, Size: info.Size, Version: fmt.Sprint(info.Size, info.Ino, info.Ctim)})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stat gives no mode for a file that has gone since the listing, such as another writer's temporary one.
func (f folder) stat(name, dir string, entry fs.DirEntry) (info unix.Stat_t, err error) {
	resolved := filepath.Join(dir, entry.Name())
	if entry.Type()&fs.ModeSymlink != 0 {
		if resolved, err = f.resolve(name); err != nil {
			return info, err
		}
	}
	if err := unix.Lstat(resolved, &info); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return info, fault.New(fault.Invalid, "%q: %v", name, err)
	}
	return info, nil
}

// withoutPath keeps the place of the source from users.
func withoutPath(name string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fault.New(fault.Invalid, "%q: %v", name, failed.Err)
	}
	return err
}

func (f folder) open(_ context.Context, entry lake.Entry) (string, func(), error) {
	resolved, err := f.resolve(entry.Name)
	return resolved, func() {}, err
}

func (f folder) read(localPath string) (opened *os.File, err error) {
	err = f.inRoot(func(root *os.Root) (err error) {
		opened, err = root.OpenFile("."+strings.TrimPrefix(localPath, string(f)), os.O_RDONLY|unix.O_NONBLOCK, 0)
		return err
	})
	return opened, err
}

func (f folder) create(_ context.Context, name, localPath string) (func(context.Context) error, error) {
	var made []string
	undo := func(context.Context) error {
		return f.inRoot(func(root *os.Root) (err error) {
			for _, name := range slices.Backward(made) {
				err = errors.Join(err, root.Remove(name))
			}
			return err
		})
	}
	err := f.inRoot(func(root *os.Root) error {
		dirs := []string{"."}
		for part := range strings.SplitSeq(path.Dir(name), "/") {
			dir := path.Join(dirs[len(dirs)-1], part)
			if err := root.Mkdir(dir, 0o777); err == nil { //nolint:gosec // others read these, as far as the umask lets them
				made = append(made, dir)
			} else if !errors.Is(err, fs.ErrExist) {
				return err
			}
			dirs = append(dirs, dir)
		}
		if err := place(root, name, localPath); err != nil {
			return err
		}
		made = append(made, name)
		for _, dir := range dirs {
			opened, err := root.Open(dir)
			if err != nil {
				return err
			}
			if err := errors.Join(opened.Sync(), opened.Close()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		_ = undo(context.Background()) // a folder that a rival has filled meanwhile stays
		return nil, withoutPath(name, err)
	}
	return undo, nil
}

func (f folder) inRoot(work func(*os.Root) error) error {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	return work(root)
}

// place copies under a hidden name first, so that no reader sees a part. Unlike a rename, a link replaces nothing.
func place(root *os.Root, name, localPath string) error {
	from, err := os.Open(localPath)
	if err != nil {
		return err
	}
	defer from.Close()
	hidden := path.Join(path.Dir(name), ".freshet-"+rand.Text())
	to, err := root.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer root.Remove(hidden) //nolint:errcheck // readers pass over hidden files
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Sync(), to.Close()); err != nil {
		return err
	}
	return root.Link(hidden, name)
}
