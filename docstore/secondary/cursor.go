package secondary

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"
	"sort"
	"sync"
)

// cursor is a place in a run. It is for one goroutine.
type cursor struct {
	run    *run
	later  []*run // which may supersede its entries
	block  int
	data   []byte            // of that block, or nil
	buffer *[blockBytes]byte // for the blocks of a file
	index  int               // in the block; -1 and the block's count are beyond its ends
	entry  Entry
	err    error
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
	c.data = c.buffer[:info.size]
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

// rank is seek for one who needs only the number.
func (c *cursor) rank(key []byte) int64 {
	switch {
	case len(key) == 0:
		return 0
	case key[0] == afterAll:
		return c.run.count
	}
	return c.seek(key)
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

func cursorsOf(runs []*run, buffers *sync.Pool) (all cursors) {
	for i, r := range runs {
		if r.count == 0 {
			continue
		}
		c := &cursor{run: r, later: runs[i+1:]}
		if all = append(all, c); r.file != nil {
			c.buffer = buffers.Get().(*[blockBytes]byte)
		}
	}
	return all
}

func newBuffers() *sync.Pool { return &sync.Pool{New: func() any { return new([blockBytes]byte) }} }

func (all cursors) release(buffers *sync.Pool) {
	for _, c := range all {
		if c.buffer != nil {
			buffers.Put(c.buffer)
		}
	}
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
