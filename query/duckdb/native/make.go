package native

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/scan"
)

var errNothingToCopy = errors.New("the container no longer has those rows or columns")

// job is the making of one copy.
type job struct {
	container *container
	cancel    func()
	done      chan struct{}
}

// makeNext starts on a copy that is due, unless one is being made. It needs Cache.mu to be held.
func (c *Cache) makeNext() {
	if c.making != nil || c.closed {
		return
	}
	for _, k := range c.containers {
		if !k.due {
			continue
		}
		var paths [][]string
		for _, key := range slices.Sorted(maps.Keys(k.wanted)) {
			paths = append(paths, k.wanted[key].path)
		}
		ctx, cancel := context.WithCancel(context.Background())
		c.making = &job{k, cancel, make(chan struct{})}
		go c.run(ctx, c.making, k, k.origin, paths)
		return
	}
}

func (c *Cache) run(ctx context.Context, j *job, k *container, origin query.Origin, paths [][]string) {
	defer close(j.done)
	defer j.cancel()
	start := time.Now()
	made, err := c.copyOf(ctx, origin, paths)
	took := time.Since(start)
	if err == nil {
		made.holders = 1
		c.config.Logger.Debug("copied columns for SQL", "container", origin.Name, "columns", len(paths), "rows", made.Rows, "bytes", made.Bytes, "took", took)
	} else if ctx.Err() == nil {
		c.config.Logger.Info("SQL goes on without a new copy of a container's columns", "container", origin.Name, "reason", err)
	}

	unwanted := []*Stored{made}
	c.mu.Lock()
	k.settle(took, time.Now())
	if err != nil {
		k.allowAt = k.freshAt.Add(restAfterLoss)
		clear(k.wanted) // fewer may fit
	} else if !k.forgotten {
		unwanted[0], k.stored = k.stored, made
		unwanted = append(unwanted, c.evict()...)
	}
	c.mu.Unlock()
	c.discard(unwanted...)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.making = nil
	c.makeNext()
}

func (c *Cache) copyOf(ctx context.Context, origin query.Origin, paths [][]string) (*Stored, error) {
	var names []string
	for _, path := range paths {
		names = append(names, path[0])
	}
	relation, release, err := origin.Reread(ctx, names)
	if err != nil {
		return nil, err
	}
	defer release()
	var leaves []scan.Leaf
	for _, path := range paths {
		if leaf, ok := scan.LeafAt(relation.Columns, path); ok {
			leaves = append(leaves, leaf)
		}
	}
	if len(leaves) == 0 || len(relation.Files) == 0 {
		return nil, errNothingToCopy
	}
	return c.config.Make(ctx, relation, leaves)
}

// evict takes the copies that were used longest ago from their containers, until the rest fit. It needs Cache.mu to be held.
func (c *Cache) evict() (evicted []*Stored) {
	var bytes, count int64
	for _, k := range slices.SortedFunc(maps.Values(c.containers), func(a, b *container) int { return b.usedAt.Compare(a.usedAt) }) {
		switch {
		case k.stored == nil:
		case bytes+k.stored.Bytes <= c.config.MaxBytes && count < MaxCopies:
			bytes, count = bytes+k.stored.Bytes, count+1
		default:
			evicted, k.stored = append(evicted, k.stored), nil
			k.due, k.allowAt = false, time.Now().Add(restAfterLoss)
		}
	}
	return evicted
}

// Await returns once no copy is being made.
func (c *Cache) Await() {
	for {
		c.mu.Lock()
		making := c.making
		c.mu.Unlock()
		if making == nil {
			return
		}
		<-making.done
	}
}
