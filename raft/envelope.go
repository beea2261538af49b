package raft

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	envelopeVersion    = 1
	envelopeHeaderSize = 25
)

var errBadEnvelope = errors.New("its commands are malformed")

// batchID lets a node recognise its own entry.
type batchID struct {
	origin uint64 // random for each run of a node; 0 in an entry that nobody waits for
	number uint64
}

// envelope is the content of a log entry.
type envelope struct {
	now      int64
	id       batchID
	commands [][]byte
}

// appendEnvelope encodes an envelope that has neither commands nor a time yet.
func appendEnvelope(dst []byte, id batchID) []byte {
	dst = binary.LittleEndian.AppendUint64(append(dst, envelopeVersion), 0)
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, id.origin), id.number)
}

func appendCommand(data, command []byte) []byte {
	return append(binary.AppendUvarint(data, uint64(len(command))), command...)
}

func stampEnvelope(data []byte, now int64) { binary.LittleEndian.PutUint64(data[1:], uint64(now)) }

// decode reuses e.commands, which alias data afterwards.
func (e *envelope) decode(data []byte) error {
	if len(data) > 0 && data[0] != envelopeVersion {
		return fmt.Errorf("it has format version %d, but this release reads version %d; use a newer Freshet", data[0], envelopeVersion)
	}
	if len(data) < envelopeHeaderSize {
		return errBadEnvelope
	}
	e.now = int64(binary.LittleEndian.Uint64(data[1:]))
	e.id = batchID{binary.LittleEndian.Uint64(data[9:]), binary.LittleEndian.Uint64(data[17:])}
	e.commands = e.commands[:0]
	for rest := data[envelopeHeaderSize:]; len(rest) > 0; {
		length, n := binary.Uvarint(rest)
		if n <= 0 || length > uint64(len(rest)-n) {
			return errBadEnvelope
		}
		rest = rest[n:]
		e.commands = append(e.commands, rest[:length:length])
		rest = rest[length:]
	}
	return nil
}
