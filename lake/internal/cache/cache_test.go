package cache_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/freshetdb/freshet/lake/internal/cache"
)

func open(t *testing.T, limit int64) (*cache.Cache, string) {
	dir := t.TempDir()
	c, err := cache.Open(dir, limit)
	if err != nil {
		t.Fatal(err)
	}
	return c, dir
}

func create(path string) error { return os.WriteFile(path, []byte("x"), 0o600) }

func TestEvictionSparesPinnedAndRecentCopies(t *testing.T) {
	c, dir := open(t, 2)
	pin := func(key string) func() {
		_, release, err := c.Pin(t.Context(), key, 1, create)
		if err != nil {
			t.Fatal(err)
		}
		return release
	}
	expect := func(want string) {
		t.Helper()
		entries, err := os.ReadDir(dir)
		var keys []string
		for _, entry := range entries {
			keys = append(keys, entry.Name()[len(entry.Name())-1:])
		}
		if slices.Sort(keys); strings.Join(keys, "") != want || err != nil {
			t.Fatalf("holds %v, want %s: %v", keys, want, err)
		}
	}
	for _, key := range []string{"a", "b", "a", "c"} {
		pin(key)()
	}
	expect("ac")
	d, e, f := pin("d"), pin("e"), pin("f")
	expect("def")
	d()
	d()
	e()
	expect("ef")
	if err := c.Forget(func(string) bool { return true }); err != nil {
		t.Fatal(err)
	}
	expect("f")
	f()
	expect("")
}

func TestCallersShareAFillAndOutliveItsFailure(t *testing.T) {
	c, _ := open(t, 10)
	var fills, failures atomic.Int32
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			path, release, err := c.Pin(t.Context(), "key", 1, func(path string) error {
				if err := create(path); err != nil || fills.Add(1) > 1 {
					return err
				}
				return errors.New("interrupted")
			})
			if err != nil {
				failures.Add(1)
				return
			}
			defer release()
			if _, err := os.Stat(path); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if fills.Load() != 2 || failures.Load() != 1 {
		t.Errorf("%d fills and %d failures, want 2 and 1", fills.Load(), failures.Load())
	}
}
