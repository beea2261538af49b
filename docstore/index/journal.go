package index

import (
	"bytes"
	"encoding/binary"
	"math"

	bolt "go.etcd.io/bbolt"

	"github.com/freshetdb/freshet/docstore/internal/wire"
)

const journalValueBytes = 64 << 10

func appendJournal(tx *bolt.Tx, changes entries) error {
	if len(changes) == 0 {
		return nil
	}
	journal, err := tx.CreateBucketIfNotExists([]byte(journalBucket))
	if err != nil {
		return err
	}
	var number uint64
	if last, _ := journal.Cursor().Last(); last != nil {
		number = binary.BigEndian.Uint64(last)
	}
	for len(changes) > 0 {
		var chunk entries
		chunk, changes = changes.split(math.MaxInt, journalValueBytes)
		number++
		if err := store(journal, []byte(journalBucket), binary.BigEndian.AppendUint64(nil, number), chunk); err != nil {
			return err
		}
	}
	return nil
}

func replaceJournal(tx *bolt.Tx, changes entries) error {
	if tx.Bucket([]byte(journalBucket)) != nil {
		if err := tx.DeleteBucket([]byte(journalBucket)); err != nil {
			return err
		}
	}
	return appendJournal(tx, changes)
}

// readJournal returns the last value of each key in the journal, and the journal's size.
func readJournal(tx *bolt.Tx) (changes entries, size int, err error) {
	journal := tx.Bucket([]byte(journalBucket))
	if journal == nil {
		return nil, 0, nil
	}
	sorted := []entries{nil}
	var previous []byte
	err = journal.ForEach(func(number, stored []byte) error {
		chunk, _ := unseal(journal, []byte(journalBucket), number, stored)
		size += len(chunk)
		r := wire.NewReader(chunk)
		for r.More() {
			key, value := r.Bytes(), r.Bytes()
			if bytes.Compare(key, previous) <= 0 {
				sorted = append(sorted, nil)
			}
			last := &sorted[len(sorted)-1]
			*last, previous = wire.AppendText(wire.AppendText(*last, key), value), key
		}
		return r.Err()
	})
	return overlayAll(sorted), size, err
}

func overlayAll(oldestFirst []entries) entries {
	if len(oldestFirst) == 1 {
		return oldestFirst[0]
	}
	half := len(oldestFirst) / 2
	return overlayAll(oldestFirst[:half]).overlaid(overlayAll(oldestFirst[half:]))
}
