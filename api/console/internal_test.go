package console

import (
	"bytes"
	"compress/gzip"
	"errors"
	"path/filepath"
	"testing"
	"time"
)

func TestALinkWorksOnceWithinItsLifetime(t *testing.T) {
	var l links
	now := time.Now()
	replaced := l.issue("secret", now)
	timely, late := l.issue("secret", now), l.issue("another", now)
	if key, ok := l.redeem(timely, now.Add(LinkLifetime-time.Second)); !ok || key != "secret" {
		t.Errorf("a fresh link gave %q, %v", key, ok)
	}
	for name, code := range map[string]string{"used": timely, "replaced": replaced, "unknown": "guess", "empty": ""} {
		if _, ok := l.redeem(code, now); ok {
			t.Errorf("the %s code signs in", name)
		}
	}
	if _, ok := l.redeem(late, now.Add(LinkLifetime)); ok {
		t.Error("an expired link signs in")
	}
}

func TestAnUploadIsBoundedPlainAndUnpacked(t *testing.T) {
	const limit = 1000
	for size, want := range map[int]error{limit: nil, limit + 1: errTooLarge} {
		plain, packed := bytes.Repeat([]byte("x"), size), &bytes.Buffer{}
		packer := gzip.NewWriter(packed)
		if _, err := packer.Write(plain); err != nil || packer.Close() != nil {
			t.Fatal("cannot pack")
		}
		for _, body := range [][]byte{plain, packed.Bytes()} {
			if err := receive(bytes.NewReader(body), filepath.Join(t.TempDir(), "file"), limit); !errors.Is(err, want) {
				t.Errorf("%d bytes sent as %d: got %v, want %v", size, len(body), err, want)
			}
		}
	}
}
