package secondary

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/disk"
)

// The limits on indexes that no policy names. Past them the one that was used longest ago is dropped.
const (
	maxInContainer = 32
	maxInNode      = 512
	maxUnused      = 7 * 24 * time.Hour

	retryDelay = 30 * time.Second
)

// Container is what indexes are made from.
type Container struct {
	ID, Epoch uint64
	Name      string
	Key       document.KeySpec
	Feed      *changefeed.Feed
	Position  func() uint64                      // of the last change that readers may see
	Changed   func(after uint64) <-chan struct{} // closed once the position is past after
}

// Policy says which indexes a container is to have.
type Policy struct {
	Container Container
	Named     []Spec // kept whether they are used or not
	Allows    func(Spec) bool
}

// Options configure the indexes.
type Options struct {
	Logger *slog.Logger
	// MemoryBytes (256 KiB) is how much of an index gathers in memory before it goes to a file.
	MemoryBytes int64
}

// Indexes are those of one node. All methods may run concurrently.
type Indexes struct {
	dir     string
	options Options
	turns   *semaphore.Weighted
	buffers *sync.Pool

	changeMu        sync.Mutex // held while indexes start and end
	closed, resumed bool

	mu          sync.RWMutex // written with changeMu held too
	byContainer map[uint64][]*index
}

// New does nothing with dir yet: the indexes in it are opened by Tend, or when they are wanted.
func New(dir string, options Options) *Indexes {
	options.MemoryBytes = cmp.Or(options.MemoryBytes, 256<<10)
	turns := semaphore.NewWeighted(int64(max(runtime.GOMAXPROCS(0)/2, 1)))
	return &Indexes{dir: dir, options: options, turns: turns, buffers: newBuffers(), byContainer: map[uint64][]*index{}}
}

// Close saves the indexes and ends their work.
func (m *Indexes) Close() {
	m.changeMu.Lock()
	defer m.changeMu.Unlock()
	m.closed = true
	all := m.all()
	for _, ix := range all {
		ix.cancel(errClosing)
	}
	for _, ix := range all {
		m.forget(ix)
	}
}

// Views returns a container's usable indexes, none of which is ahead of its position.
func (m *Indexes) Views(containerID uint64) (views []*View) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, ix := range m.byContainer[containerID] {
		if ix.usable() {
			views = append(views, ix.view.Load())
		}
	}
	return views
}

// Want starts an index unless it is there. The channel is closed once it is usable, or has failed.
func (m *Indexes) Want(c Container, spec Spec) (<-chan struct{}, error) {
	m.changeMu.Lock()
	defer m.changeMu.Unlock()
	if m.closed {
		return nil, errClosing
	}
	ix := m.start(c, spec, time.Now())
	err := m.evict(m.byContainer[c.ID], maxInContainer)
	return ix.built, errors.Join(err, m.evict(m.all(), maxInNode))
}

func (m *Indexes) all() []*index { return slices.Concat(slices.Collect(maps.Values(m.byContainer))...) }

func (m *Indexes) containerDir(id uint64) string {
	return filepath.Join(m.dir, strconv.FormatUint(id, 10))
}

func (m *Indexes) indexDir(c Container, spec Spec) string {
	name := sha256.Sum256(fmt.Append(nil, formatVersion, c.Epoch, spec))
	return filepath.Join(m.containerDir(c.ID), fmt.Sprintf("%x", name[:16]))
}

func (m *Indexes) start(c Container, spec Spec, lastUse time.Time) *index {
	for _, ix := range m.byContainer[c.ID] {
		if ix.spec.Equal(spec) {
			return ix
		}
	}
	ix := &index{owner: m, container: c, spec: spec, dir: m.indexDir(c, spec), built: make(chan struct{}), ended: make(chan struct{})}
	ix.ctx, ix.cancel = context.WithCancelCause(context.Background())
	ix.view.Store(&View{index: ix})
	ix.lastUse.Store(lastUse.UnixNano())
	m.mu.Lock()
	defer m.mu.Unlock()
	m.byContainer[c.ID] = append(m.byContainer[c.ID], ix)
	go ix.run()
	return ix
}

// forget waits for a cancelled index to end.
func (m *Indexes) forget(ix *index) {
	<-ix.ended
	m.mu.Lock()
	defer m.mu.Unlock()
	id := ix.container.ID
	if m.byContainer[id] = slices.DeleteFunc(m.byContainer[id], func(other *index) bool { return other == ix }); len(m.byContainer[id]) == 0 {
		delete(m.byContainer, id)
	}
}

func (m *Indexes) drop(ix *index) error {
	ix.cancel(errDropped)
	m.forget(ix)
	err := os.RemoveAll(ix.dir)
	if m.byContainer[ix.container.ID] == nil {
		_ = os.Remove(m.containerDir(ix.container.ID)) // fails if indexes are there that have not been resumed
	}
	return err
}

func (m *Indexes) evict(among []*index, limit int) error {
	among = slices.DeleteFunc(slices.Clone(among), func(ix *index) bool { return ix.named })
	if len(among) <= limit {
		return nil
	}
	return m.drop(slices.MinFunc(among, func(a, b *index) int { return cmp.Compare(a.lastUse.Load(), b.lastUse.Load()) }))
}

// Erase durably removes every file of a container's indexes, and builds them again from the feed as it is now.
func (m *Indexes) Erase(containerID uint64) (err error) {
	m.changeMu.Lock()
	defer m.changeMu.Unlock()
	erased := slices.Clone(m.byContainer[containerID])
	for _, ix := range erased {
		err = errors.Join(err, m.drop(ix))
	}
	if err = errors.Join(err, os.RemoveAll(m.containerDir(containerID))); err == nil {
		err = disk.SyncDir(m.dir)
	}
	for _, ix := range erased {
		m.start(ix.container, ix.spec, time.Unix(0, ix.lastUse.Load())).named = ix.named
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Tend starts the indexes that the policies name, and drops those that are long unused, not allowed, or of a
// container that has no policy here.
func (m *Indexes) Tend(policies func() map[uint64]Policy, now time.Time) (err error) {
	m.changeMu.Lock()
	defer m.changeMu.Unlock()
	if m.closed {
		return nil
	}
	byID := policies()
	if !m.resumed {
		err = m.resume(byID)
		m.resumed = err == nil
	}
	for _, ix := range m.all() {
		policy, exists := byID[ix.container.ID]
		ix.named = slices.ContainsFunc(policy.Named, ix.spec.Equal)
		unused := !ix.named && now.Sub(time.Unix(0, ix.lastUse.Load())) > maxUnused
		failed := isClosed(ix.ended) && now.Sub(ix.failedAt) > retryDelay
		if !exists || policy.Container.Epoch != ix.container.Epoch || !policy.Allows(ix.spec) || unused || failed {
			err = errors.Join(err, m.drop(ix))
		}
	}
	for _, policy := range byID {
		for _, spec := range policy.Named {
			m.start(policy.Container, spec, now).named = true
		}
	}
	return err
}

// resume starts the indexes that an earlier process left, and removes what is of no use.
func (m *Indexes) resume(policies map[uint64]Policy) error {
	dirs, err := fs.Glob(os.DirFS(m.dir), "*/*")
	for _, name := range dirs {
		dir := filepath.Join(m.dir, name)
		id, _ := strconv.ParseUint(filepath.Dir(name), 10, 64) // 0 is no container's
		if slices.ContainsFunc(m.byContainer[id], func(ix *index) bool { return ix.dir == dir }) {
			continue
		}
		policy, exists := policies[id]
		if spec, lastUse, damage := readSpec(dir); damage == nil && exists && dir == m.indexDir(policy.Container, spec) {
			m.start(policy.Container, spec, lastUse)
		} else {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}

func readSpec(dir string) (_ Spec, lastUse time.Time, _ error) {
	path := filepath.Join(dir, specFile)
	info, err := os.Stat(path)
	if err != nil {
		return nil, lastUse, err
	}
	var d description
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &d)
	}
	return d.Columns, info.ModTime(), err
}
