package logstore

import "github.com/hashicorp/raft"

// cachedEntryOverhead is about the size of a raft.Log.
const cachedEntryOverhead = 112

// cache holds the newest entries, consecutively, up to a number of bytes.
type cache struct {
	limit   int
	bytes   int
	entries []raft.Log
}

func cachedSize(entry *raft.Log) int { return cap(entry.Data) + cachedEntryOverhead }

func (c *cache) add(entry *raft.Log) {
	c.entries = append(c.entries, *entry)
	c.bytes += cachedSize(entry)
	for c.bytes > c.limit {
		c.dropOldest()
	}
}

func (c *cache) get(index uint64) (raft.Log, bool) {
	if len(c.entries) == 0 || index-c.entries[0].Index >= uint64(len(c.entries)) {
		return raft.Log{}, false
	}
	return c.entries[index-c.entries[0].Index], true
}

func (c *cache) dropThrough(index uint64) {
	for len(c.entries) > 0 && c.entries[0].Index <= index {
		c.dropOldest()
	}
}

func (c *cache) dropOldest() {
	c.bytes -= cachedSize(&c.entries[0])
	c.entries[0] = raft.Log{}
	c.entries = c.entries[1:]
}
