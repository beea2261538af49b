package duckdb

import (
	"math/rand/v2"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

func TestKeepLiveInAnyOrder(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		deleted := []*roaring.Bitmap{nil, roaring.New(), roaring.New()}
		for range random.IntN(3000) {
			deleted[1].Add(63000 + random.Uint32N(5000))
		}
		deleted[2].AddRange(64000, 66000)
		deleted[2].RunOptimize()
		length, stride := 1+random.IntN(2048), 1+random.Int64N(3)
		files, rows, live := make([]uint64, length), make([]int64, length), make([]bool, length)
		for i := range rows {
			if i == 0 || random.IntN(500) == 0 {
				files[i], rows[i] = random.Uint64N(3), 62000+random.Int64N(6000)
			} else {
				files[i], rows[i] = files[i-1], rows[i-1]+1+random.Int64N(stride)
			}
		}
		if err := keepLive(deleted, files, rows, live); err != nil {
			t.Fatal(err)
		}
		for i, row := range rows {
			if want := deleted[files[i]] == nil || !deleted[files[i]].ContainsInt(int(row)); live[i] != want {
				t.Fatalf("seed %d: row %d of file %d is live: %t", seed, row, files[i], live[i])
			}
		}
	}
}
