package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/tidwall/btree"
	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/freshetdb/freshet/internal/fault"
)

const (
	formatVersion = "1"
	spaceBytes    = 8
	// The map is large from the start, because growing it makes the writer wait for every reader.
	mmapBytes = 32 << 30

	formatBucket  = "format"
	versionKey    = "version"
	journalBucket = "journal"
)

// AppendSpace starts a key in the given space.
func AppendSpace(dst []byte, space uint64) []byte { return binary.BigEndian.AppendUint64(dst, space) }

// layer holds changes; an empty value deletes.
type layer = btree.Map[string, string]

// Index is the map.
type Index struct {
	path string

	mu      sync.RWMutex
	db      *bolt.DB
	active  *layer
	frozen  *layer // immutable; empty unless a Commit is due
	waiting *run   // durable in the journal, and not yet in the tree

	// These are the checkpointer's.
	journalBytes int
	foldFrom     string
}

// Open opens or creates the index file, and locks it against other processes.
// It reads the whole file, and refuses a damaged one.
func Open(path string) (*Index, error) {
	var db *bolt.DB
	err := guarded(path, func() (err error) {
		db, err = openFile(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	ix := &Index{path: path, db: db, active: new(layer), frozen: new(layer), waiting: new(run)}
	if err = guarded(path, ix.load); err == nil {
		err = os.RemoveAll(ix.rebuildPath())
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return ix, nil
}

func openFile(path string) (*bolt.DB, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		Timeout: 100 * time.Millisecond, InitialMmapSize: mmapBytes, FreelistType: bolt.FreelistMapType, NoStatistics: true,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fault.New(fault.Conflict, "%s is in use by another Freshet; stop it first, or choose another data folder", path)
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	// With so large a map the file would otherwise grow 16 MiB at a time from the start.
	db.AllocSize = 1 << 20
	readAhead(db)
	return db, nil
}

func (ix *Index) load() error {
	var isNew bool
	err := ix.db.View(func(tx *bolt.Tx) error {
		if err := verifyPages(ix.path, tx); err != nil {
			return err
		}
		first, _ := tx.Cursor().First()
		// bbolt makes a file of two meta pages, a free list and an empty root.
		if isNew = first == nil && tx.ID() <= 1; isNew {
			return nil
		}
		if err := checkVersion(ix.path, tx); err != nil {
			return err
		}
		if err := verify(tx); err != nil {
			return err
		}
		waiting, size, err := readJournal(tx)
		ix.waiting, ix.journalBytes = newRun(waiting), size
		return err
	})
	if err != nil || !isNew {
		return err
	}
	return ix.db.Update(func(tx *bolt.Tx) error {
		format, err := tx.CreateBucket([]byte(formatBucket))
		if err != nil {
			return err
		}
		return format.Put([]byte(versionKey), []byte(formatVersion))
	})
}

// Close waits for open snapshots, and discards what has not been committed.
func (ix *Index) Close() error { return ix.db.Close() }

// Get returns the published value of a key.
func (ix *Index) Get(key string) (value string, err error) {
	defer catchDamage(&err)
	ix.mu.RLock()
	value, ok := ix.active.Get(key)
	if !ok {
		value, ok = ix.frozen.Get(key)
	}
	if ok {
		ix.mu.RUnlock()
		return value, nil
	}
	r, err := ix.reader()
	ix.mu.RUnlock()
	if err != nil {
		return "", err
	}
	defer r.Close()
	return r.Get(key), nil
}

func (ix *Index) reader(layers ...*layer) (*Reader, error) {
	tx, err := ix.db.Begin(false)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "the store is closed or being replaced; try again")
	}
	return &Reader{layers: layers, waiting: ix.waiting, tx: tx}, nil
}

// Snapshot returns what is published now, and calls observe at a moment when that is so. The caller closes it soon.
func (ix *Index) Snapshot(observe func()) (*Reader, error) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	observe()
	return ix.reader(ix.active.Copy(), ix.frozen)
}

// Batch is a set of changes that only its writer sees, on top of everything published.
type Batch struct {
	*Reader
	ix     *Index
	staged *layer
	undo   []undo
}

type undo struct {
	key, value string
	wasStaged  bool
}

// Begin starts a batch, which Publish or Close ends.
func (ix *Index) Begin() (*Batch, error) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	staged := new(layer)
	r, err := ix.reader(staged, ix.active, ix.frozen)
	if err != nil {
		return nil, err
	}
	return &Batch{Reader: r, ix: ix, staged: staged}, nil
}

// Set stages a value.
func (b *Batch) Set(key, value string) {
	old, wasStaged := b.staged.Set(key, value)
	b.undo = append(b.undo, undo{key, old, wasStaged})
}

// Delete stages the removal of a key.
func (b *Batch) Delete(key string) { b.Set(key, "") }

// Keep marks the point to which Undo returns.
func (b *Batch) Keep() { b.undo = b.undo[:0] }

// Undo takes back the changes since the last Keep.
func (b *Batch) Undo() {
	for i := len(b.undo) - 1; i >= 0; i-- {
		if u := b.undo[i]; u.wasStaged {
			b.staged.Set(u.key, u.value)
		} else {
			b.staged.Delete(u.key)
		}
	}
	b.Keep()
}

// Publish shows the batch to readers, none of whom runs between that and the call of announce.
func (b *Batch) Publish(announce func()) {
	b.Close()
	b.ix.mu.Lock()
	defer b.ix.mu.Unlock()
	for key, value := range b.staged.Scan {
		b.ix.active.Set(key, value)
	}
	announce()
}
