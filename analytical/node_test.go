package analytical_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/lake/laketest"
)

// world is a store and a lake folder, with a clock that tests can move ahead.
type world struct {
	*analyticaltest.Source
	t       testing.TB
	lakeDir string
	remote  lake.Store // in place of the folder, if set
	skipped atomic.Int64
}

func newWorld(t testing.TB) *world {
	return &world{Source: analyticaltest.NewSource(t), t: t, lakeDir: t.TempDir()}
}

func (w *world) now() time.Time       { return time.Now().Add(time.Duration(w.skipped.Load())) }
func (w *world) skip(d time.Duration) { w.skipped.Add(int64(d)) }

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) openLake(cacheDir string) (*lake.Lake, *laketest.Faulty) {
	store := w.remote
	if store == nil {
		var err error
		store, err = lake.OpenDir(w.lakeDir)
		w.check(err)
	}
	faulty := laketest.NewFaulty(store)
	l, err := lake.Open(w.t.Context(), w.lakeDir, lake.Options{Store: faulty, CacheDir: cacheDir, Now: w.now})
	w.check(err)
	return l, faulty
}

// node is one process's tables over a world.
type node struct {
	*analytical.Tables
	*world
	store    *laketest.Faulty
	cacheDir string
}

// start opens tables that work only on demand, unless a tweak says otherwise.
func (w *world) start(tweaks ...func(*analytical.Config)) *node {
	n := &node{world: w, cacheDir: w.t.TempDir()}
	config := analytical.Config{Source: w.Source, CacheDir: n.cacheDir, SyncInterval: analytical.Manual, Now: w.now}
	config.Lake, n.store = w.openLake(n.cacheDir)
	for _, tweak := range tweaks {
		tweak(&config)
	}
	var err error
	n.Tables, err = analytical.Open(config)
	w.check(err)
	w.t.Cleanup(func() { w.check(n.Close()) })
	return n
}

func (w *world) asFollower(c *analytical.Config) { c.Source = w.Follower() }

func inBackground(c *analytical.Config) { c.SyncInterval = 16 * time.Millisecond }

func (n *node) flush()  { n.t.Helper(); n.check(n.Flush(n.t.Context())) }
func (n *node) upkeep() { n.t.Helper(); n.check(n.Upkeep(n.t.Context())) }

func (n *node) begin() *analytical.Point {
	p, err := n.Begin(n.t.Context())
	n.check(err)
	n.t.Cleanup(p.Close)
	return p
}

func (n *node) status(c *analyticaltest.Container) analytical.TableStatus {
	statuses := n.Status()
	return statuses[slices.IndexFunc(statuses, func(s analytical.TableStatus) bool { return s.ContainerID == c.ID })]
}

func (n *node) localFiles() []string {
	files, err := filepath.Glob(filepath.Join(n.cacheDir, "tail", "*"))
	n.check(err)
	return files
}

// documents are a table's rows, by id.
type documents map[string]string

func (d documents) String() string { return strings.Join(slices.Sorted(maps.Values(d)), "\n") }

// add reads the rows of a file that are not deleted. A document that appears twice is an error.
func (d documents) add(path string, deleted *roaring.Bitmap) (*schema.Layout, error) {
	reader, done, err := openParquet(path)
	if err != nil {
		return nil, err
	}
	defer done()
	var number uint32
	for row, err := range reader.Rows() {
		if err != nil {
			return nil, err
		}
		if deleted == nil || !deleted.Contains(number) {
			if earlier, twice := d[string(row.ID)]; twice {
				return nil, fmt.Errorf("two rows for one document: %s and %s", earlier, row.Doc)
			}
			d[string(row.ID)] = string(row.Doc)
		}
		number++
	}
	return reader.Layout(), nil
}

func openParquet(path string) (reader *shred.Reader, done func(), err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil {
		reader, err = shred.NewReader(file, info.Size())
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return reader, func() { _ = file.Close() }, nil
}

// read returns what a query of all columns sees. A file that does not read right is an error.
func (w *world) read(p *analytical.Point, id uint64, at analytical.At) (documents, *schema.Layout, error) {
	snapshot, err := p.Snapshot(w.t.Context(), id, at, nil)
	if err != nil {
		return nil, nil, err
	}
	docs := documents{}
	for _, f := range snapshot.Files {
		path, err := f.Path(w.t.Context())
		if err != nil {
			return nil, nil, err
		}
		layout, err := docs.add(path, f.Deleted)
		if err != nil {
			return nil, nil, err
		}
		if stale := snapshot.Layout.Stale(layout); len(stale) > 0 || layout.Fingerprint() != f.Layout.Fingerprint() {
			return nil, nil, fmt.Errorf("%s has another layout than is claimed, or is stale for %v", path, stale)
		}
	}
	return docs, snapshot.Layout, nil
}

func (n *node) query(c *analyticaltest.Container, at analytical.At) (documents, error) {
	p, err := n.Begin(n.t.Context())
	if err != nil {
		return nil, err
	}
	defer p.Close()
	docs, _, err := n.read(p, c.ID, at)
	return docs, err
}

// outsider reads db.c as another engine does: from the lake alone.
type outsider struct {
	*world
	table *lake.Table
	store lake.Store
}

func (w *world) outsider() outsider {
	l, store := w.openLake(w.t.TempDir())
	return outsider{w, l.Table(lake.TableDir("db", "c")), store}
}

// newest returns the table's newest version and its rows, and checks that all files read right under its schema.
func (o outsider) newest() (*lake.Snapshot, documents) {
	o.t.Helper()
	s, err := o.table.Refresh(o.t.Context())
	o.check(err)
	return s, o.rowsOf(s)
}

func (o outsider) rowsOf(s *lake.Snapshot) documents {
	o.t.Helper()
	ctx, docs := o.t.Context(), documents{}
	for _, f := range s.Files {
		state := schema.NewState()
		o.check(state.UnmarshalJSON([]byte(s.Properties["freshet.schema"])))
		deleted, err := o.table.Deleted(ctx, f)
		o.check(err)
		path, release, err := o.table.Local(ctx, f)
		o.check(err)
		layout, err := docs.add(path, deleted)
		release()
		o.check(err)
		if stale := state.Layout().Stale(layout); len(stale) > 0 {
			o.t.Fatalf("version %d mixes schemas: %s is stale for %v", s.Version, f.Path, stale)
		}
	}
	return docs
}

func (w *world) same(what string, got documents, want ...string) {
	w.t.Helper()
	if expected := strings.Join(slices.Sorted(slices.Values(want)), "\n"); got.String() != expected {
		w.t.Fatalf("%s has\n%s\nwant\n%s", what, got, expected)
	}
}

func (n *node) wantQuery(c *analyticaltest.Container, want ...string) {
	n.t.Helper()
	docs, err := n.query(c, analytical.At{})
	n.check(err)
	n.same("the query", docs, want...)
}

func (w *world) wantLake(want ...string) *lake.Snapshot {
	w.t.Helper()
	s, docs := w.outsider().newest()
	w.same("the lake", docs, want...)
	return s
}

func (w *world) wantError(err, kind error, phrases ...string) {
	w.t.Helper()
	if !errors.Is(err, kind) {
		w.t.Fatalf("got error %v, want %v", err, kind)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			w.t.Fatalf("the error %q lacks %q", err, phrase)
		}
	}
}

func (w *world) eventually(what string, holds func() bool) {
	w.t.Helper()
	expect.Eventually(w.t, what, holds)
}

// doc returns a document with one property, given as JSON.
func doc(id, v any) string { return fmt.Sprintf(`{"id":"%v","v":%v}`, id, v) }

func docs(from, to int, v any) []string {
	var all []string
	for i := from; i < to; i++ {
		all = append(all, doc(i, v))
	}
	return all
}

func version(v int64) analytical.At { return analytical.At{Version: &v} }
