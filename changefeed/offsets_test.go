package changefeed

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The offsets file has no checksums, so the records must vouch for it.
func TestADamagedOffsetNeverHidesAChange(t *testing.T) {
	for name, seqs := range map[string][]uint64{"dense": {1, 2, 3, 4, 5, 6}, "sparse": {1, 4, 5, 9, 12, 14}} {
		dir := t.TempDir()
		s := newSegment(dir, SegmentInfo{First: 1, Bytes: fileHeader}, new(shared))
		var records []byte
		for _, seq := range seqs {
			change := Change{Seq: seq, Op: OpCreate}
			change.Doc = make([]byte, 128-change.Size()) // one flipped bit then leads to another record
			records = appendRecord(records, &change)
		}
		if err := s.files.create(); err != nil || s.write(records) != nil {
			t.Fatal("cannot write the segment")
		}
		defer s.files.close()
		read := func(from uint64) (got []uint64, err error) {
			at, err := s.seek(from)
			if err == nil && at.seq != 0 {
				err = s.each(at, func(c *Change) bool {
					got = append(got, c.Seq)
					return true
				})
			}
			return got, err
		}
		whole, err := os.ReadFile(filepath.Join(dir, s.offsetsName()))
		if err != nil {
			t.Fatal(err)
		}
		for from := uint64(1); from <= s.Last; from++ {
			want, _ := read(from)
			for bit := 8 * fileHeader; bit < 8*len(whole); bit++ {
				_, _ = s.files.offsets.WriteAt([]byte{whole[bit/8] ^ 1<<(bit%8)}, int64(bit/8))
				if got, err := read(from); err == nil && fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("%s, bit %d: from %d come %v, want %v", name, bit, from, got, want)
				}
				_, _ = s.files.offsets.WriteAt(whole[bit/8:][:1], int64(bit/8))
			}
		}
	}
}
