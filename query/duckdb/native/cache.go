package native

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/scan"
)

// Lifetime is how long a copy, or a leaf of one, outlasts its last use.
const Lifetime = 30 * time.Minute

// MaxCopies bounds the open files that copies take.
const MaxCopies = 256

// Stored is a copy in the engine.
type Stored struct {
	*scan.Copy
	Bytes int64
	// Unlink removes it from the disk, while running scans go on. Close follows when they have ended.
	Unlink, Close func()

	holders int // guarded by Cache.mu
}

// Config describes a Cache.
type Config struct {
	// Make copies some leaves of a relation, and fails if that takes more than MaxBytes.
	Make func(ctx context.Context, relation *query.Relation, leaves []scan.Leaf) (*Stored, error)
	// MaxBytes bounds all copies together, apart from the one being made.
	MaxBytes int64
	Logger   *slog.Logger
}

// Cache decides which copies there are.
type Cache struct {
	config Config

	mu         sync.Mutex
	containers map[uint64]*container
	making     *job // nil when idle
	closed     bool
}

// container is what is known of one container's scans.
type container struct {
	origin query.Origin // as of the last scan
	stored *Stored      // nil if there is no copy
	usedAt time.Time
	expiry *time.Timer
	ledger
	forgotten bool // the Cache no longer has it
}

// New returns an empty Cache.
func New(config Config) *Cache { return &Cache{config: config, containers: map[uint64]*container{}} }

// Lease is one scan of a container.
type Lease struct {
	// Cover is nil if the scan must read the files alone.
	Cover *scan.Cover

	cache     *Cache
	container *container
	stored    *Stored
	scan      usage
}

// Open returns nil for a scan that no copy could help. Any other Lease must be closed.
func (c *Cache) Open(relation *query.Relation, use *query.Use) *Lease {
	read := query.LiveRows(relation.Files)
	rows := read + query.LiveRows(relation.Skipped)
	if relation.Origin == nil || read == 0 || !worthScanning(rows, read) {
		return nil
	}
	leaves, ok := scan.Leaves(relation.Columns, use)
	if !ok || len(leaves) == 0 {
		return nil
	}
	l := &Lease{cache: c, scan: usage{leaves: leaves, rows: rows}}
	c.mu.Lock()
	l.container = c.container(*relation.Origin)
	l.scan.quiet = l.container.origin.Position == relation.Origin.Position
	l.container.origin, l.container.usedAt = *relation.Origin, time.Now()
	if l.stored = l.container.stored; l.stored != nil {
		l.stored.holders++
	}
	c.mu.Unlock()

	if l.scan.held = l.stored.holdsAll(leaves); l.scan.held {
		l.scan.cover = l.stored.Cover(relation)
		if worthScanning(l.stored.Rows, read-l.scan.cover.Missing) {
			l.Cover = l.scan.cover
		}
	}
	return l
}

func (s *Stored) holdsAll(leaves []scan.Leaf) bool {
	for _, leaf := range leaves {
		if s == nil || !s.Holds(leaf) {
			return false
		}
	}
	return true
}

// Close takes the processor time that the statement could have used until its first rows.
func (l *Lease) Close(work time.Duration) {
	c := l.cache
	c.mu.Lock()
	if l.stored == l.container.stored {
		l.container.charge(l.scan, work, time.Now())
		c.makeNext()
	}
	c.mu.Unlock()
	c.release(l.stored)
}

// container needs Cache.mu to be held.
func (c *Cache) container(origin query.Origin) *container {
	id := origin.Container
	if c.containers[id] == nil {
		k := &container{ledger: ledger{wanted: map[string]*wantedLeaf{}}}
		k.expiry = time.AfterFunc(Lifetime, func() { c.expire(id, k) })
		c.containers[id] = k
	}
	return c.containers[id]
}

func (c *Cache) expire(id uint64, k *container) {
	var unwanted *Stored
	c.mu.Lock()
	if left := Lifetime - time.Since(k.usedAt); left > 0 {
		k.expiry.Reset(left)
	} else if c.containers[id] == k {
		delete(c.containers, id)
		unwanted, k.stored, k.forgotten = k.stored, nil, true
	}
	c.mu.Unlock()
	c.discard(unwanted)
}

// discard takes copies that no container has any longer, and nils.
func (c *Cache) discard(copies ...*Stored) {
	for _, s := range copies {
		if s != nil {
			s.Unlink()
			c.release(s)
		}
	}
}

func (c *Cache) release(s *Stored) {
	if s == nil {
		return
	}
	c.mu.Lock()
	s.holders--
	last := s.holders == 0
	c.mu.Unlock()
	if last {
		s.Close()
	}
}

// Forget returns once no copy of what has been scanned so far is on the disk.
func (c *Cache) Forget() { c.forget(func(uint64, *container) bool { return true }) }

// Retain returns once only the containers that keep accepts have a copy on the disk.
func (c *Cache) Retain(keep func(container uint64) bool) {
	// The ledgers of the rest stay, since they say how long to rest after a failure.
	c.forget(func(id uint64, k *container) bool {
		return (k.stored != nil || c.making != nil && c.making.container == k) && !keep(id)
	})
}

// forget calls chosen with Cache.mu held.
func (c *Cache) forget(chosen func(id uint64, k *container) bool) {
	var unwanted []*Stored
	c.mu.Lock()
	for id, k := range c.containers {
		if chosen(id, k) {
			k.expiry.Stop()
			unwanted, k.stored, k.forgotten = append(unwanted, k.stored), nil, true
			delete(c.containers, id)
		}
	}
	making := c.making
	if making != nil && !making.container.forgotten {
		making = nil
	}
	c.mu.Unlock()
	if making != nil {
		making.cancel()
		<-making.done
	}
	c.discard(unwanted...)
}

// Close is Forget for good.
func (c *Cache) Close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.Forget()
}
