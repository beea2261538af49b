package logstore

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
)

// sample returns the folder of a closed store, and the content of its one segment.
func sample(t testing.TB) (string, []byte) {
	dir := t.TempDir()
	store, err := Open(OS{}, dir, Options{SegmentBytes: 64})
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(store.StoreLogs([]*raft.Log{{Index: 1, Term: 1, Data: []byte("one")}, {Index: 2, Term: 3, Type: raft.LogNoop}}), store.Close())
	content, readErr := os.ReadFile(filepath.Join(dir, segmentName(1)))
	if err = errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return dir, content
}

func FuzzSegment(f *testing.F) {
	_, content := sample(f)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		var s segment
		_ = s.scan(content, func(entry raft.Log) {
			stored := content[s.end():]
			encoded := appendRecord(nil, s.salt, &entry, le.Uint16(stored[14:]))
			if !bytes.HasPrefix(stored, encoded[:recordHeaderSize+len(entry.Data)]) {
				t.Errorf("entry %d was read from other bytes than it encodes to", entry.Index)
			}
		})
	})
}

func TestNewerFormatsAreRefused(t *testing.T) {
	for name, upgrade := range map[string]func(b []byte){
		segmentName(1): func(b []byte) {
			b[8]++
			le.PutUint32(b[28:], crc32.Checksum(b[:28], castagnoli))
		},
		stateName: func(b []byte) {
			b[12]++
			le.PutUint32(b[8:], crc32.Checksum(b[12:slotHeaderSize+le.Uint32(b[16:])], castagnoli))
		},
	} {
		dir, _ := sample(t)
		path := filepath.Join(dir, name)
		content, _ := os.ReadFile(path)
		upgrade(content)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(OS{}, dir, Options{}); !strings.Contains(fmt.Sprint(err), "format version 2") {
			t.Errorf("%s: %v", name, err)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	c := cache{limit: 3 * (1000 + cachedEntryOverhead)}
	for index := range uint64(10) {
		c.add(&raft.Log{Index: index + 1, Data: make([]byte, 1000)})
	}
	for index := range uint64(12) {
		if entry, ok := c.get(index); ok != (index >= 8 && index <= 10) || ok && entry.Index != index {
			t.Errorf("entry %d: cached %v as %d", index, ok, entry.Index)
		}
	}
}
