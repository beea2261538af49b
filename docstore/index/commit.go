package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/disk"
)

const (
	// bbolt holds every page that a transaction changes in memory, and a random key changes one page.
	keysPerTransaction = 8192
	journalValueBytes  = 64 << 10
	rebuildBatchBytes  = 16 << 20
	fillPercent        = 0.7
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
// A large set is first written as a journal, in one transaction. It is then folded into the tree in key order by
// many small transactions, which bounds memory and touches no more pages than one large transaction would.
func (ix *Index) Commit(keep func(space uint64) bool) error {
	frozen := ix.frozen
	if frozen.Len() > keysPerTransaction {
		if err := ix.update(func(tx *bolt.Tx) error { return writeJournal(tx, frozen) }); err != nil {
			return fmt.Errorf("write the index's journal: %w", err)
		}
	}
	it := frozen.Iter()
	for more, first := it.First(), true; more || first; first = false {
		err := ix.update(func(tx *bolt.Tx) error {
			w := writer{tx: tx}
			for n := 0; more && n < keysPerTransaction; n++ {
				if err := w.put(it.Key(), it.Value()); err != nil {
					return err
				}
				more = it.Next()
			}
			if more {
				return nil
			}
			return dropBuckets(tx, keep)
		})
		if err != nil {
			return fmt.Errorf("write the index: %w", err)
		}
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	ix.frozen = new(layer)
	return nil
}

type writer struct {
	tx     *bolt.Tx
	space  string
	bucket *bolt.Bucket
}

func (w *writer) put(key, value string) (err error) {
	if space := key[:spaceBytes]; space != w.space {
		if w.bucket, err = w.tx.CreateBucketIfNotExists(view(space)); err != nil {
			return err
		}
		w.space, w.bucket.FillPercent = space, fillPercent
	}
	return store(w.bucket, view(w.space), view(key[spaceBytes:]), view(value))
}

// dropBuckets removes the journal and the spaces that are not kept.
func dropBuckets(tx *bolt.Tx, keep func(space uint64) bool) error {
	var doomed []string
	cursor := tx.Cursor()
	for name, _ := cursor.First(); name != nil; name, _ = cursor.Next() {
		if string(name) == journalBucket || len(name) == spaceBytes && !keep(binary.BigEndian.Uint64(name)) {
			doomed = append(doomed, string(name))
		}
	}
	for _, name := range doomed {
		if err := tx.DeleteBucket([]byte(name)); err != nil {
			return err
		}
	}
	return nil
}

// writeJournal appends to any journal that is there, which is safe because the changes include that journal's.
func writeJournal(tx *bolt.Tx, changes *layer) error {
	journal, err := tx.CreateBucketIfNotExists([]byte(journalBucket))
	if err != nil {
		return err
	}
	var number uint64
	if last, _ := journal.Cursor().Last(); last != nil {
		number = binary.BigEndian.Uint64(last)
	}
	it := changes.Iter()
	for more := it.First(); more; {
		chunk := make([]byte, 0, journalValueBytes+journalValueBytes/16)
		for ; more && len(chunk) < journalValueBytes; more = it.Next() {
			chunk = wire.AppendText(wire.AppendText(chunk, it.Key()), it.Value())
		}
		number++
		if err := store(journal, []byte(journalBucket), binary.BigEndian.AppendUint64(nil, number), chunk); err != nil {
			return err
		}
	}
	return nil
}

func readJournal(tx *bolt.Tx, changes *layer) error {
	journal := tx.Bucket([]byte(journalBucket))
	if journal == nil {
		return nil
	}
	return journal.ForEach(func(number, stored []byte) error {
		chunk, _ := unseal(journal, []byte(journalBucket), number, stored)
		r := wire.NewReader(chunk)
		for r.More() {
			changes.Set(r.Text(), r.Text())
		}
		return r.Err()
	})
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

// Rebuild replaces the file by a new one that holds no trace of deleted keys and values.
func (ix *Index) Rebuild() error {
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
