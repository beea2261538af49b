package logstore

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/hashicorp/raft"
)

const (
	recordHeaderSize = 32
	recordAlignment  = 8
	// witnessType marks a record that is no entry. It only shows that everything before it was synced.
	witnessType raft.LogType = 0xff
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

type recordHeader struct {
	dataSum  uint32
	length   uint32
	kind     raft.LogType
	position uint16 // within the batch that was synced together
	index    uint64
	term     uint64
}

func recordSize(dataLength int64) int64 {
	return (recordHeaderSize + dataLength + recordAlignment - 1) &^ (recordAlignment - 1)
}

// appendRecord encodes an entry. The segment's random salt keeps a user's data from passing for a header.
func appendRecord(dst []byte, salt uint32, entry *raft.Log, position uint16) []byte {
	start := len(dst)
	dst = le.AppendUint32(dst, 0)
	dst = le.AppendUint32(dst, crc32.Checksum(entry.Data, castagnoli))
	dst = le.AppendUint32(dst, uint32(len(entry.Data)))
	dst = append(dst, byte(entry.Type), 0)
	dst = le.AppendUint16(dst, position)
	dst = le.AppendUint64(dst, entry.Index)
	dst = le.AppendUint64(dst, entry.Term)
	le.PutUint32(dst[start:], crc32.Update(salt, castagnoli, dst[start+4:]))
	dst = append(dst, entry.Data...)
	return append(dst, make([]byte, start+int(recordSize(int64(len(entry.Data))))-len(dst))...)
}

func parseRecordHeader(b []byte, salt uint32) (recordHeader, bool) {
	if len(b) < recordHeaderSize || le.Uint64(b[16:]) == 0 ||
		le.Uint32(b) != crc32.Update(salt, castagnoli, b[4:recordHeaderSize]) {
		return recordHeader{}, false
	}
	return recordHeader{
		dataSum:  le.Uint32(b[4:]),
		length:   le.Uint32(b[8:]),
		kind:     raft.LogType(b[12]),
		position: le.Uint16(b[14:]),
		index:    le.Uint64(b[16:]),
		term:     le.Uint64(b[24:]),
	}, true
}

// parseRecord decodes the entry that b starts with, if it is whole and has the given index. Its data aliases b.
func parseRecord(b []byte, salt uint32, index uint64) (raft.Log, bool) {
	h, ok := parseRecordHeader(b, salt)
	if !ok || h.index != index || h.kind == witnessType || recordSize(int64(h.length)) > int64(len(b)) {
		return raft.Log{}, false
	}
	data := b[recordHeaderSize:][:h.length]
	return raft.Log{Index: index, Term: h.term, Type: h.kind, Data: data}, crc32.Checksum(data, castagnoli) == h.dataSum
}

// syncedBefore reports whether rest holds a record of a batch that began after index. Batches are written one after
// another, so such a record proves that the entry at index was once durable.
func syncedBefore(rest []byte, salt uint32, index uint64) bool {
	for ; len(rest) >= recordHeaderSize; rest = rest[recordAlignment:] {
		if h, ok := parseRecordHeader(rest, salt); ok && h.index-uint64(h.position) > index {
			return true
		}
	}
	return false
}
