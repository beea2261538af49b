package changefeed_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func compact(t testing.TB, f *changefeed.Feed) {
	t.Helper()
	for more := true; more; {
		var err error
		more, err = f.Compact()
		expect.NoError(t, err)
	}
}

func folder(t testing.TB, dir string) (content []byte, files int) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	expect.NoError(t, err)
	for _, entry := range entries {
		file, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		expect.NoError(t, err)
		content = append(content, file...)
	}
	return content, len(entries)
}

func TestHorizonKeepsLiveVersionsAndWholeTransactions(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir, changefeed.Manifest{})
	for _, c := range []changefeed.Change{
		1: {Op: changefeed.OpCreate, TxnEnd: true},
		2: {Op: changefeed.OpCreate, TxnEnd: true},
		3: {Op: changefeed.OpDirective, TxnEnd: true},
		4: {Op: changefeed.OpReplace, Prev: 1},
		5: {Op: changefeed.OpDelete, Prev: 2, TxnEnd: true},
		6: {Op: changefeed.OpReplace, Prev: 4},
		7: {Op: changefeed.OpCreate, TxnEnd: true},
	}[1:] {
		f.Append(&c)
	}
	expect.NoError(t, f.Flush())
	expect.NoError(t, f.Advance(6))
	for _, f := range []*changefeed.Feed{f, open(t, dir, checkpoint(t, f))} {
		if got := seqs(t, f); f.Horizon() != 5 || !slices.Equal(got, []uint64{3, 4, 6, 7}) {
			t.Errorf("horizon %d, changes %v", f.Horizon(), got)
		}
		if _, err := f.Get(1); !errors.Is(err, fault.Gone) {
			t.Errorf("Get of a dead version: %v", err)
		}
	}
	if rewritten, err := f.Compact(); rewritten || err != nil {
		t.Errorf("a few bytes of garbage were rewritten: %v", err)
	}
}

func TestPinHoldsTheHorizon(t *testing.T) {
	f := open(t, t.TempDir(), changefeed.Manifest{})
	fill(t, f, 100, 3)
	release, err := f.Pin(40)
	expect.NoError(t, err)
	expect.NoError(t, f.Advance(100))
	if f.Horizon() != 40 {
		t.Fatalf("horizon %d", f.Horizon())
	}
	release()
	release()
	expect.NoError(t, f.Advance(100))
	if _, err := f.Pin(99); !errors.Is(err, fault.Gone) {
		t.Errorf("Pin below the horizon: %v", err)
	}
}

func TestOvertakenScanSaysSo(t *testing.T) {
	f := open(t, t.TempDir(), changefeed.Manifest{})
	fill(t, f, 500, 3)
	var last error
	for c, err := range f.Scan(0, 500) {
		if last = err; err == nil && c.Seq == 1 {
			expect.NoError(t, f.Advance(400))
		}
	}
	if !errors.Is(last, fault.Gone) {
		t.Errorf("the scan ended with %v", last)
	}
}

func TestSparseSegmentsFindEverySeq(t *testing.T) {
	f, err := changefeed.Open(t.TempDir(), changefeed.Options{SegmentBytes: 1 << 20})
	expect.NoError(t, err)
	defer f.Close()
	const count = 3000
	for seq := uint64(1); seq <= count; seq++ {
		c := version(seq, count)
		if seq%3 != 1 {
			c.Prev = seq - 1
		}
		f.Append(&c)
	}
	expect.NoError(t, f.Flush())
	expect.NoError(t, f.Advance(count))
	compact(t, f)
	if usage := f.Usage(); usage.Garbage != 0 {
		t.Fatalf("%+v", usage)
	}
	for seq := uint64(1); seq <= count; seq++ {
		got, err := f.Get(seq)
		if live := seq%3 == 0; live && !reflect.DeepEqual(got.Doc, version(seq, count).Doc) || !live && !errors.Is(err, fault.Gone) {
			t.Fatalf("Get(%d) = %+v, %v", seq, got, err)
		}
		for c, err := range f.Scan(seq-1, count) {
			if err != nil || c.Seq != (seq+2)/3*3 {
				t.Fatalf("a scan from %d starts with %+v, %v", seq, c, err)
			}
			break
		}
	}
}

func TestDiskStaysBoundedUnderUpdates(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir, changefeed.Manifest{})
	for round := range 100 {
		fill(t, f, 70, 50)
		expect.NoError(t, f.Advance(f.Last()-20))
		compact(t, f)
		checkpoint(t, f)
		if content, files := folder(t, dir); len(content) > 20<<10 || files > 16 {
			t.Fatalf("round %d: %d bytes in %d files", round, len(content), files)
		}
	}
}

func TestEraseReachesDeadRecords(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir, changefeed.Manifest{})
	fill(t, f, 200, 8)
	expect.NoError(t, f.Advance(100))
	expect.NoError(t, f.Erase(func(c *changefeed.Change) bool { return string(c.ID) == "doc3" }))
	f = open(t, dir, checkpoint(t, f))
	if content, _ := folder(t, dir); bytes.Contains(content, []byte("doc3")) || !bytes.Contains(content, []byte("doc4")) {
		t.Error("the wrong bytes are on disk")
	}
	got, err := f.Get(196)
	expect.NoError(t, err)
	if want := (changefeed.Change{Op: changefeed.OpErased, Seq: 196, Prev: 188, Time: 1960, TxnEnd: true}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	fill(t, f, 10, 8)
	expect.NoError(t, f.Verify())
}
