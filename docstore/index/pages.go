package index

import (
	"encoding/binary"
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"
)

// bbolt's page: an id (8 bytes), flags (2), a count (2) and an overflow (4), then elements. Those of a branch end
// with the id of a child.
const (
	pageHeaderBytes = 16
	elementBytes    = 16
	branchPage      = 1
	leafPage        = 2
	maxDepth        = 64
)

// verifyPages makes sure that the pages form trees. A cursor would follow a cycle until memory runs out.
func verifyPages(path string, tx *bolt.Tx) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	w := pageWalk{file, int64(tx.DB().Info().PageSize)}
	if err := w.visit(uint64(tx.Cursor().Bucket().Root()), 0, 0); err != nil {
		return err
	}
	return tx.ForEach(func(_ []byte, bucket *bolt.Bucket) error {
		if bucket == nil || bucket.Root() == 0 { // a small bucket has no page of its own
			return nil
		}
		return w.visit(uint64(bucket.Root()), 0, 0)
	})
}

type pageWalk struct {
	file     *os.File
	pageSize int64
}

// visit verifies the page that the pointer at an offset leads to, and those below it.
func (w pageWalk) visit(id uint64, pointer int64, depth int) error {
	at, header := int64(id)*w.pageSize, make([]byte, pageHeaderBytes)
	if _, err := w.file.ReadAt(header, at); err != nil || depth > maxDepth {
		return w.damagedAt(pointer)
	}
	flags, count := binary.NativeEndian.Uint16(header[8:]), int(binary.NativeEndian.Uint16(header[10:]))
	if binary.NativeEndian.Uint64(header) != id || flags != leafPage && (flags != branchPage || count == 0) {
		return w.damagedAt(at)
	}
	if flags == leafPage {
		return nil
	}
	elements := make([]byte, count*elementBytes)
	if _, err := w.file.ReadAt(elements, at+pageHeaderBytes); err != nil {
		return w.damagedAt(at)
	}
	for child := elementBytes - 8; child < len(elements); child += elementBytes {
		if err := w.visit(binary.NativeEndian.Uint64(elements[child:]), at+pageHeaderBytes+int64(child), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (w pageWalk) damagedAt(offset int64) error {
	return fmt.Errorf("%s is damaged at offset %d: its pages do not form a tree; %s", w.file.Name(), offset, remedy)
}
