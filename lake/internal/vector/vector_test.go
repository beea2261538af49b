package vector_test

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/lake/internal/vector"
)

func encode(t testing.TB, rows *roaring.Bitmap) []byte {
	data, err := vector.Encode(rows)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestLayout(t *testing.T) {
	const want = "d1d33964" + "0100000000000000" + "00000000" + // magic, one bucket, its key
		"3a300000" + "01000000" + "00000100" + "10000000" + "03000700" // cookie, one container of two, its offset, its values
	if got := hex.EncodeToString(encode(t, roaring.BitmapOf(3, 7))); got != want {
		t.Errorf("got %s", got)
	}
	if got := vector.EncodeZ85([]byte{0x86, 0x4F, 0xD2, 0x6F, 0xB5, 0x59, 0xF7, 0x5B}); got != "HelloWorld" {
		t.Errorf("got %s", got)
	}
}

func TestEveryDamagedByteOfAFrameIsFound(t *testing.T) {
	data := encode(t, roaring.BitmapOf(3, 7))
	file, _ := vector.AppendFrame(nil, []byte("another"))
	file, offset := vector.AppendFrame(file, data)
	frame := file[offset:]
	if got, err := vector.Unframe(frame); !bytes.Equal(got, data) {
		t.Fatalf("got %x, %v", got, err)
	}
	for i := range frame {
		damaged := bytes.Clone(frame)
		damaged[i] ^= 1
		_, flipErr := vector.Unframe(damaged)
		if _, cutErr := vector.Unframe(frame[:i]); flipErr == nil || cutErr == nil {
			t.Errorf("at byte %d: flipped %v, cut %v", i, flipErr, cutErr)
		}
	}
}

func FuzzDecode(f *testing.F) {
	runs := roaring.BitmapOf(1 << 20)
	runs.AddRange(5, 70_000)
	runs.RunOptimize()
	f.Add(encode(f, runs))
	f.Add(encode(f, roaring.BitmapOf(3, 7)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if back, err := vector.DecodeZ85(vector.EncodeZ85(data), len(data)); !bytes.Equal(back, data) {
			t.Errorf("Z85 gave %x, %v", back, err)
		}
		if raw, err := vector.DecodeZ85(string(data), len(data)/5*4); err == nil && vector.EncodeZ85(raw) != string(data) {
			t.Errorf("accepted the text %q", data)
		}
		if rows, err := vector.Decode(data); err == nil {
			if again, err := vector.Decode(encode(t, rows)); err != nil || !again.Equals(rows) {
				t.Errorf("an accepted bitmap does not survive encoding: %v", err)
			}
		}
	})
}
