package find

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	tokenVersion = 1
	// maxTokenPlace keeps a token within the 1 KB that the SDKs ask for.
	maxTokenPlace = 512
)

// token is how far a query has come.
type token struct {
	position   uint64    // of the container at the first page
	now        time.Time // likewise
	definition uint64    // the container's version, likewise
	seed       uint64

	skipped, delivered int64 // rows

	after   place  // empty at the start
	version uint64 // the seq that gave the row there, or 0 if the place is between two documents
	// abridged says that the ORDER BY values are left out of after, and are to be taken from that version.
	abridged bool
}

// checksum ties a token to the container and the query's text. It detects mistakes, not forgery.
func checksum(c *docstore.Container, request *Request, fields []byte) uint32 {
	sum := crc32.ChecksumIEEE(wire.AppendText(wire.AppendUint(wire.AppendUint(nil, c.Epoch), c.ID), request.Text))
	return crc32.Update(sum, crc32.IEEETable, fields)
}

func (t token) encode(c *docstore.Container, request *Request) string {
	var abridged uint64
	if t.abridged || len(t.after) > maxTokenPlace {
		t.after, abridged = t.after[len(t.after.sortKey()):], 1
	}
	var fields []byte
	for _, n := range []uint64{tokenVersion, t.position, uint64(t.now.UnixMicro()), t.definition, t.seed, uint64(t.skipped), uint64(t.delivered), t.version, abridged} {
		fields = wire.AppendUint(fields, n)
	}
	fields = wire.AppendText(fields, []byte(t.after))
	return base64.RawURLEncoding.EncodeToString(binary.LittleEndian.AppendUint32(fields, checksum(c, request, fields)))
}

func decodeToken(c *docstore.Container, request *Request) (token, error) {
	if request.Continuation == "" {
		return token{}, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(request.Continuation)
	if end := len(raw) - crc32.Size; err == nil && end > 0 && binary.LittleEndian.Uint32(raw[end:]) == checksum(c, request, raw[:end]) {
		r := wire.NewReader(raw[:end])
		version := r.Uint()
		t := token{
			position: r.Uint(), now: time.UnixMicro(int64(r.Uint())), definition: r.Uint(), seed: r.Uint(),
			skipped: int64(r.Uint()), delivered: int64(r.Uint()),
			version: r.Uint(), abridged: r.Uint() == 1, after: bytes.Clone(r.Bytes()),
		}
		placed := len(t.after) >= placeSuffixBytes || len(t.after) == 0 && !t.abridged && t.version == 0
		if version == tokenVersion && r.Err() == nil && placed && t.skipped >= 0 && t.delivered >= 0 {
			return t, nil
		}
	}
	return token{}, fault.New(fault.Invalid, "the continuation was not made by this query on %s; start again without it", c)
}
