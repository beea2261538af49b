package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/freshetdb/freshet/internal/disk"
)

const (
	// bbolt holds every page that a transaction changes in memory, and a random key changes one page.
	keysPerTransaction = 8192
	rebuildBatchBytes  = 16 << 20
	fillPercent        = 0.7
	// With a sixth of the file waiting, about every second key of a page changes at once, and more would gain little.
	fileBytesPerWaitingByte = 6
)

// Freeze sets everything published aside for the next Commit.
func (ix *Index) Freeze() {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if ix.frozen.Len() == 0 {
		ix.frozen = ix.active
	} else {
		// The last Commit did not finish.
		merged := ix.frozen.Copy()
		for key, value := range ix.active.Scan {
			merged.Set(key, value)
		}
		ix.frozen = merged
	}
	ix.active = new(layer)
}

// Commit makes the frozen changes durable, all or none, and drops the spaces that keep rejects.
// After an error a crash may or may not keep them.
//
// A large set is first added to the journal, in one transaction. Small transactions then fold it into the tree in key
// order. A random key costs the tree a whole page, so up to maxWaitingBytes of changes wait for others of their page:
// each Commit folds in only the excess, from where the last one stopped.
func (ix *Index) Commit(keep func(space uint64) bool, maxWaitingBytes int) error {
	fresh := entriesOf(ix.frozen)
	merged := ix.waiting.entries.overlaid(fresh)
	all := merged.within(keep)
	start, end := 0, len(all)
	if first, rest := all.split(keysPerTransaction, math.MaxInt); len(rest) > 0 {
		var allowed int
		ix.journalBytes += len(fresh)
		err := ix.update(func(tx *bolt.Tx) error {
			allowed = min(maxWaitingBytes, int(tx.Size()/fileBytesPerWaitingByte))
			return appendJournal(tx, fresh)
		})
		if err != nil {
			return fmt.Errorf("write the index's journal: %w", err)
		}
		if allowed > len(first) {
			start, end = ix.due(all, max(len(all)-allowed, len(first)))
		}
	}
	due, dropped := all[start:end], len(all) < len(merged)
	for part, rest := due.split(keysPerTransaction, math.MaxInt); len(rest) > 0; part, rest = due.split(keysPerTransaction, math.MaxInt) {
		if err := ix.update(func(tx *bolt.Tx) error { return fold(tx, part) }); err != nil {
			return fmt.Errorf("write the index: %w", err)
		}
		due = rest
	}
	due = slices.Clone(due)
	return ix.finish(due, slices.Delete(all, start, end), keep, dropped)
}

// due returns the part of the changes that is folded in next, of about so many bytes.
func (ix *Index) due(all entries, size int) (start, end int) {
	if start = all.offsetOf(ix.foldFrom); start+size > len(all) {
		spared, _ := all.split(math.MaxInt, len(all)-size)
		start = len(spared)
	}
	due, rest := all[start:].split(math.MaxInt, size)
	if ix.foldFrom = ""; len(rest) > 0 {
		next, _, _ := rest.first()
		ix.foldFrom = string(next)
	}
	return start, start + len(due)
}

// finish folds in the last changes that are due. The journal keeps what has been folded in, which does no harm,
// until that is half of it or belongs to a space that is dropped.
func (ix *Index) finish(due, waiting entries, keep func(space uint64) bool, dropped bool) error {
	journalBytes := ix.journalBytes
	err := ix.update(func(tx *bolt.Tx) error {
		if err := fold(tx, due); err != nil {
			return err
		}
		droppedBuckets, err := dropSpaces(tx, keep)
		if err != nil || !dropped && !droppedBuckets && journalBytes < 2*len(waiting) {
			return err
		}
		journalBytes = len(waiting)
		return replaceJournal(tx, waiting)
	})
	if err != nil {
		return fmt.Errorf("write the index: %w", err)
	}
	searchable := newRun(waiting)
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.frozen, ix.waiting, ix.journalBytes = new(layer), searchable, journalBytes
	return nil
}

func fold(tx *bolt.Tx, changes entries) (err error) {
	var space []byte
	var bucket *bolt.Bucket
	for len(changes) > 0 && err == nil {
		var key, value []byte
		if key, value, changes = changes.first(); !bytes.Equal(key[:spaceBytes], space) {
			space = key[:spaceBytes]
			if bucket, err = tx.CreateBucketIfNotExists(space); err != nil {
				return err
			}
			bucket.FillPercent = fillPercent
		}
		err = store(bucket, space, key[spaceBytes:], value)
	}
	return err
}

func dropSpaces(tx *bolt.Tx, keep func(space uint64) bool) (dropped bool, err error) {
	var doomed []string
	cursor := tx.Cursor()
	for name, _ := cursor.First(); name != nil; name, _ = cursor.Next() {
		if len(name) == spaceBytes && !keep(binary.BigEndian.Uint64(name)) {
			doomed = append(doomed, string(name))
		}
	}
	for _, name := range doomed {
		if err := tx.DeleteBucket([]byte(name)); err != nil {
			return false, err
		}
	}
	return len(doomed) > 0, nil
}

// WriteTo copies the index file as of the last Commit.
func (ix *Index) WriteTo(w io.Writer) (n int64, err error) {
	err = ix.db.View(func(tx *bolt.Tx) error {
		n, err = tx.WriteTo(w)
		return err
	})
	return n, err
}

func (ix *Index) rebuildPath() string { return ix.path + ".new" }

// Rebuild replaces the file by a new one that holds no trace of deleted keys and values. No Commit may be due.
func (ix *Index) Rebuild() error {
	if err := ix.Commit(func(uint64) bool { return true }, 0); err != nil {
		return err
	}
	fresh, err := openFile(ix.rebuildPath())
	if err != nil {
		return err
	}
	fresh.NoSync = true
	err = bolt.Compact(fresh, ix.db, rebuildBatchBytes)
	fresh.NoSync = false
	if err = errors.Join(err, fresh.Sync()); err == nil {
		err = os.Rename(ix.rebuildPath(), ix.path)
	}
	if err != nil {
		return errors.Join(err, fresh.Close(), os.Remove(ix.rebuildPath()))
	}
	ix.mu.Lock()
	old := ix.db
	ix.db = fresh
	ix.mu.Unlock()
	return errors.Join(disk.SyncDir(filepath.Dir(ix.path)), old.Close())
}

// Check verifies the checksums and the structure of the file.
func (ix *Index) Check() error {
	return ix.db.View(func(tx *bolt.Tx) error {
		if err := guarded(ix.path, func() error {
			if err := verifyPages(ix.path, tx); err != nil {
				return err
			}
			return verify(tx)
		}); err != nil {
			return err
		}
		var first error
		for err := range tx.Check() {
			if first == nil {
				first = fmt.Errorf("%s is damaged: %w", ix.path, err)
			}
		}
		return first
	})
}
