package secondary

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

const blockBytes = 8 << 10

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// run holds the entries of the versions with after < seq <= through that were live at through.
type run struct {
	after, through uint64
	superseded     *roaring64.Bitmap // the versions up to after that those changes ended
	blocks         []blockInfo
	count, size    int64 // of the entries, and of the blocks in bytes

	// One of these holds the blocks. A file that a merge has replaced is closed when it is collected.
	memory []byte
	file   *os.File
}

type blockInfo struct {
	fence        []byte // after every earlier entry, and not after its first
	offset, rank int64  // the bytes and the entries before it
	size, count  int32
	checksum     uint32
}

// weight is about the bytes of the run, or of those that merging it would free.
func (r *run) weight() int64 { return r.size + 32*int64(r.superseded.GetCardinality()) + 1 }

func (r *run) addBlock(fence []byte, size, count int32, checksum uint32) {
	r.blocks = append(r.blocks, blockInfo{bytes.Clone(fence), r.size, r.count, size, count, checksum})
	r.size, r.count = r.size+int64(size), r.count+int64(count)
}

// fill writes sorted entries as the run's blocks. A block is its entries, and then where each of them ends.
func (r *run) fill(w io.Writer, entries iter.Seq[Entry]) error {
	var data, ends, fence, last []byte
	flush := func() error {
		data = append(data, ends...)
		r.addBlock(fence, int32(len(data)), int32(len(ends)/2), crc32.Checksum(data, castagnoli))
		_, err := w.Write(data)
		data, ends = data[:0], ends[:0]
		return err
	}
	for e := range entries {
		if len(data)+len(ends)+len(e)+2 > blockBytes {
			if err := flush(); err != nil {
				return err
			}
			fence = separator(last, e)
		}
		data = append(data, e...)
		last = data[len(data)-len(e):]
		ends = le.AppendUint16(ends, uint16(len(data)))
	}
	if len(ends) == 0 {
		return nil
	}
	return flush()
}

// separator returns the shortest start of next that is after last.
func separator(last, next []byte) []byte {
	shared := 0
	for shared < min(len(last), len(next)-1) && last[shared] == next[shared] {
		shared++
	}
	return bytes.Clone(next[:shared+1])
}

func (r *run) fillMemory(entries iter.Seq[Entry]) {
	var buffer bytes.Buffer
	_ = r.fill(&buffer, entries) // a Buffer takes every write
	r.memory = buffer.Bytes()
}

// union returns an empty run that stands for adjoining ones, the entries that belong in it, and their error.
func union(runs []*run) (*run, iter.Seq[Entry], func() error) {
	merged := &run{after: runs[0].after, through: runs[len(runs)-1].through, superseded: roaring64.New()}
	for _, r := range runs {
		merged.superseded.Or(r.superseded)
	}
	merged.superseded.RemoveRange(merged.after+1, merged.through+1)
	all := cursorsOf(runs, newBuffers())
	return merged, func(yield func(Entry) bool) { all.scan(Prefixed(nil), 1, yield) }, all.err
}

// dueToMerge returns from where on the runs should become one, so that each is over twice as heavy as all after it.
func dueToMerge(runs []*run) (from int) {
	from = max(len(runs)-1, 0)
	var after int64
	for i, r := range slices.Backward(runs) {
		if r.weight() <= 2*after {
			from = i
		}
		after += r.weight()
	}
	return from
}

func weigh(runs []*run) (weight int64) {
	for _, r := range runs {
		weight += r.weight()
	}
	return weight
}
