package laketest

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/freshetdb/freshet/lake"
)

type memory struct {
	mu      sync.Mutex
	objects map[string]object
}

type object struct {
	content  []byte
	modified time.Time
}

// NewMemory returns an empty store in memory. To a lake it is remote, so it needs Options.CacheDir.
// It keeps its objects when it is closed.
func NewMemory() lake.Store { return &memory{objects: map[string]object{}} }

func (m *memory) Open(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	o, ok := m.objects[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	r := bytes.NewReader(o.content)
	_, err := r.Seek(offset, io.SeekStart)
	return io.NopCloser(r), err
}

func (m *memory) Exists(_ context.Context, name string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, ok := m.objects[name]
	return ok, nil
}

func (m *memory) Create(_ context.Context, name string, content []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, ok := m.objects[name]; ok {
		return fs.ErrExist
	}
	m.objects[name] = object{bytes.Clone(content), time.Now()}
	return nil
}

func (m *memory) Put(_ context.Context, name string, content []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects[name] = object{bytes.Clone(content), time.Now()}
	return nil
}

func (m *memory) Upload(ctx context.Context, name, localPath string) error {
	content, err := os.ReadFile(localPath)
	if err != nil {
		return err
	}
	return m.Put(ctx, name, content)
}

func (m *memory) Delete(_ context.Context, names ...string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range names {
		delete(m.objects, name)
	}
	return nil
}

func (m *memory) List(_ context.Context, dir string) iter.Seq2[lake.Object, error] {
	return func(yield func(lake.Object, error) bool) {
		var found []lake.Object
		m.mu.Lock()
		for name, o := range m.objects {
			if path.Dir(name) == dir {
				found = append(found, lake.Object{Name: path.Base(name), Modified: o.modified})
			}
		}
		m.mu.Unlock()
		for _, o := range found {
			if !yield(o, nil) {
				return
			}
		}
	}
}

func (m *memory) Folders(_ context.Context, prefix string) (folders []string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name := range m.objects {
		rest, below := strings.CutPrefix(name, prefix)
		if folder, _, deeper := strings.Cut(rest, "/"); below && deeper && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders, nil
}

func (*memory) LocalPath(string) (string, bool) { return "", false }

func (*memory) Close() error { return nil }
