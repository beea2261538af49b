package changefeed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Op says what a change does. Its numbers are stored.
type Op uint8

// The operations.
const (
	OpCreate Op = iota + 1
	OpReplace
	OpDelete
	// OpDirective is a record for the analytical schema. It holds no document and survives compaction.
	OpDirective
	// OpErased is what purge leaves of a change: Seq, Prev, Time and TxnEnd. It still supersedes Prev.
	OpErased
)

var opNames = [...]string{OpCreate: "create", OpReplace: "replace", OpDelete: "delete", OpDirective: "directive", OpErased: "erased"}

func (op Op) String() string {
	if op < OpCreate || op > OpErased {
		return fmt.Sprintf("op(%d)", uint8(op))
	}
	return opNames[op]
}

// IsVersion reports whether a change of this kind holds a document.
func (op Op) IsVersion() bool { return op == OpCreate || op == OpReplace }

// Change is one record of a feed.
type Change struct {
	Seq  uint64 // dense from 1
	Prev uint64 // the version superseded, or 0; a create over an archived row has one too
	Op   Op

	TxnEnd   bool // the last change of its transaction
	Expired  bool // a delete made by TTL
	Archived bool // an expiry whose row (Prev) the lake keeps
	Purged   bool // a delete made by purge; it has no id or key, and Doc is the SHA-256 of the id
	LakeOnly bool // a delete of an archived row; subscribers, who saw the expiry, skip it

	Time    int64  // Unix microseconds, never decreasing
	Created uint64 // the seq of the document's create

	PartitionKey []byte // a canonical JSON array
	ID           []byte
	// Doc is a minified JSON object without system properties, or the content of a directive.
	Doc []byte

	packed bool // Doc is still compressed
}

// Size returns the bytes that the change takes in a segment that is not packed.
func (c *Change) Size() int { return recordHeaderSize + len(c.PartitionKey) + len(c.ID) + len(c.Doc) }

// leavesNothing reports whether the change itself is gone once the horizon has passed it.
func (c *Change) leavesNothing() bool { return c.Op == OpDelete || c.Op == OpErased }

const (
	recordHeaderSize = 46
	flagsAt          = 41
	packedFlag       = 1 << 5
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// flags lists the boolean fields in the order of their bits.
func (c *Change) flags() [6]*bool {
	return [...]*bool{&c.TxnEnd, &c.Expired, &c.Archived, &c.Purged, &c.LakeOnly, &c.packed}
}

func appendRecord(dst []byte, c *Change) []byte {
	var bits byte
	for i, flag := range c.flags() {
		if *flag {
			bits |= 1 << i
		}
	}
	start := len(dst)
	dst = le.AppendUint32(dst, 0)
	dst = le.AppendUint32(dst, uint32(c.Size()))
	dst = le.AppendUint64(dst, c.Seq)
	dst = le.AppendUint64(dst, uint64(c.Time))
	dst = le.AppendUint64(dst, c.Prev)
	dst = le.AppendUint64(dst, c.Created)
	dst = append(dst, byte(c.Op), bits)
	dst = le.AppendUint16(dst, uint16(len(c.PartitionKey)))
	dst = le.AppendUint16(dst, uint16(len(c.ID)))
	dst = append(append(append(dst, c.PartitionKey...), c.ID...), c.Doc...)
	le.PutUint32(dst[start:], crc32.Checksum(dst[start+4:], castagnoli))
	return dst
}

func recordSize(record []byte) int   { return int(le.Uint32(record[4:])) }
func recordSeq(record []byte) uint64 { return le.Uint64(record[8:]) }
func recordTime(record []byte) int64 { return int64(le.Uint64(record[16:])) }

// decode fills c from exactly one record, whose bytes it goes on sharing.
func (c *Change) decode(record []byte) error {
	if len(record) < recordHeaderSize || recordSize(record) != len(record) {
		return errors.New("the record has the wrong length")
	}
	if le.Uint32(record) != crc32.Checksum(record[4:], castagnoli) {
		return errors.New("the record's checksum is wrong")
	}
	keyEnd := recordHeaderSize + int(le.Uint16(record[42:]))
	idEnd := keyEnd + int(le.Uint16(record[44:]))
	if idEnd > len(record) {
		return errors.New("the record's key is longer than the record")
	}
	c.Seq, c.Time = recordSeq(record), recordTime(record)
	c.Prev, c.Created = le.Uint64(record[24:]), le.Uint64(record[32:])
	c.Op = Op(record[40])
	for i, flag := range c.flags() {
		*flag = record[flagsAt]&(1<<i) != 0
	}
	c.PartitionKey = field(record, recordHeaderSize, keyEnd)
	c.ID = field(record, keyEnd, idEnd)
	c.Doc = field(record, idEnd, len(record))
	return nil
}

func field(record []byte, from, to int) []byte {
	if from == to {
		return nil
	}
	return record[from:to:to]
}

// CorruptionError reports damaged data and where it is.
type CorruptionError struct {
	Path   string
	Offset int64
	Cause  error
}

func (e *CorruptionError) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %v", e.Path, e.Offset, e.Cause)
}

func (e *CorruptionError) Unwrap() error { return e.Cause }
