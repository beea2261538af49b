package index

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

func numbered(i int) (key, value string) {
	return string(AppendSpace(nil, 1)) + fmt.Sprintf("key-%04d", i), fmt.Sprint("value-", i)
}

const numberedKeys = 300

// filled returns an index of several pages, whose last two commits hold the same.
func filled(t *testing.T) *Index {
	ix, err := Open(filepath.Join(t.TempDir(), "index"))
	expect.NoError(t, err)
	batch, err := ix.Begin()
	expect.NoError(t, err)
	for i := range numberedKeys {
		batch.Set(numbered(i))
	}
	batch.Publish(func() {})
	ix.Freeze()
	for range 2 {
		expect.NoError(t, ix.Commit(func(uint64) bool { return true }, 0))
	}
	return ix
}

// misread counts the keys that are refused, and fails the test for one that is read wrong.
func misread(t *testing.T, ix *Index, damage string) (refused int) {
	for i := range numberedKeys {
		key, want := numbered(i)
		if got, err := ix.Get(key); err != nil {
			refused++
		} else if got != want {
			t.Fatalf("with %s, %q is %q", damage, key, got)
		}
	}
	return refused
}

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	ix := filled(t)
	expect.NoError(t, ix.Close())
	whole, err := os.ReadFile(ix.path)
	expect.NoError(t, err)
	whole = whole[:(len(bytes.TrimRight(whole, "\x00"))/os.Getpagesize()+1)*os.Getpagesize()]
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for trial := range 600 {
		offset := random.IntN(len(whole))
		if trial%2 == 0 { // where a page describes itself
			offset = offset - offset%os.Getpagesize() + random.IntN(80)
		}
		content, path := bytes.Clone(whole), filepath.Join(filepath.Dir(ix.path), fmt.Sprint(trial))
		content[offset] ^= 1 << random.IntN(8)
		expect.NoError(t, os.WriteFile(path, content, 0o600))
		if damaged, err := Open(path); err != nil {
			refused++
		} else {
			misread(t, damaged, fmt.Sprint("a flip at ", offset))
			expect.NoError(t, damaged.Close())
		}
		expect.NoError(t, os.Remove(path))
	}
	if refused < 50 {
		t.Errorf("only %d files were refused", refused)
	}
}

func TestAKeyDamagedWhileOpenIsNotTakenForAbsent(t *testing.T) {
	ix := filled(t)
	defer ix.Close()
	content, err := os.ReadFile(ix.path)
	expect.NoError(t, err)
	file, err := os.OpenFile(ix.path, os.O_WRONLY, 0)
	expect.NoError(t, err)
	defer file.Close()
	for i := range numberedKeys {
		key, value := numbered(i)
		offset := int64(bytes.Index(content, []byte(key[spaceBytes:]+value)))
		for _, first := range []string{"a", "z", "k"} {
			_, err := file.WriteAt([]byte(first), offset)
			expect.NoError(t, err)
			if refused := misread(t, ix, first+key[spaceBytes+1:]); (refused == 0) != (first == "k") {
				t.Fatalf("%d keys are refused with %s", refused, first+key[spaceBytes+1:])
			}
			if err := ix.Check(); first != "k" && !strings.Contains(fmt.Sprint(err), fmt.Sprintf("offset %d:", offset)) {
				t.Fatalf("Check gives %v for damage at %d", err, offset)
			}
		}
	}
}
