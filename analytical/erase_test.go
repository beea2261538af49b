package analytical_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake/laketest"
)

// traces lists the files that hold a text, as bytes or within a row.
func (w *world) traces(text string, dirs ...string) (found []string) {
	for _, dir := range dirs {
		w.check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := os.ReadFile(path)
			rows := documents{}
			if err == nil && strings.HasSuffix(path, ".parquet") && !strings.Contains(path, "_delta_log") {
				_, err = rows.add(path, nil)
			}
			if bytes.Contains(content, []byte(text)) || strings.Contains(rows.String(), text) {
				found = append(found, path)
			}
			return err
		}))
	}
	return found
}

func TestEraseLeavesNoTrace(t *testing.T) {
	for _, settings := range []string{`{}`, `{"sync":false}`, `{"deletionVectors":false}`} {
		for operation, struck := 1, true; struck; operation += 9 {
			w := newWorld(t)
			c := w.Create("db", "c")
			leader, follower := w.start(), w.start(w.asFollower)
			c.Put(doc("a", 1), doc("zsecret", `"zsecret one"`)) // it widens a column, and bounds two
			c.Put(`{"id":"zsecret","zsecret":1,"s":[{"zsecret":1}]}`)
			leader.flush()
			c.Put(`{"id":"c","s":[{}]}`) // in a file of its own, whose footer has those names
			leader.flush()
			position := c.Put(doc("zsecret", `"zsecret two"`), doc("b", 1))
			leader.flush()
			w.check(c.Feed.Advance(position)) // the feed forgets the first version
			c.Put(doc("zsecret", `"zsecret three"`))
			leader.paths(c)
			follower.paths(c)
			dirs := []string{w.lakeDir, leader.cacheDir, follower.cacheDir}
			if len(w.traces("zsecret", dirs...)) < 5 {
				t.Fatal("the search does not find the document")
			}

			c.SetLake(settings)
			hashes := [][]byte{c.Purge("zsecret")}
			leader.store.Inject(laketest.CrashAfter, operation)
			err := leader.Erase(t.Context(), c.ID, hashes)
			if struck = leader.store.Heal(); !struck {
				w.check(err)
			}
			w.check(leader.Erase(t.Context(), c.ID, hashes))
			w.check(follower.Erase(t.Context(), c.ID, hashes))
			if found := w.traces("zsecret", dirs...); len(found) > 0 {
				t.Fatalf("with %s and a crash at operation %d, the document is still in %v", settings, operation, found)
			}
			w.wantLake(`{"id":"c","s":[{}]}`, doc("a", 1), doc("b", 1))
			c.SetLake(`{}`)
			follower.wantQuery(c, `{"id":"c","s":[{}]}`, doc("a", 1), doc("b", 1))
		}
	}
}

func TestEraseWaitsForEarlierQueries(t *testing.T) {
	w := newWorld(t)
	c := w.Create("db", "c")
	n := w.start()
	c.Put(doc("a", 1), doc("secret", 1))
	n.flush()
	p := n.begin()
	hashes := [][]byte{c.Purge("secret")}
	erased := make(chan error)
	go func() { erased <- n.Erase(t.Context(), c.ID, hashes) }()
	w.eventually("the erasure is committed", func() bool { return n.status(c).Version == 2 })
	w.wantAt(p, c, doc("a", 1), doc("secret", 1))
	p.Close()
	w.check(<-erased)
	_, err := n.query(c, version(1))
	w.wantError(err, fault.Gone, "oldest available is version 2")
}

func TestEraseSparesTheArchivedRowsOfADroppedNamesake(t *testing.T) {
	w := newWorld(t)
	n := w.start()
	dropped := w.Create("db", "c")
	dropped.Put(doc("a", 1))
	dropped.Batch(analyticaltest.Archive("a"))
	n.flush()
	dropped.Drop()
	c := w.Create("db", "c")
	c.Put(doc("secret", 1))
	hashes := [][]byte{c.Purge("secret")}
	w.wantError(n.Erase(t.Context(), c.ID, hashes), fault.Conflict, "archived rows")
	dropped.Forget()
	w.check(n.Erase(t.Context(), c.ID, hashes))
}

func TestEraseReachesAContainerThatWasDroppedMeanwhile(t *testing.T) {
	for _, succeeded := range []bool{false, true} {
		w := newWorld(t)
		n := w.start()
		c := w.Create("db", "c")
		position := c.Put(doc("a", 1), doc("zsecret", `{"zsecret":1}`))
		n.flush()
		w.check(c.Feed.Advance(position))
		hashes := [][]byte{c.Purge("zsecret")}
		c.Drop()
		var successor *analyticaltest.Container
		if succeeded {
			successor = w.Create("db", "c")
			successor.Put(doc("other", 1))
			n.flush()
		}
		w.check(n.Erase(t.Context(), c.ID, hashes))
		if found := w.traces("zsecret", w.lakeDir, n.cacheDir); len(found) > 0 {
			t.Errorf("the document is still in %v", found)
		}
		if succeeded {
			w.wantLake(doc("other", 1))
			successor.Drop()
		}
		c.BringBack()
		n.flush()
		w.wantLake(doc("a", 1))
	}
}
