package index

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func key(space uint64, n int) string { return fmt.Sprintf("%s%05d", AppendSpace(nil, space), n) }

func keepAll(uint64) bool { return true }

// change publishes random changes to space 1, and makes them in want.
func change(t *testing.T, ix *Index, random *rand.Rand, count int, want map[string]string) {
	batch, err := ix.Begin()
	expect.NoError(t, err)
	for range count {
		k, value := key(1, random.IntN(20_000)), fmt.Sprint(random.Int())
		switch random.IntN(5) {
		case 0:
			batch.Delete(k)
			delete(want, k)
		case 1:
			batch.Set(k, value)
			batch.Undo()
		default:
			batch.Set(k, value)
			want[k] = value
		}
		if batch.Keep(); batch.Get(k) != want[k] {
			t.Fatalf("the batch has %q; want %q", batch.Get(k), want[k])
		}
	}
	batch.Publish(func() {})
}

func snapshot(t *testing.T, ix *Index) *Reader {
	r, err := ix.Snapshot(func() {})
	expect.NoError(t, err)
	return r
}

func wantEntries(t *testing.T, r *Reader, want map[string]string) {
	t.Helper()
	defer r.Close()
	space := string(AppendSpace(nil, 1))
	for _, bounds := range [][2]string{{space, ""}, {space + "01", space + "015"}, {space + "01", space + "02"}} {
		var got, wanted []string
		for k, value := range r.Range(bounds[0], bounds[1]) {
			got = append(got, k, value, r.Get(k))
		}
		for _, k := range slices.Sorted(maps.Keys(want)) {
			if strings.HasPrefix(k, bounds[0]) && k >= bounds[1] {
				wanted = append(wanted, k, want[k], want[k])
			}
		}
		if !slices.Equal(got, wanted) {
			t.Fatalf("the range %q has %d keys and differs from the %d wanted", bounds, len(got)/3, len(wanted)/3)
		}
	}
}

func TestAgainstAMap(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "index"), rand.New(rand.NewPCG(1, 1))
	ix, err := Open(path)
	expect.NoError(t, err)
	reopen := func() {
		expect.NoError(t, ix.Close())
		ix, err = Open(path)
		expect.NoError(t, err)
	}
	want := map[string]string{}
	for _, size := range []int{300, 20_000, 50} {
		// A snapshot outlives changes and a commit.
		change(t, ix, random, size, want)
		early, earlyWant := snapshot(t, ix), maps.Clone(want)
		change(t, ix, random, 100, want)
		ix.Freeze()
		committed := maps.Clone(want)
		change(t, ix, random, 100, want)
		wantEntries(t, snapshot(t, ix), want)
		expect.NoError(t, ix.Commit(keepAll, 0))
		wantEntries(t, early, earlyWant)
		expect.NoError(t, ix.Rebuild())
		wantEntries(t, snapshot(t, ix), want)
		reopen()
		want = committed
		wantEntries(t, snapshot(t, ix), want)

		// Crashes after a journal has been written and partly folded in, twice in a row.
		for range 2 {
			change(t, ix, random, 500, want)
			ix.Freeze()
			expect.NoError(t, ix.update(func(tx *bolt.Tx) error {
				changes := entriesOf(ix.frozen)
				first, _ := changes.split(1, len(changes))
				return errors.Join(appendJournal(tx, changes), fold(tx, first))
			}))
			reopen()
			wantEntries(t, snapshot(t, ix), want)
		}
	}
	ix.Freeze()
	expect.NoError(t, ix.Commit(func(space uint64) bool { return space != 1 }, 0))
	reopen()
	wantEntries(t, snapshot(t, ix), nil)
	expect.NoError(t, errors.Join(ix.Check(), ix.Close()))
}

func TestOpenRefuses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index")
	ix, err := Open(path)
	expect.NoError(t, err)
	if _, err := Open(path); !errors.Is(err, fault.Conflict) {
		t.Errorf("a second Open: %v", err)
	}
	expect.NoError(t, ix.db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte(formatBucket)).Put([]byte(versionKey), []byte("2")) }))
	expect.NoError(t, ix.Close())
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a newer format: %v", err)
	}
}
