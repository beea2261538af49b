package importer

import "testing"

func TestLedgerFindsTheFirstPlaceAfterSpilling(t *testing.T) {
	l := newLedger(t.TempDir())
	defer l.close()
	const count = 2000
	identity := func(i int64) uint64 { return uint64(i%3)<<32 | uint64(i) }
	for round := range int32(2) {
		for i := range int64(count) {
			if err := l.add(identity(i), place{round, 1<<40 + i, i}); err != nil {
				t.Fatal(err)
			}
		}
	}
	for i := range int64(count + 1) {
		if at, found, err := l.find(identity(i)); err != nil || found != (i < count) || found && at != (place{0, 1<<40 + i, i}) {
			t.Fatalf("%d: got %+v, %t, %v", i, at, found, err)
		}
	}
}
