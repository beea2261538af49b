package changefeed_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestFeedsThatShareASmallSlotCacheReadTheirOwnChanges(t *testing.T) {
	cache, random := changefeed.NewSlotCache(16<<10), rand.New(rand.NewPCG(1, 2))
	documents := []uint64{700, 1900}
	var feeds []*changefeed.Feed
	for range documents {
		f, err := changefeed.Open(t.TempDir(), changefeed.Options{SegmentBytes: 128 << 10, Slots: cache})
		expect.NoError(t, err)
		t.Cleanup(func() { expect.NoError(t, f.Close()) })
		feeds = append(feeds, f)
	}
	for round := range 8 {
		for i, f := range feeds {
			fill(t, f, 777, documents[i])
			if round%3 == 2 {
				expect.NoError(t, f.Advance(f.Last()))
				untilDone(t, f.Compact)
			}
		}
		for range 5000 {
			i := random.IntN(len(feeds))
			seq := 1 + random.Uint64N(feeds[i].Last())
			got, err := feeds[i].Get(seq)
			if seq+documents[i] <= feeds[i].Horizon() {
				if !errors.Is(err, fault.Gone) {
					t.Fatalf("feed %d: the superseded change %d gave %v", i, seq, err)
				}
			} else if want := version(seq, documents[i]); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("feed %d: change %d is %+v (%v), want %+v", i, seq, got, err, want)
			}
		}
	}
}
