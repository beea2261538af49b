package index

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

const roomToWait = 600 << 10

// roomy returns an index that is large enough for changes to wait.
func roomy(t *testing.T) *Index {
	ix, err := Open(filepath.Join(t.TempDir(), "index"))
	expect.NoError(t, err)
	commit(t, ix, keepAll, key(9, 0), strings.Repeat("x", 2*fileBytesPerWaitingByte*roomToWait))
	return ix
}

func commit(t *testing.T, ix *Index, keep func(uint64) bool, keysAndValues ...string) {
	batch, err := ix.Begin()
	expect.NoError(t, err)
	for i := 0; i < len(keysAndValues); i += 2 {
		batch.Set(keysAndValues[i], keysAndValues[i+1])
	}
	batch.Publish(func() {})
	ix.Freeze()
	expect.NoError(t, ix.Commit(keep, roomToWait))
}

func reopened(t *testing.T, ix *Index) *Index {
	expect.NoError(t, ix.Close())
	ix, err := Open(ix.path)
	expect.NoError(t, err)
	return ix
}

func TestWaitingChangesAreReadAndSurviveACrash(t *testing.T) {
	ix, random, want := roomy(t), rand.New(rand.NewPCG(2, 2)), map[string]string{}
	waited := 0
	for range 14 {
		change(t, ix, random, []int{20, 6000, 30_000}[random.IntN(3)], want)
		commit(t, ix, keepAll)
		if len(ix.waiting.entries) > 0 {
			waited++
		}
		if ix.journalBytes > 2*len(ix.waiting.entries) {
			t.Fatalf("the journal has %d bytes for %d that wait", ix.journalBytes, len(ix.waiting.entries))
		}
		if random.IntN(2) == 0 {
			ix = reopened(t, ix)
		}
		wantEntries(t, snapshot(t, ix), want)
	}
	if waited < 5 {
		t.Errorf("changes waited after only %d commits", waited)
	}
	expect.NoError(t, errors.Join(ix.Check(), ix.Close()))
}

func many(space uint64, first int, value string) (keysAndValues []string) {
	for n := range 3 * keysPerTransaction {
		keysAndValues = append(keysAndValues, fmt.Sprintf("%s%07d", AppendSpace(nil, space), first+n), value)
	}
	return keysAndValues
}

func TestWaitingChangesStayBoundedWhereverNewKeysFall(t *testing.T) {
	for _, step := range []int{100_000, -100_000} {
		ix := roomy(t)
		for round := range 8 {
			commit(t, ix, keepAll, many(1, 1e6+round*step, "v")...)
			if size := len(ix.waiting.entries); size > roomToWait+roomToWait/100 {
				t.Fatalf("%d bytes wait", size)
			}
		}
		expect.NoError(t, ix.Close())
	}
}

func TestNothingWaitsOfADroppedSpaceOrAfterARebuild(t *testing.T) {
	ix := roomy(t)
	commit(t, ix, keepAll, append(many(1, 0, "v"), key(2, 0), "dropped", key(3, 0), "secret")...)
	if _, waits := ix.waiting.get(key(2, 0)); !waits {
		t.Fatal("the key does not wait")
	}
	commit(t, ix, func(space uint64) bool { return space != 2 })
	ix = reopened(t, ix)
	defer ix.Close()
	if value, err := ix.Get(key(2, 0)); value != "" || err != nil {
		t.Errorf("the dropped space has %q, %v", value, err)
	}
	commit(t, ix, keepAll, append(many(1, 0, "w"), key(3, 0), "")...)
	expect.NoError(t, ix.Rebuild())
	file, err := os.ReadFile(ix.path)
	expect.NoError(t, err)
	if bytes.Contains(file, []byte("secret")) || bytes.Contains(file, []byte(key(3, 0))) {
		t.Error("the file has a trace of the deleted entry")
	}
}
