package lake

import (
	"bytes"
	"strings"
	"testing"
)

// SealCommit lets tests write a commit by hand.
func SealCommit(content []byte) []byte { return sealCommit(content) }

func TestEveryBitOfACommitIsChecked(t *testing.T) {
	content := sealCommit([]byte(infoLine + `{"txn":{"appId":"a","version":1}}` + "\n"))
	if _, err := decodeCommit(content); err != nil || verifyCommit(content) != nil {
		t.Fatalf("%s is refused", content)
	}
	for bit := range 8 * len(content) {
		flipped := bytes.Clone(content)
		if flipped[bit/8] ^= 1 << (bit % 8); verifyCommit(flipped) == nil {
			t.Errorf("%s passes", flipped)
		}
		if verifyCommit(content[:bit/8]) == nil {
			t.Errorf("%s passes", content[:bit/8])
		}
	}
}

func TestDamageToADataFileIsLocated(t *testing.T) {
	content := make([]byte, 2*minBlockBytes+10)
	sums, err := sumBlocks(bytes.NewReader(content), int64(len(content)))
	table, file := &Table{dir: "t"}, &File{Path: "f", Size: int64(len(content)), sums: sums}
	if err != nil || table.verify(file, bytes.NewReader(content)) != nil {
		t.Fatal("the whole file is refused")
	}
	flipped := bytes.Clone(content)
	flipped[minBlockBytes+5] = 1
	for want, damaged := range map[string][]byte{
		"offset 1048576 to 2097152": flipped, "ends at offset 7": content[:7], "should end at offset 2097162": append(content, 0),
	} {
		if err := table.verify(file, bytes.NewReader(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
