package laketest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/lake"
)

// TestStore checks that an empty store keeps the contract of lake.Store.
func TestStore(t *testing.T, store lake.Store) {
	t.Run("missing objects", func(t *testing.T) { contract{t, store}.missing() })
	t.Run("create and put", func(t *testing.T) { contract{t, store}.createAndPut() })
	t.Run("racing creates", func(t *testing.T) { contract{t, store}.race() })
	t.Run("upload", func(t *testing.T) { contract{t, store}.upload() })
	t.Run("listing", func(t *testing.T) { contract{t, store}.listing() })
	t.Run("folders", func(t *testing.T) { contract{t, store}.folders() })
	t.Run("odd names", func(t *testing.T) { contract{t, store}.oddNames() })
}

type contract struct {
	*testing.T
	store lake.Store
}

func (c contract) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c contract) expect(name string, offset int64, want []byte) {
	c.Helper()
	r, err := c.store.Open(c.Context(), name, offset)
	c.check(err)
	got, err := io.ReadAll(r)
	c.check(errors.Join(err, r.Close()))
	if !bytes.Equal(got, want) {
		c.Errorf("%s holds %.40q (%d bytes), want %.40q (%d)", name, got, len(got), want, len(want))
	}
	if exists, err := c.store.Exists(c.Context(), name); !exists {
		c.Errorf("%s does not exist: %v", name, err)
	}
}

func (c contract) expectListing(dir string, want ...string) {
	c.Helper()
	var got []string
	for object, err := range c.store.List(c.Context(), dir) {
		c.check(err)
		if time.Since(object.Modified).Abs() > time.Hour {
			c.Errorf("%s was written just now, not at %v", object.Name, object.Modified)
		}
		got = append(got, object.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		c.Errorf("%s lists %d objects, want %d: %.200s", dir, len(got), len(want), fmt.Sprint(got))
	}
}

func (c contract) missing() {
	c.check(c.store.Put(c.Context(), "missing/deleted", nil))
	c.check(c.store.Delete(c.Context(), "missing/never", "missing/deleted", "missing/deleted"))
	for _, name := range []string{"missing/never", "missing/deleted"} {
		if _, err := c.store.Open(c.Context(), name, 0); !errors.Is(err, fs.ErrNotExist) {
			c.Errorf("open %s: %v", name, err)
		}
		if exists, err := c.store.Exists(c.Context(), name); exists || err != nil {
			c.Errorf("%s exists: %v, %v", name, exists, err)
		}
	}
	c.expectListing("missing")
}

func (c contract) createAndPut() {
	const name = "writes/object"
	c.check(c.store.Create(c.Context(), name, []byte("first")))
	if err := c.store.Create(c.Context(), name, []byte("second")); !errors.Is(err, fs.ErrExist) {
		c.Errorf("second create: %v", err)
	}
	c.expect(name, 0, []byte("first"))
	c.check(c.store.Put(c.Context(), name, []byte("third")))
	c.expect(name, 2, []byte("ird"))
	c.check(c.store.Delete(c.Context(), name))
	c.check(c.store.Create(c.Context(), name, []byte("fourth")))
	c.expectListing("writes", "object")
}

func (c contract) race() {
	content := func(writer int) []byte { return bytes.Repeat([]byte{byte(writer)}, 10_000) }
	for round := range 4 {
		name := fmt.Sprintf("race/%d", round)
		results := make([]error, 4)
		var group sync.WaitGroup
		for writer := range results {
			group.Go(func() { results[writer] = c.store.Create(c.Context(), name, content(writer)) })
		}
		group.Wait()
		winner := slices.Index(results, nil)
		if winner < 0 || slices.Contains(results[winner+1:], nil) {
			c.Fatalf("want one winner, got %v", results)
		}
		c.expect(name, 0, content(winner))
	}
}

func (c contract) upload() {
	content := bytes.Repeat([]byte("several parts\n"), 1_500_000)
	local := filepath.Join(c.TempDir(), "local")
	c.check(os.WriteFile(local, content, 0o600))
	c.check(os.Chtimes(local, time.Time{}, time.Now().AddDate(0, 0, -1)))
	c.check(c.store.Upload(c.Context(), "uploads/object", local))
	c.check(os.Remove(local))
	c.expect("uploads/object", 0, content)
	c.expectListing("uploads", "object")
}

func (c contract) listing() {
	c.check(c.store.Put(c.Context(), "list/below/object", nil))
	c.check(c.store.Put(c.Context(), "listing/object", nil))
	var names []string
	for i := range 1030 { // more than a page
		names = append(names, fmt.Sprintf("%04d", i))
		c.check(c.store.Put(c.Context(), "list/"+names[i], []byte("x")))
	}
	c.expectListing("list", names...)
}

func (c contract) oddNames() {
	for _, name := range []string{"two words", "Größe 注文", "a+b%2F?#\\", ".."} {
		dir := lake.TableDir(name, name)
		c.check(c.store.Create(c.Context(), dir+"/object", []byte(name)))
		c.expect(dir+"/object", 0, []byte(name))
		c.expectListing(dir, "object")
	}
}

func (c contract) folders() {
	for _, name := range []string{"folders/a/1", "folders/a/2", "folders/b/c/3", "folders/4"} {
		c.check(c.store.Put(c.Context(), name, []byte("x")))
	}
	for prefix, want := range map[string][]string{"folders/": {"a", "b"}, "folders/a/": nil, "no folder/": nil} {
		got, err := c.store.Folders(c.Context(), prefix)
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			c.Errorf("below %s are %q (%v), want %q", prefix, got, err, want)
		}
	}
	if got, err := c.store.Folders(c.Context(), ""); !slices.Contains(got, "folders") {
		c.Errorf("at the top are %q (%v)", got, err)
	}
}
