package index

import (
	"unsafe"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// ReleasePages takes the file's pages out of the process's resident memory. They stay in the kernel's cache.
func (ix *Index) ReleasePages() {
	ix.mu.RLock()
	db := ix.db
	ix.mu.RUnlock()
	advise(db, unix.MADV_DONTNEED)
}

// MappedBytes is the size of the file, or 0 once it is closed.
func (ix *Index) MappedBytes() int64 {
	ix.mu.RLock()
	r, err := ix.reader()
	ix.mu.RUnlock()
	if err != nil {
		return 0
	}
	defer r.Close()
	return r.tx.Size()
}

// readAhead takes back bbolt's advice to read one page at a time, with which every write to a cold index waits for
// the disk. The kernel itself stops reading ahead once that has proved useless.
func readAhead(db *bolt.DB) { advise(db, unix.MADV_NORMAL) }

func advise(db *bolt.DB, advice int) {
	// The map cannot move or go while a transaction is open.
	tx, err := db.Begin(false)
	if err != nil {
		return // closed, and so not mapped
	}
	defer func() { _ = tx.Rollback() }()
	adviseWithin(tx, advice)
}

func releasePages(tx *bolt.Tx) { adviseWithin(tx, unix.MADV_DONTNEED) }

func adviseWithin(tx *bolt.Tx, advice int) {
	start := tx.DB().Info().Data
	mapped := unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), max(tx.Size(), mmapBytes)) //nolint:gosec // bbolt gives its map only as a number
	_ = unix.Madvise(mapped, advice)                                                     // advice, which the kernel may refuse
}
