package index

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReleasePages takes the file's pages out of the process's resident memory. They stay in the kernel's cache.
func (ix *Index) ReleasePages() {
	ix.mu.RLock()
	db := ix.db
	ix.mu.RUnlock()
	// The map cannot move or go while a transaction is open.
	tx, err := db.Begin(false)
	if err != nil {
		return // closed, and so not mapped
	}
	defer func() { _ = tx.Rollback() }()
	start := db.Info().Data
	mapped := unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), tx.Size()) //nolint:gosec // bbolt gives its map only as a number
	_ = unix.Madvise(mapped, unix.MADV_DONTNEED)                         // advice, which the kernel may refuse
}
