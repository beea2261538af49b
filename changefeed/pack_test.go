package changefeed_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/orders"
)

func openLarge(t *testing.T, dir string, m changefeed.Manifest) *changefeed.Feed {
	t.Helper()
	f, err := changefeed.Open(dir, changefeed.Options{Manifest: m, SegmentBytes: 256 << 10, Slots: changefeed.NewSlotCache(1 << 20)})
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, f.Close()) })
	return f
}

// appendOrders writes 900 documents in turn: mostly orders, but also tiny, large and random ones.
func appendOrders(t *testing.T, count int, random *rand.Rand, feeds ...*changefeed.Feed) {
	t.Helper()
	for range count {
		c := version(feeds[0].Last()+1, 900)
		switch order := orders.Append(nil, int(c.Seq), 0); random.IntN(50) {
		case 0:
		case 1:
			c.Doc = bytes.Repeat(order, 1+random.IntN(150))
		case 2:
			c.Doc = make([]byte, 2000)
			_, _ = rand.NewChaCha8([32]byte{byte(c.Seq), byte(c.Seq >> 8)}).Read(c.Doc)
		default:
			c.Doc = order
		}
		for _, f := range feeds {
			f.Append(&c)
			expect.NoError(t, f.Flush())
		}
	}
}

func untilDone(t *testing.T, step func() (bool, error)) {
	t.Helper()
	more, err := step()
	for more && err == nil {
		more, err = step()
	}
	expect.NoError(t, err)
}

func fileBytes(m changefeed.Manifest) (total int64) {
	for _, file := range m.Files() {
		total += file.Size
	}
	return total
}

func TestAPackedFeedReadsAndWeighsLikeAPlainOne(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	packed, plain := openLarge(t, dir, changefeed.Manifest{}), openLarge(t, t.TempDir(), changefeed.Manifest{})
	for round := range 6 {
		appendOrders(t, 600, random, packed, plain)
		untilDone(t, packed.Pack)
		erased := version(1+random.Uint64N(900), 900).ID
		for _, f := range []*changefeed.Feed{packed, plain} {
			horizon, err := f.HorizonFreeing(600<<10, f.Last())
			expect.NoError(t, errors.Join(err, f.Advance(horizon)))
			untilDone(t, f.Compact)
			expect.NoError(t, f.Erase(func(c *changefeed.Change) bool { return bytes.Equal(c.ID, erased) }))
		}
		manifest := checkpoint(t, packed)
		expect.NoError(t, packed.Close())
		packed = openLarge(t, dir, manifest)
		expect.NoError(t, packed.Verify())
		if packed.Horizon() != plain.Horizon() || packed.Usage().Readable != plain.Usage().Readable {
			t.Fatalf("round %d: horizon %d and %+v, want %d and %+v", round, packed.Horizon(), packed.Usage(), plain.Horizon(), plain.Usage())
		}
		if got, want := seqs(t, packed), seqs(t, plain); !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: the seqs are %v, want %v", round, got, want)
		}
		for scanned, err := range packed.Scan(0, math.MaxUint64) {
			expect.NoError(t, err)
			got, gotErr := packed.Get(scanned.Seq)
			want, wantErr := plain.Get(scanned.Seq)
			if errors.Join(gotErr, wantErr) != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(*scanned, want) {
				t.Fatalf("round %d: change %d differs (%v, %v)", round, scanned.Seq, gotErr, wantErr)
			}
		}
	}
	if small, large := fileBytes(packed.Manifest()), fileBytes(plain.Manifest()); small > large/2 {
		t.Fatalf("the packed feed takes %d bytes, and the plain one %d", small, large)
	}
}

func TestErasingTakesADocumentOutOfTheDictionary(t *testing.T) {
	dir := t.TempDir()
	f := openLarge(t, dir, changefeed.Manifest{})
	secret := changefeed.Change{Op: changefeed.OpCreate, TxnEnd: true, ID: []byte("secret"), Doc: []byte(`{"card":"4111 1111 1111 1111"}`)}
	f.Append(&secret)
	expect.NoError(t, f.Flush())
	appendOrders(t, 300, rand.New(rand.NewPCG(5, 6)), f)
	untilDone(t, f.Pack)
	first := func() (dictionary, records []byte) {
		m := checkpoint(t, f)
		content, err := os.ReadFile(filepath.Join(dir, m.Files()[0].Name))
		expect.NoError(t, err)
		return content[:8+m.Segments[0].Dictionary], content[8+m.Segments[0].Dictionary:]
	}
	if dictionary, _ := first(); !bytes.Contains(dictionary, secret.Doc) {
		t.Fatal("the dictionary should have sampled the first document")
	}
	expect.NoError(t, f.Erase(func(c *changefeed.Change) bool { return string(c.ID) == "secret" }))
	if dictionary, records := first(); len(dictionary) < 1000 || bytes.Contains(append(dictionary, records...), []byte("4111 1111")) {
		t.Fatalf("with a dictionary of %d bytes, the segment is not packed or still has the document", len(dictionary))
	}
}

func TestADamagedDictionaryIsReported(t *testing.T) {
	dir := t.TempDir()
	f := openLarge(t, dir, changefeed.Manifest{})
	appendOrders(t, 300, rand.New(rand.NewPCG(5, 6)), f)
	untilDone(t, f.Pack)
	m := checkpoint(t, f)
	path := filepath.Join(dir, m.Files()[0].Name)
	content, err := os.ReadFile(path)
	content[100] ^= 1
	expect.NoError(t, errors.Join(err, f.Close(), os.WriteFile(path, content, 0o600)))
	if damage, ok := errors.AsType[*changefeed.CorruptionError](openLarge(t, dir, m).Verify()); !ok || damage.Path != path || damage.Offset != 8 {
		t.Fatalf("got %v, want damage at offset 8 of %s", damage, path)
	}
}
