package analytical

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// The defaults of Config.
const (
	DefaultSyncInterval = 5 * time.Second
	DefaultMaxTail      = 10_000_000
	DefaultQueryGrace   = 10 * time.Minute
)

// Manual is the SyncInterval that turns all background work off: only Flush and Upkeep write the lake.
const Manual time.Duration = -1

const syncWorkers = 4

// Config says where the tables come from and where they go.
type Config struct {
	Lake   *lake.Lake
	Source Source
	// CacheDir gets a folder for local files, which Open empties.
	CacheDir string
	// SyncInterval is how long a change may wait for its commit to begin.
	SyncInterval time.Duration
	// MaxTail is the number of changes that the lake may lag by before SQL is refused.
	MaxTail uint64
	// RowGroupBytes bounds the memory of each Parquet file that is being written.
	RowGroupBytes int
	// QueryGrace is how long files outlive time travel, for the queries of other nodes and engines.
	QueryGrace time.Duration
	Logger     *slog.Logger
	// Now is the clock, time.Now by default.
	Now func() time.Time
}

// Tables keeps the Delta tables of all containers.
type Tables struct {
	config  Config
	scratch *scratch
	step    stepSize

	syncs    lock // syncs at work
	rewrites lock // syncs that rewrite a large table, and so leave their place among the others
	upkeeps  lock
	stop     context.CancelFunc
	running  sync.WaitGroup

	// mu also guards the mutable fields of tables and points. No I/O happens under it.
	mu      sync.Mutex
	tables  map[uint64]*table
	folders map[string]*folder
	points  map[*Point]struct{}
	sweep   job
	sweptIn uint64 // the term in which the lake was last searched for stray tables
}

// Open starts the sync and the upkeep. It does not wait for the lake.
func Open(config Config) (*Tables, error) {
	config.SyncInterval = cmp.Or(config.SyncInterval, DefaultSyncInterval)
	config.MaxTail = cmp.Or(config.MaxTail, DefaultMaxTail)
	config.QueryGrace = cmp.Or(config.QueryGrace, DefaultQueryGrace)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.CacheDir == "" {
		return nil, fault.New(fault.Invalid, "the analytical tables need a cache folder")
	}
	dir, err := filepath.Abs(filepath.Join(config.CacheDir, "tail"))
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	ts := &Tables{
		config: config, scratch: &scratch{dir: dir, log: config.Logger, rowGroupBytes: config.RowGroupBytes},
		step:  stepSize{changes: 1 << 18, bytes: 128 << 20},
		syncs: make(lock, syncWorkers), rewrites: make(lock, 1), upkeeps: make(lock, 1), stop: stop,
		tables: map[uint64]*table{}, folders: map[string]*folder{}, points: map[*Point]struct{}{},
	}
	if config.SyncInterval > 0 {
		ts.running.Go(func() { ts.schedule(ctx) })
	}
	return ts, nil
}

// Close stops the background work and removes the local files. Close every Point first. It commits nothing: the next
// start goes on from the lake's position.
func (ts *Tables) Close() error {
	ts.stop()
	ts.running.Wait()
	for _, t := range ts.allTables() {
		t.unload()
	}
	return os.RemoveAll(ts.scratch.dir)
}

// table returns the table of a container, which it adds if need be.
func (ts *Tables) table(c Container) *table {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t := ts.tables[c.ID]; t != nil {
		return t
	}
	return ts.addTable(c.ID, c.String(), c.tableDir())
}

// addTable needs Tables.mu to be held.
func (ts *Tables) addTable(id uint64, name, dir string) *table {
	if ts.folders[dir] == nil {
		ts.folders[dir] = newFolder(dir, ts.config.Lake.Table(dir), ts.scratch)
	}
	t := &table{
		all: ts, id: id, name: name, folder: ts.folders[dir],
		advancing: make(lock, 1), adopting: make(lock, 1),
	}
	t.folder.users++
	ts.tables[id] = t
	return t
}

// remove forgets the table of a container that is gone for good.
func (ts *Tables) remove(t *table) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.tables[t.id] != t {
		return
	}
	delete(ts.tables, t.id)
	if t.folder.users--; t.folder.users == 0 {
		delete(ts.folders, t.folder.dir)
	}
}

func (ts *Tables) allTables() []*table {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.Collect(maps.Values(ts.tables))
}

// currentView returns a view that holds every acknowledged write.
func (ts *Tables) currentView(ctx context.Context) (View, error) {
	if err := ts.config.Source.Barrier(ctx); err != nil {
		return nil, err
	}
	return ts.config.Source.View(), nil
}

var errNoContainer = fault.New(fault.NotFound, "the container no longer exists")

// term returns the term in which this node leads, or 0.
func (ts *Tables) term() uint64 {
	if term, leads := ts.config.Source.Leader(); leads {
		return term
	}
	return 0
}

func findContainer(view View, id uint64) (Container, error) {
	c, ok := view.Container(id)
	if !ok {
		return c, errNoContainer
	}
	return c, nil
}
