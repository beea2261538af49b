package lake

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake/internal/cache"
)

// DefaultCacheBytes is the size of the cache for remote files unless Options says otherwise.
const DefaultCacheBytes = 10 << 30

// Options configure Open. The zero value serves a lake in a folder.
type Options struct {
	// OpenURL opens an object store. It is cloud.Open, passed in so that only the program links the cloud SDKs.
	OpenURL func(ctx context.Context, url string) (Store, error)
	// Store, if set, is used in place of the one at the location.
	Store Store
	// CacheDir is where copies of remote files get a folder, which Open empties. A remote store needs it.
	CacheDir   string
	CacheBytes int64
	// Established says that the lake has been at this location before. Then neither Open nor Claim makes it anew.
	Established bool
	// Now is the clock, time.Now by default.
	Now func() time.Time
}

// Lake is a set of tables on one store.
type Lake struct {
	store       Store
	location    string
	cache       *cache.Cache // nil if the store is local
	now         func() time.Time
	established bool
	probed      atomic.Bool            // the store is known to honour put-if-absent
	cluster     atomic.Pointer[string] // whose the lake was last found to be

	claimFailure atomic.Pointer[error]

	mu     sync.Mutex
	tables map[string]*Table
}

// Open opens the lake at a folder or URL. It sends no request, so a node can start while its lake is away;
// Claim and Verify make the first contact.
func Open(ctx context.Context, location string, options Options) (*Lake, error) {
	l := &Lake{store: options.Store, now: options.Now, established: options.Established, tables: map[string]*Table{}}
	if l.now == nil {
		l.now = time.Now
	}
	var err error
	if l.location, err = publicLocation(location); err != nil {
		return nil, err
	}
	switch {
	case l.store != nil:
	case !IsURL(location) && options.Established:
		l.store = dirStore{l.location}
	case !IsURL(location):
		l.store, err = OpenDir(location)
	case options.OpenURL != nil:
		l.store, err = options.OpenURL(ctx, location)
	default:
		err = fault.New(fault.Invalid, "the lake %s is not a folder, and no object store is configured", l.location)
	}
	if err != nil {
		return nil, err
	}
	if _, local := l.store.LocalPath(""); local {
		return l, nil
	}
	if options.CacheDir == "" {
		err = fault.New(fault.Invalid, "the lake %s is remote and needs a cache folder", l.location)
	} else {
		l.cache, err = cache.Open(filepath.Join(options.CacheDir, "lake-files"), cmp.Or(options.CacheBytes, DefaultCacheBytes))
	}
	if err != nil {
		return nil, errors.Join(err, l.store.Close())
	}
	return l, nil
}

// IsURL tells the location of an object store from that of a folder.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// publicLocation is the location as other engines name it: absolute, and without settings or credentials.
func publicLocation(location string) (string, error) {
	if !IsURL(location) {
		return filepath.Abs(location)
	}
	u, err := url.Parse(location)
	if err != nil {
		return "", fault.New(fault.Invalid, "the lake's URL is malformed: %v", errors.Unwrap(err))
	}
	return strings.TrimRight(u.Scheme+"://"+u.Host+u.Path, "/"), nil
}

// Location returns the lake's absolute path, or its URL without settings.
func (l *Lake) Location() string { return l.location }

// CachedBytes is the size of the local copies of remote files.
func (l *Lake) CachedBytes() int64 {
	if l.cache == nil {
		return 0
	}
	return l.cache.Bytes()
}

// Close releases the store.
func (l *Lake) Close() error { return l.store.Close() }

// Table returns the table in a folder named by TableDir, which need not exist yet.
// It is the same *Table for the same folder.
func (l *Lake) Table(dir string) *Table {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tables[dir] == nil {
		l.tables[dir] = newTable(l, dir)
	}
	return l.tables[dir]
}
