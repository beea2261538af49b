package changefeed_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

const segmentBytes = 4 << 10

func open(t testing.TB, dir string, m changefeed.Manifest) *changefeed.Feed {
	t.Helper()
	f, err := changefeed.Open(dir, changefeed.Options{Manifest: m, SegmentBytes: segmentBytes})
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, f.Close()) })
	return f
}

// version is the change with this seq in a feed that writes the given number of documents in turn.
func version(seq, documents uint64) changefeed.Change {
	id := fmt.Sprint("doc", (seq-1)%documents)
	c := changefeed.Change{
		Seq: seq, Op: changefeed.OpCreate, TxnEnd: true, Time: int64(seq) * 10, Created: (seq-1)%documents + 1,
		PartitionKey: []byte(`["` + id + `"]`), ID: []byte(id), Doc: fmt.Appendf(nil, `{"id":%q,"n":%d}`, id, seq),
	}
	if seq > documents {
		c.Op, c.Prev = changefeed.OpReplace, seq-documents
	}
	return c
}

func fill(t testing.TB, f *changefeed.Feed, count int, documents uint64) {
	t.Helper()
	first := f.Last() + 1
	for i := range uint64(count) {
		c := version(first+i, documents)
		f.Append(&c)
	}
	expect.NoError(t, f.Flush())
}

func seqs(t testing.TB, f *changefeed.Feed) []uint64 {
	t.Helper()
	var all []uint64
	for c, err := range f.Scan(0, math.MaxUint64) {
		expect.NoError(t, err)
		all = append(all, c.Seq)
	}
	return all
}

func checkpoint(t testing.TB, f *changefeed.Feed) changefeed.Manifest {
	t.Helper()
	m := f.Manifest()
	expect.NoError(t, f.Sync())
	expect.NoError(t, f.Sweep(m))
	return m
}

func TestEveryFieldComesBack(t *testing.T) {
	f := open(t, filepath.Join(t.TempDir(), "made", "later"), changefeed.Manifest{})
	changes := []changefeed.Change{
		version(1, 1),
		{Op: changefeed.OpDelete, Prev: 1, Expired: true, Archived: true, Time: 20, ID: []byte("a")},
		{Op: changefeed.OpDelete, Prev: 1, Purged: true, LakeOnly: true, TxnEnd: true, Time: 20},
		{Op: changefeed.OpDirective, Time: 30, Doc: []byte(strings.Repeat("x", 2<<20))},
		version(5, 5),
	}
	for i := range changes {
		f.Append(&changes[i])
	}
	if _, err := f.Get(1); !errors.Is(err, fault.NotFound) {
		t.Fatalf("before Flush: %v", err)
	}
	expect.NoError(t, f.Flush())
	count := 0
	for scanned, err := range f.Scan(0, 99) {
		expect.NoError(t, err)
		got, err := f.Get(scanned.Seq)
		expect.NoError(t, err)
		if want := changes[count]; !reflect.DeepEqual(got, want) || !reflect.DeepEqual(*scanned, want) {
			t.Errorf("change %d differs", want.Seq)
		}
		count++
	}
	if count != len(changes) {
		t.Errorf("scanned %d changes", count)
	}
}

func TestOpenReturnsToTheManifest(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir, changefeed.Manifest{})
	fill(t, f, 100, 7)
	m := checkpoint(t, f)
	fill(t, f, 300, 7)
	expect.NoError(t, f.Advance(400))
	compact(t, f)
	expect.NoError(t, f.Close())

	f = open(t, dir, m)
	if got := len(seqs(t, f)); got != 100 {
		t.Fatalf("%d changes after recovery", got)
	}
	entries, err := os.ReadDir(dir)
	expect.NoError(t, err)
	if len(entries) != len(m.Files()) {
		t.Errorf("%d files for a manifest of %d", len(entries), len(m.Files()))
	}
	fill(t, f, 50, 7)
	expect.NoError(t, f.Verify())
}

func TestDamageNamesFileAndOffset(t *testing.T) {
	for _, ext := range []string{".seg", ".off"} {
		dir := t.TempDir()
		f := open(t, dir, changefeed.Manifest{})
		fill(t, f, 3, 3)
		path := filepath.Join(dir, "0000000000000001-0"+ext)
		clean, err := os.ReadFile(path)
		expect.NoError(t, err)
		for i := 8; i < len(clean); i++ {
			damaged := append([]byte(nil), clean...)
			damaged[i] ^= 0x10
			expect.NoError(t, os.WriteFile(path, damaged, 0o600))
			found, ok := errors.AsType[*changefeed.CorruptionError](f.Verify())
			if !ok || found.Path != path || found.Offset > int64(i) || found.Offset < int64(i)-100 {
				t.Fatalf("byte %d of %s: %v", i, ext, found)
			}
			failures := 0
			for seq := uint64(1); seq <= 3; seq++ {
				if got, err := f.Get(seq); err != nil {
					failures++
				} else if !reflect.DeepEqual(got, version(seq, 3)) {
					t.Fatalf("byte %d of %s: a wrong change %d", i, ext, seq)
				}
			}
			if failures != 1 {
				t.Fatalf("byte %d of %s: %d reads failed", i, ext, failures)
			}
		}
	}
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir, changefeed.Manifest{})
	fill(t, f, 1, 3)
	m := checkpoint(t, f)
	fill(t, f, 1, 3)
	path := filepath.Join(dir, m.Files()[0].Name)
	content, err := os.ReadFile(path)
	expect.NoError(t, err)
	content[7]++
	expect.NoError(t, os.WriteFile(path, content, 0o600))
	if _, err := changefeed.Open(dir, changefeed.Options{Manifest: m}); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("Open: %v", err)
	}
	if after, _ := os.ReadFile(path); len(after) != len(content) {
		t.Error("the file was cut")
	}
}

func TestFlushCanBeRepeated(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "feed")
	f := open(t, dir, changefeed.Manifest{})
	expect.NoError(t, os.WriteFile(dir, nil, 0o600))
	c := version(1, 1)
	f.Append(&c)
	if f.Flush() == nil || f.Last() != 0 {
		t.Fatal("flushed into a file that is no folder")
	}
	expect.NoError(t, os.Remove(dir))
	expect.NoError(t, f.Flush())
	if got := seqs(t, f); len(got) != 1 {
		t.Errorf("got %v", got)
	}
}

func TestSeqAt(t *testing.T) {
	f := open(t, t.TempDir(), changefeed.Manifest{})
	fill(t, f, 200, 5)
	wantSeq := func(time int64, want uint64) {
		t.Helper()
		if got, err := f.SeqAt(time); err != nil || got != want {
			t.Errorf("SeqAt(%d) = %d, %v; want %d", time, got, err, want)
		}
	}
	for seq := range uint64(200) {
		wantSeq(int64(seq)*10+1, seq)
		wantSeq(int64(seq)*10+10, seq)
	}
	wantSeq(math.MaxInt64, 200)
	expect.NoError(t, f.Advance(150))
	compact(t, f)
	wantSeq(1501, 150)
	if got, err := f.SeqAt(900); err != nil || got >= 146 {
		t.Errorf("a time below the horizon gives %d, %v", got, err)
	}
}

func TestReadersBesideWriterAndCompaction(t *testing.T) {
	const documents, rounds = 20, 60
	f := open(t, t.TempDir(), changefeed.Manifest{})
	fill(t, f, documents, documents)
	var readers sync.WaitGroup
	done := make(chan struct{})
	defer readers.Wait()
	defer close(done)
	readers.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			start := f.Horizon()
			after := start
			for c, err := range f.Scan(start, math.MaxUint64) {
				// A scan that the horizon had passed before it began may skip what is gone.
				if errors.Is(err, fault.Gone) || err == nil && after == start && f.Horizon() > start {
					break
				}
				if after++; err != nil || !reflect.DeepEqual(*c, version(after, documents)) {
					t.Errorf("change %d: %v, %v", after, c, err)
					return
				}
				if _, err := f.Get(after); err != nil && !errors.Is(err, fault.Gone) {
					t.Error(err)
				}
			}
		}
	})
	for range rounds {
		var upkeep sync.WaitGroup
		upkeep.Go(func() {
			err := f.Advance(f.Last() - 10)
			_, packErr := f.Pack()
			if _, compactErr := f.Compact(); errors.Join(err, packErr, compactErr) != nil {
				t.Error(err, packErr, compactErr)
			}
		})
		fill(t, f, 50, documents)
		upkeep.Wait()
		checkpoint(t, f)
	}
	expect.NoError(t, f.Verify())
}

func TestTheAppenderReadsWhatItHasNotFlushed(t *testing.T) {
	f := open(t, t.TempDir(), changefeed.Manifest{})
	for seq := uint64(1); seq <= 500; seq++ {
		c := version(seq, 7)
		if f.Append(&c); seq%130 == 0 {
			expect.NoError(t, f.Flush())
		}
		for _, earlier := range []uint64{seq, seq/2 + 1, max(f.Last(), 1)} {
			if got, err := f.GetAppended(earlier); err != nil || !reflect.DeepEqual(got, version(earlier, 7)) {
				t.Fatalf("after %d changes, change %d is %+v (%v)", seq, earlier, got, err)
			}
		}
	}
	if _, err := f.GetAppended(501); f.Last() != 390 || !errors.Is(err, fault.NotFound) {
		t.Fatalf("%d changes are flushed, and the one after the last gave %v", f.Last(), err)
	}
}
