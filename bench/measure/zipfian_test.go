package measure_test

import (
	"math"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/bench/measure"
)

func TestZipfianFollowsItsLawAndScattersThePopularKeys(t *testing.T) {
	const keys, draws = 100_000, 1_000_000
	zipfian, counts := measure.NewZipfian(keys), make([]int, keys)
	for i := range draws {
		counts[zipfian.At(float64(i)/draws)]++
	}
	if neighbours := counts[:10]; slices.Max(neighbours) > draws/1000 {
		t.Errorf("the first keys were drawn %v times", neighbours)
	}
	slices.Sort(counts)
	slices.Reverse(counts)
	for _, rank := range []int{1, 2, 10, 100} {
		want := draws / 26.469 / math.Pow(float64(rank), 0.99)
		if got := float64(counts[rank-1]); math.Abs(got-want) > want/8 {
			t.Errorf("rank %d was drawn %v times, and not about %.0f", rank, got, want)
		}
	}
	if counts[keys*9/10] == 0 {
		t.Error("a tenth of the keys was never drawn")
	}
}
