package index

import (
	"unsafe"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// ReleasePages takes the file's pages out of the process's resident memory. They stay in the kernel's cache.
func (ix *Index) ReleasePages() { whileMapped(ix.file(), releasePages) }

// MappedBytes is the size of the file, or 0 once it is closed.
func (ix *Index) MappedBytes() (size int64) {
	whileMapped(ix.file(), func(tx *bolt.Tx) { size = tx.Size() })
	return size
}

func (ix *Index) file() *bolt.DB {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	return ix.db
}

// readAhead takes back bbolt's advice to read one page at a time, with which every write to a cold index waits for
// the disk. The kernel itself stops reading ahead once that has proved useless.
func readAhead(db *bolt.DB) {
	whileMapped(db, func(tx *bolt.Tx) { advise(tx, unix.MADV_NORMAL) })
}

// whileMapped does nothing once the file is closed. The map cannot move or go while a transaction is open.
func whileMapped(db *bolt.DB, use func(*bolt.Tx)) {
	_ = db.View(func(tx *bolt.Tx) error {
		use(tx)
		return nil
	})
}

func releasePages(tx *bolt.Tx) { advise(tx, unix.MADV_DONTNEED) }

func advise(tx *bolt.Tx, advice int) {
	start := tx.DB().Info().Data
	mapped := unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), max(tx.Size(), mmapBytes)) //nolint:gosec // bbolt gives its map only as a number
	_ = unix.Madvise(mapped, advice)                                                     // advice, which the kernel may refuse
}
