package docstore

import (
	"encoding/binary"
	"strings"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/docstore/index"
	"github.com/freshetdb/freshet/docstore/internal/wire"
)

// Each container has a space of the index, in which a key's first byte says what it is.
const (
	documentKeys = 'd' // then an identity; the value is an entry
	expiryKeys   = 'e' // then the time and the seq of a live version with its own ttl; the value is its identity
	archiveKeys  = 'a' // then the seq of an archived row; the value is its identity
	uniqueKeys   = 'u' // then the hash of the values of a unique key; the value is the identity of the document that has them

	keyPrefixBytes = 9
)

func keyPrefix(dst []byte, container uint64, kind byte) []byte {
	return append(index.AppendSpace(dst, container), kind)
}

// identity is a partition key, a NUL (which no key holds) and an id. An id that only repeats the key is left out.
type identity string

func (i identity) split() (key PartitionKey, id string) {
	text, id, _ := strings.Cut(string(i), "\x00")
	if id == "" {
		id = text[len(`["`) : len(text)-len(`"]`)]
	}
	return PartitionKey(text), id
}

type documentKey string

func makeDocumentKey[K, I ~string | ~[]byte](container uint64, key K, id I) documentKey {
	var buffer [128]byte
	text := append(append(keyPrefix(buffer[:0], container, documentKeys), key...), 0)
	if len(key) != len(id)+len(`[""]`) || key[1] != '"' || key[len(key)-2] != '"' || string(key[2:len(key)-2]) != string(id) {
		text = append(text, id...)
	}
	return documentKey(text)
}

func (i identity) in(container uint64) documentKey {
	return documentKey(string(keyPrefix(nil, container, documentKeys)) + string(i))
}

func (k documentKey) identity() identity { return identity(k[keyPrefixBytes:]) }

func expiryKey(container uint64, e entry) string {
	key := binary.BigEndian.AppendUint64(keyPrefix(nil, container, expiryKeys), uint64(after(e.time, e.ttl)))
	return string(binary.BigEndian.AppendUint64(key, e.seq))
}

func archiveKey(container, seq uint64) string {
	return string(binary.BigEndian.AppendUint64(keyPrefix(nil, container, archiveKeys), seq))
}

// entry is all that a write needs to know of the version that it supersedes. The zero value means no document.
type entry struct {
	seq, created uint64
	time         int64
	size         int64 // of the change in the feed; 0 for an archived row
	ttl          document.TTL
}

func entryOf(change *changefeed.Change, ttl document.TTL) entry {
	return entry{seq: change.Seq, created: change.Created, time: change.Time, size: int64(change.Size()), ttl: ttl}
}

func (e entry) live() bool     { return e.size > 0 }
func (e entry) archived() bool { return e.seq != 0 && e.size == 0 }

func (e entry) encode() string {
	var buffer [48]byte
	value := wire.AppendUint(wire.AppendUint(buffer[:0], e.seq), e.seq-e.created)
	return string(wire.AppendInt(wire.AppendInt(wire.AppendInt(value, e.time), e.size), int64(e.ttl)))
}

// decodeEntry gives the zero entry for the empty value of an absent key.
func decodeEntry(value string) entry {
	r := wire.NewReader([]byte(value))
	seq := r.Uint()
	return entry{seq: seq, created: seq - r.Uint(), time: r.Int(), size: r.Int(), ttl: document.TTL(r.Int())}
}

// secondaryKey returns the key under which upkeep finds the entry, or "" if it needs none.
func (e entry) secondaryKey(container uint64) string {
	switch {
	case e.archived():
		return archiveKey(container, e.seq)
	case e.ttl > 0:
		return expiryKey(container, e)
	}
	return ""
}
