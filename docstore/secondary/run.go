package secondary

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"slices"
	"sort"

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

// cursor is a place in a run. It is for one goroutine.
type cursor struct {
	run   *run
	later []*run // which may supersede its entries
	block int
	data  []byte // of that block, or nil
	index int    // in the block; -1 and the block's count are beyond its ends
	entry Entry
	err   error
}

func (c *cursor) load(block int) bool {
	if c.data != nil && block == c.block || c.err != nil {
		return c.err == nil
	}
	info := &c.run.blocks[block]
	if c.block = block; c.run.file == nil {
		c.data = c.run.memory[info.offset:][:info.size]
		return true
	}
	c.data = slices.Grow(c.data[:0], blockBytes)[:info.size]
	if _, c.err = c.run.file.ReadAt(c.data, headerBytes+info.offset); c.err == nil && crc32.Checksum(c.data, castagnoli) != info.checksum {
		c.err = fmt.Errorf("%s is damaged at offset %d", c.run.file.Name(), headerBytes+info.offset)
	}
	return c.err == nil
}

func (c *cursor) count() int { return int(c.run.blocks[c.block].count) }

func (c *cursor) at(i int) Entry {
	ends, start := c.data[len(c.data)-2*c.count():], uint16(0)
	if i > 0 {
		start = le.Uint16(ends[2*i-2:])
	}
	return c.data[start:le.Uint16(ends[2*i:])]
}

// seek goes to the first entry that is not before key, and returns how many are. The run must not be empty.
func (c *cursor) seek(key []byte) (rank int64) {
	blocks := c.run.blocks
	block := max(sort.Search(len(blocks), func(i int) bool { return bytes.Compare(blocks[i].fence, key) >= 0 })-1, 0)
	if !c.load(block) {
		return 0
	}
	c.index = sort.Search(c.count(), func(i int) bool { return bytes.Compare(c.at(i), key) >= 0 })
	return blocks[block].rank + int64(c.index)
}

// move goes one entry forward (1) or back (-1), and reports whether there is one.
func (c *cursor) move(step int) bool {
	if c.err != nil {
		return false
	}
	if c.index += step; c.index < 0 || c.index >= c.count() {
		if next := c.block + step; next < 0 || next == len(c.run.blocks) || !c.load(next) {
			return false
		}
		if c.index = 0; step < 0 {
			c.index = c.count() - 1
		}
	}
	c.entry = c.at(c.index)
	return true
}

func (c *cursor) live() bool {
	seq := c.entry.Seq()
	for _, later := range c.later {
		if later.superseded.Contains(seq) {
			return false
		}
	}
	return true
}

// cursors has one cursor for each run that has entries.
type cursors []*cursor

func cursorsOf(runs []*run) (all cursors) {
	for i, r := range runs {
		if r.count > 0 {
			all = append(all, &cursor{run: r, later: runs[i+1:]})
		}
	}
	return all
}

func (all cursors) err() error {
	for _, c := range all {
		if c.err != nil {
			return c.err
		}
	}
	return nil
}

// scan yields the live entries of a range in order, and reports whether it came to the end.
func (all cursors) scan(r Range, step int, yield func(Entry) bool) bool {
	advance := func(c *cursor) bool {
		return c.move(step) && (step > 0 && bytes.Compare(c.entry, r.High) < 0 || step < 0 && bytes.Compare(c.entry, r.Low) >= 0)
	}
	var queue cursors
	for _, c := range all {
		if step > 0 {
			c.seek(r.Low)
			c.index--
		} else {
			c.seek(r.High)
		}
		if advance(c) {
			queue = append(queue, c)
		}
	}
	order := func(a, b *cursor) int { return step * bytes.Compare(a.entry, b.entry) }
	slices.SortFunc(queue, order)
	for len(queue) > 0 {
		if c := queue[0]; c.live() && !yield(c.entry) {
			return false
		} else if !advance(c) {
			queue = queue[1:]
		}
		for i := 1; i < len(queue) && order(queue[i-1], queue[i]) > 0; i++ {
			queue[i-1], queue[i] = queue[i], queue[i-1]
		}
	}
	return true
}

// union returns an empty run that stands for adjoining ones, the entries that belong in it, and their error.
func union(runs []*run) (*run, iter.Seq[Entry], func() error) {
	merged := &run{after: runs[0].after, through: runs[len(runs)-1].through, superseded: roaring64.New()}
	for _, r := range runs {
		merged.superseded.Or(r.superseded)
	}
	merged.superseded.RemoveRange(merged.after+1, merged.through+1)
	all := cursorsOf(runs)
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
