// Package cache keeps local copies of immutable remote files, within a size.
//
// A copy is pinned while it is in use, and is never removed then: pinned copies alone may exceed the size.
// The others go in the order of their last use. A Cache may be used concurrently.
package cache

import (
	"container/list"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// Cache is a folder of copies.
type Cache struct {
	dir   string
	limit int64

	mu      sync.Mutex
	entries map[string]*entry
	idle    list.List // of unpinned *entry, least recently used first
	bytes   int64
	serial  int
}

type entry struct {
	key, path string
	size      int64
	pins      int
	idle      *list.Element
	filled    chan struct{}
}

// Open empties dir and returns a cache in it.
func Open(dir string, limit int64) (*Cache, error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	return &Cache{dir: dir, limit: limit, entries: map[string]*entry{}}, nil
}

// Bytes is the size of all copies.
func (c *Cache) Bytes() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

// Pin returns the path of the copy of key, which stays until release is called. If there is no copy, fill
// writes it; concurrent callers wait for one fill, and take over if it fails.
func (c *Cache) Pin(ctx context.Context, key string, size int64, fill func(path string) error) (path string, release func(), err error) {
	for {
		e, isNew := c.pin(key, size)
		release := sync.OnceFunc(func() { c.unpin(e) })
		if isNew {
			err := fill(e.path)
			if err != nil {
				c.mu.Lock()
				c.unlist(e)
				c.mu.Unlock()
			}
			close(e.filled)
			if err != nil {
				release()
				return "", nil, err
			}
			return e.path, release, nil
		}
		select {
		case <-ctx.Done():
			release()
			return "", nil, ctx.Err()
		case <-e.filled:
		}
		c.mu.Lock()
		usable := c.entries[key] == e
		c.mu.Unlock()
		if usable {
			return e.path, release, nil
		}
		release()
	}
}

func (c *Cache) pin(key string, size int64) (e *entry, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e = c.entries[key]
	if isNew = e == nil; isNew {
		c.serial++
		e = &entry{key: key, size: size, filled: make(chan struct{})}
		e.path = filepath.Join(c.dir, strconv.Itoa(c.serial)+"-"+filepath.Base(key))
		c.entries[key] = e
		c.bytes += size
		c.shrink()
	} else if e.pins == 0 {
		c.idle.Remove(e.idle)
	}
	e.pins++
	return e, isNew
}

func (c *Cache) unpin(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.pins--; e.pins > 0 {
		return
	}
	e.idle = c.idle.PushBack(e)
	if c.entries[e.key] != e {
		_ = c.evict(e) // the next Open removes what cannot be removed now
	}
	c.shrink()
}

// Forget removes the copies whose keys match: at once, or when they are released.
func (c *Cache) Forget(match func(key string) bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	for key, e := range c.entries {
		if !match(key) {
			continue
		}
		c.unlist(e)
		if e.pins == 0 {
			err = errors.Join(err, c.evict(e))
		}
	}
	return err
}

func (c *Cache) shrink() {
	for c.bytes > c.limit && c.idle.Len() > 0 {
		_ = c.evict(c.idle.Front().Value.(*entry)) // as in unpin
	}
}

func (c *Cache) unlist(e *entry) {
	if c.entries[e.key] == e {
		delete(c.entries, e.key)
	}
}

func (c *Cache) evict(e *entry) error {
	c.unlist(e)
	c.idle.Remove(e.idle)
	c.bytes -= e.size
	if err := os.Remove(e.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
