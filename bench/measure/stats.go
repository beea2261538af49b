package measure

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Sample is the outcome of one turn.
type Sample struct {
	Value     float64
	Latencies []time.Duration // of each operation, where there are any

	cores float64 // that the system kept busy
}

// Rate is the sample of a turn that did count things in the elapsed time.
func Rate(count int, elapsed time.Duration) Sample {
	return Sample{Value: float64(count) / elapsed.Seconds()}
}

// Tail is a sample whose value is the 99th percentile of the latencies, in milliseconds.
func Tail(latencies []time.Duration) Sample {
	return Sample{Value: Milliseconds(Percentile(latencies, 99)), Latencies: latencies}
}

// Summary describes all turns of one contestant.
type Summary struct {
	Name   string  `json:"name"`
	Median float64 `json:"median"`
	Spread float64 `json:"spread"`          // the range of the turns, as a share of the median
	P99    float64 `json:"p99Ms,omitempty"` // over the operations of all turns
	Turns  int     `json:"turns"`           // 0 for a fixed limit
}

// Summarize reduces one or more samples.
func Summarize(name string, samples ...Sample) Summary {
	var values []float64
	var latencies []time.Duration
	for _, sample := range samples {
		values, latencies = append(values, sample.Value), append(latencies, sample.Latencies...)
	}
	slices.Sort(values)
	last := len(values) - 1
	summary := Summary{Name: name, Median: (values[last/2] + values[(last+1)/2]) / 2, Turns: len(values)}
	if summary.Median != 0 {
		summary.Spread = (values[last] - values[0]) / summary.Median
	}
	summary.P99 = Milliseconds(Percentile(latencies, 99))
	return summary
}

// Percentile returns the least value that so many percent do not exceed, or zero if there is none.
func Percentile[T cmp.Ordered](values []T, percent float64) (value T) {
	if len(values) == 0 {
		return value
	}
	return slices.Sorted(slices.Values(values))[int(math.Ceil(percent*float64(len(values))/100))-1]
}

// Milliseconds keeps the fraction that Duration.Milliseconds drops.
func Milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
