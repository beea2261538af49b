package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime/debug"
	"unsafe"

	bolt "go.etcd.io/bbolt"
)

// bbolt checksums only its two meta pages. So each value ends with a checksum of its bucket's name, its key and
// itself; a bucket's sequence is the sum of those, which shows a lost or a stale page; and the format bucket's
// sequence sums up the other buckets.

const remedy = "replace this node from its peers, or restore a backup"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(parts ...[]byte) (sum uint32) {
	for _, part := range parts {
		sum = crc32.Update(sum, castagnoli, part)
	}
	return sum
}

// damage is what a Reader panics with, since neither a read nor a command may go on without the right value.
type damage struct{ error }

func address(key []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(key))) }

// damageAt describes damage at the place where the file is mapped to key, or else at the bucket's root page.
func damageAt(bucket *bolt.Bucket, key []byte, reason string) damage {
	db := bucket.Tx().DB()
	offset := int64(address(key) - db.Info().Data)
	if offset < 0 || offset >= bucket.Tx().Size() {
		offset = int64(bucket.Root()) * int64(db.Info().PageSize)
	}
	return damage{fmt.Errorf("%s is damaged at offset %d: %s; %s", db.Path(), offset, reason, remedy)}
}

// catchDamage turns the panic of a read into an error. It must be deferred.
func catchDamage(err *error) {
	switch r := recover().(type) {
	case nil:
	case damage:
		*err = r.error
	default:
		panic(r)
	}
}

// unseal returns a stored value without its checksum, and the checksum.
func unseal(bucket *bolt.Bucket, name, key, stored []byte) ([]byte, uint32) {
	if end := len(stored) - crc32.Size; end >= 0 {
		if sum := checksum(name, key, stored[:end]); sum == binary.LittleEndian.Uint32(stored[end:]) {
			return stored[:end], sum
		}
	}
	panic(damageAt(bucket, key, "an entry fails its checksum"))
}

// seek returns the first entry at or after from. A damaged key misleads the search, so a key counts as absent only
// between two whole entries that enclose it.
func seek(cursor *bolt.Cursor, name, from []byte) (key, value []byte) {
	key, stored := cursor.Seek(from)
	if key != nil {
		value, _ = unseal(cursor.Bucket(), name, key, stored)
	}
	order := bytes.Compare(key, from)
	if key != nil && order == 0 {
		return key, value
	}
	step := cursor.Prev
	if key == nil {
		step = cursor.Last
	}
	before, stored := step()
	if before != nil {
		unseal(cursor.Bucket(), name, before, stored)
	}
	if key != nil && order < 0 || before != nil && bytes.Compare(before, from) >= 0 {
		panic(damageAt(cursor.Bucket(), nil, "the pages below this one are out of order"))
	}
	return key, value
}

// store sets a value or, if it is empty, deletes the key.
func store(bucket *bolt.Bucket, name, key, value []byte) error {
	total := bucket.Sequence()
	if old := bucket.Get(key); old != nil {
		_, sum := unseal(bucket, name, key, old)
		total -= uint64(sum)
	}
	if len(value) == 0 {
		return errors.Join(bucket.Delete(key), bucket.SetSequence(total))
	}
	sum := checksum(name, key, value)
	sealed := binary.LittleEndian.AppendUint32(append(make([]byte, 0, len(value)+crc32.Size), value...), sum)
	return errors.Join(bucket.Put(key, sealed), bucket.SetSequence(total+uint64(sum)))
}

func sumBuckets(tx *bolt.Tx) (total uint64, err error) {
	err = tx.ForEach(func(name []byte, bucket *bolt.Bucket) error {
		if string(name) != formatBucket {
			total += uint64(checksum(name)) + bucket.Sequence()
		}
		return nil
	})
	return total, err
}

// update is the only way to change a file that has been made.
func (ix *Index) update(change func(*bolt.Tx) error) (err error) {
	defer catchDamage(&err)
	return ix.db.Update(func(tx *bolt.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		total, err := sumBuckets(tx)
		return errors.Join(err, tx.Bucket([]byte(formatBucket)).SetSequence(total))
	})
}

// guarded runs a read of a file that may be so damaged that bbolt panics, or follows a pointer out of it.
func guarded(path string, read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%s is damaged in the structure of its pages (%v); %s", path, r, remedy)
		}
	}()
	defer catchDamage(&err)
	return read()
}

// verify reads the whole file. It panics on damage.
func verify(tx *bolt.Tx) error {
	err := tx.ForEach(func(name []byte, bucket *bolt.Bucket) error {
		if string(name) != formatBucket {
			verifyBucket(name, bucket)
		}
		return nil
	})
	if err != nil {
		return err
	}
	total, err := sumBuckets(tx)
	if format := tx.Bucket([]byte(formatBucket)); format == nil || format.Sequence() != total {
		panic(damageAt(tx.Cursor().Bucket(), nil, "the list of spaces fails its checksum"))
	}
	return err
}

// edgesPerRelease keeps a start from holding a large file in resident memory. A page has two edges, so it is 64 MiB.
const edgesPerRelease = 1 << 15

func verifyBucket(name []byte, bucket *bolt.Bucket) {
	var total uint64
	var previous []byte
	var edges [][]byte
	cursor := bucket.Cursor()
	pageSize := uintptr(bucket.Tx().DB().Info().PageSize)
	for key, stored := cursor.First(); key != nil; key, stored = cursor.Next() {
		_, sum := unseal(bucket, name, key, stored)
		if bytes.Compare(previous, key) >= 0 {
			panic(damageAt(bucket, key, "an entry is out of order"))
		}
		if address(key)/pageSize != address(previous)/pageSize {
			if edges = append(edges, previous, key); len(edges)%edgesPerRelease == 0 {
				releasePages(bucket.Tx())
			}
		}
		previous, total = key, total+uint64(sum)
	}
	if total != bucket.Sequence() {
		panic(damageAt(bucket, nil, "entries below this page are missing or stale"))
	}
	// The branches are whole if they lead to the keys on both sides of each page's edge.
	for i, edge := range edges {
		if (i+1)%edgesPerRelease == 0 {
			releasePages(bucket.Tx())
		}
		if found, _ := cursor.Seek(edge); edge != nil && !bytes.Equal(found, edge) {
			panic(damageAt(bucket, nil, "a branch below this page leads astray"))
		}
	}
}
