package importer

import (
	"encoding/binary"
	"os"
	"path/filepath"
)

const (
	ledgerBuckets   = 1024
	ledgerEntrySize = 28
	ledgerBlockSize = 256 * ledgerEntrySize
)

// ledger remembers where each stored identity stood, to name it when another record claims the same one.
// Full blocks go to a file, so memory stays under 8 MB plus 8 bytes for 256 records, and a search reads a
// thousandth of the file.
type ledger struct {
	dir     string
	file    *os.File
	size    int64
	buckets [ledgerBuckets]struct {
		spilled []int64 // offsets of full blocks
		block   []byte
	}
	buffer []byte
}

func newLedger(dir string) *ledger { return &ledger{dir: dir, buffer: make([]byte, ledgerBlockSize)} }

func (l *ledger) add(identity uint64, at place) (err error) {
	bucket := &l.buckets[identity>>32%ledgerBuckets]
	block := binary.LittleEndian.AppendUint64(bucket.block, identity)
	block = binary.LittleEndian.AppendUint64(block, uint64(at.line))
	block = binary.LittleEndian.AppendUint64(block, uint64(at.number))
	if bucket.block = binary.LittleEndian.AppendUint32(block, uint32(at.input)); len(bucket.block) < ledgerBlockSize {
		return nil
	}
	if l.file == nil {
		if l.file, err = os.Create(filepath.Join(l.dir, "ledger")); err != nil {
			return err
		}
	}
	_, err = l.file.Write(bucket.block)
	bucket.spilled, bucket.block = append(bucket.spilled, l.size), bucket.block[:0]
	l.size += ledgerBlockSize
	return err
}

// find returns the first place of an identity.
func (l *ledger) find(identity uint64) (at place, found bool, err error) {
	bucket := &l.buckets[identity>>32%ledgerBuckets]
	for _, offset := range bucket.spilled {
		if _, err := l.file.ReadAt(l.buffer, offset); err != nil {
			return at, false, err
		}
		if at, found = searchBlock(l.buffer, identity); found {
			return at, true, nil
		}
	}
	at, found = searchBlock(bucket.block, identity)
	return at, found, nil
}

func searchBlock(block []byte, identity uint64) (place, bool) {
	for order := binary.LittleEndian; len(block) > 0; block = block[ledgerEntrySize:] {
		if order.Uint64(block) == identity {
			return place{line: int64(order.Uint64(block[8:])), number: int64(order.Uint64(block[16:])), input: int32(order.Uint32(block[24:]))}, true
		}
	}
	return place{}, false
}

func (l *ledger) close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
