package feed

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	tokenVersion  = 1
	tokenFields   = 6
	maxTokenBytes = 1 + tokenFields*binary.MaxVarintLen64 + crc32.Size
)

// token is a place in one container's history. One that a member of a group was given also names the member.
type token struct {
	epoch, container uint64
	groups.Place
	member, generation uint64
}

func (t *token) fields() [tokenFields]*uint64 {
	return [...]*uint64{&t.epoch, &t.container, &t.After, &t.Base, &t.member, &t.generation}
}

// appendTo builds the raw form in dst's spare room, because a buffer on the stack would escape to the checksum.
func (t token) appendTo(dst []byte) []byte {
	if t.Base <= t.After {
		t.Base = 0
	}
	start := len(dst)
	dst = append(dst, tokenVersion)
	for _, field := range t.fields() {
		dst = binary.AppendUvarint(dst, *field)
	}
	dst = binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[start:]))
	end := len(dst)
	dst = base64.RawURLEncoding.AppendEncode(dst, dst[start:end])
	return append(dst[:start], dst[end:]...)
}

func parseToken(text string) (token, error) {
	malformed := fault.New(fault.Invalid, "%.80q is not a feed token, or not all of one", text)
	if len(text) > base64.RawURLEncoding.EncodedLen(maxTokenBytes) {
		return token{}, malformed
	}
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) <= crc32.Size {
		return token{}, malformed
	}
	body, checksum := raw[:len(raw)-crc32.Size], raw[len(raw)-crc32.Size:]
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(checksum) {
		return token{}, malformed
	}
	if body[0] > tokenVersion {
		return token{}, fault.New(fault.Invalid, "the token has version %d, and this Freshet reads version %d: use a newer node", body[0], tokenVersion)
	}
	var t token
	rest := body[1:]
	for _, field := range t.fields() {
		value, size := binary.Uvarint(rest)
		if size <= 0 {
			return token{}, malformed
		}
		*field, rest = value, rest[size:]
	}
	if string(t.appendTo(nil)) != text {
		return token{}, malformed
	}
	return t, nil
}

// belongsTo refuses a token of another history.
func (t token) belongsTo(view *docstore.View, c *docstore.Container) error {
	if t.epoch != view.Epoch {
		return fault.New(fault.Gone, "the token is from another epoch: another cluster, or this one before it was restored. %s", startOver)
	}
	if t.container != c.ID {
		return fault.New(fault.Invalid, "the token belongs to another container than %s, perhaps to a dropped one of the same name. %s", c, startOver)
	}
	return nil
}
