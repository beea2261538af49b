package feed

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"math"
	"testing"

	"github.com/freshetdb/freshet/docstore/groups"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func seal(body []byte) string {
	return base64.RawURLEncoding.EncodeToString(binary.LittleEndian.AppendUint32(body, crc32.ChecksumIEEE(body)))
}

func TestTokenFormat(t *testing.T) {
	want := token{epoch: 300, container: 2, Place: groups.Place{After: 7, Base: 9}}
	const text = "AawCAgcJAACwl42M"
	if got, err := parseToken(text); err != nil || got != want || string(want.appendTo([]byte("kept"))) != "kept"+text {
		t.Fatalf("got %+v, %v, and %s", got, err, want.appendTo(nil))
	}
	for i := range text {
		for _, damaged := range []string{text[:i], text[:i] + "_" + text[i+1:]} {
			_, err := parseToken(damaged)
			expect.ErrorIs(t, err, fault.Invalid, "not a feed token")
		}
	}
	_, err := parseToken(seal([]byte{tokenVersion + 1}))
	expect.ErrorIs(t, err, fault.Invalid, "use a newer node")
}

func FuzzParseToken(f *testing.F) {
	const most = math.MaxUint64
	f.Add(token{most, most, groups.Place{After: most - 1, Base: most}, most, most}.appendTo(nil))
	f.Add([]byte{tokenVersion, 1, 2, 3, 4, 5, 6})
	f.Fuzz(func(t *testing.T, input []byte) {
		// With a right checksum, the input reaches the fields.
		for _, text := range []string{string(input), seal(input[:len(input):len(input)])} {
			parsed, err := parseToken(text)
			if err != nil {
				expect.ErrorIs(t, err, fault.Invalid, "token")
			} else if string(parsed.appendTo(nil)) != text {
				t.Fatalf("%q was read as %+v", text, parsed)
			}
		}
	})
}
