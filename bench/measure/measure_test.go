package measure_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
)

func millisecondsUpTo(n int) (latencies []time.Duration) {
	for i := n; i > 0; i-- {
		latencies = append(latencies, time.Duration(i)*time.Millisecond)
	}
	return latencies
}

func TestSummarize(t *testing.T) {
	for name, c := range map[string]struct {
		samples []measure.Sample
		want    measure.Summary
	}{
		"one turn":   {[]measure.Sample{{Value: 7}}, measure.Summary{Median: 7, Turns: 1}},
		"odd turns":  {[]measure.Sample{{Value: 30}, {Value: 8}, {Value: 10}}, measure.Summary{Median: 10, Spread: 2.2, Turns: 3}},
		"even turns": {[]measure.Sample{{Value: 4}, {Value: 1}, {Value: 9}, {Value: 6}}, measure.Summary{Median: 5, Spread: 1.6, Turns: 4}},
		"zero":       {[]measure.Sample{{}, {}}, measure.Summary{Turns: 2}},
		"p99 of 100": {[]measure.Sample{measure.Tail(millisecondsUpTo(100))}, measure.Summary{Median: 99, P99: 99, Turns: 1}},
		"p99 of few": {[]measure.Sample{measure.Tail(millisecondsUpTo(5))}, measure.Summary{Median: 5, P99: 5, Turns: 1}},
		"p99 pooled": {
			[]measure.Sample{{Value: 1, Latencies: millisecondsUpTo(150)}, {Value: 1, Latencies: millisecondsUpTo(50)}},
			measure.Summary{Median: 1, P99: 148, Turns: 2},
		},
	} {
		if got := measure.Summarize("", c.samples...); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestRowsTakeTheFastestPeerAndMarkAMiss(t *testing.T) {
	row := measure.Row{Name: "n", Work: "w", Unit: "ops/s", Target: 2}
	ours := measure.Summary{Median: 12345, Spread: 0.1, P99: 1.234, Turns: 3}
	got := row.Against(ours, measure.Summary{Name: "slow", Median: 10}, measure.Summary{Name: "fast, untuned", Median: 500},
		measure.Summary{Name: "fast", Median: 10000}).Markdown()
	if want := "| `n` | w | 12,300 ops/s, spread 10%, p99 1.23 ms | fast: 10,000 ops/s; slow: 10 ops/s | **1.23** | 2, missed |"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if limited := row.Under(measure.Summary{Median: 250}, 1000); limited.Ratio != 4 || limited.Target != 1 {
		t.Errorf("a quarter of the limit gave %+v", limited)
	}
}

func TestGeometricMeanKeepsItsParts(t *testing.T) {
	part := func(name string, ours float64, peer measure.Summary) measure.Row {
		return measure.Row{Name: name, Unit: "q/s", Target: 9}.Against(measure.Summary{Median: ours}, peer)
	}
	got := measure.GeometricMean(measure.Row{Name: "n", Work: "w", Unit: "q/s", Target: 5},
		part("one", 2, measure.Summary{Name: "a", Median: 1}), part("two", 72, measure.Summary{Name: "b", Median: 9})).Markdown()
	want := "| `n` | w | 12 q/s | the faster peer in each: 3 q/s | **4** | 5, missed |\n" +
		"| | one | 2 q/s | a: 1 q/s | 2 | |\n| | two | 72 q/s | b: 9 q/s | 8 | |"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLoadBesideKeepsTheBackgroundUpUntilTheLastOperationEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := measure.Load{Callers: 1, Operation: func(context.Context, int) error {
			time.Sleep(3005 * time.Millisecond)
			return nil
		}}
		paced := measure.Load{Callers: 4, PerSecond: 100, Operation: func(context.Context, int) error { return nil }}
		front, back, err := slow.Beside(t.Context(), time.Second, paced)
		if err != nil || len(front.Latencies) != 1 || len(back.Latencies) < 300 || len(back.Latencies) > 304 {
			t.Errorf("got %d and %d operations, %v", len(front.Latencies), len(back.Latencies), err)
		}
		broken := errors.New("broken")
		paced.Operation = func(context.Context, int) error { return broken }
		if _, _, err := slow.Beside(t.Context(), time.Second, paced); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	})
}

func TestGrowthIgnoresTheFirstHalfAndASingleSpike(t *testing.T) {
	chart := measure.Chart{Panels: []measure.Panel{{Title: "disk", Lines: []measure.Line{{Name: "level"}, {Name: "rising"}}}}}
	for i, level := range []float64{1, 2, 3, 4, 5, 6, 7, 7, 7, 7, 90, 7} {
		chart.Add(time.Duration(i)*time.Minute, level, float64(i+1))
	}
	if name, growth := chart.SteepestGrowth(); name != "disk: rising" || growth != 11.0/8 {
		t.Errorf("got %s, %v", name, growth)
	}
}

func TestLoadChargesAStallToEveryRequestThatItDelays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		sample, err := measure.Load{Callers: 1, PerSecond: 10, Operation: func(context.Context, int) error {
			if calls++; calls == 1 {
				time.Sleep(300 * time.Millisecond)
			}
			return nil
		}}.Run(t.Context(), time.Second)
		if err != nil || len(sample.Latencies) != 9 || sample.Latencies[1] != 200*time.Millisecond || sample.Latencies[3] != 0 {
			t.Errorf("got %v, %v", sample, err)
		}
	})
}

func TestLoadCountsAllCallersAndStopsAtAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failing atomic.Bool
		broken := errors.New("broken")
		load := measure.Load{Callers: 4, Operation: func(_ context.Context, caller int) error {
			time.Sleep(10 * time.Millisecond)
			if failing.Load() && caller == 2 {
				return broken
			}
			return nil
		}}
		if sample, err := load.Run(t.Context(), time.Second); err != nil || sample.Value != 400 {
			t.Errorf("got %v a second, %v", sample.Value, err)
		}
		failing.Store(true)
		if sample, err := load.Run(t.Context(), time.Second); !errors.Is(err, broken) || len(sample.Latencies) > 8 {
			t.Errorf("got %d operations, %v", len(sample.Latencies), err)
		}
	})
}

type recorder struct {
	events *strings.Builder
	cpu    time.Duration
}

func (r *recorder) CPU() time.Duration { return r.cpu }

func (r *recorder) Settle(context.Context) error {
	_, err := r.events.WriteString(" ")
	return err
}

type deferrer struct{ recorder }

func (d *deferrer) Drain(context.Context) error {
	_, err := d.events.WriteString(".")
	return err
}

func TestOnlyAPatientContestWaitsForDeferredWorkAfterEachTurn(t *testing.T) {
	for patient, want := range map[bool]string{true: "a a ", false: "a.a."} {
		var events strings.Builder
		contest := measure.Contest{Rounds: 2, Patient: patient, Logger: slog.New(slog.DiscardHandler)}
		_, err := contest.Run(t.Context(), measure.Contestant{System: &deferrer{recorder{events: &events}}, Turn: func(context.Context, time.Duration) (measure.Sample, error) {
			events.WriteString("a")
			return measure.Sample{}, nil
		}})
		if err != nil || events.String() != want {
			t.Errorf("patient %t: got %q, %v", patient, events.String(), err)
		}
	}
}

func TestContestInterleavesAndRetakesADisturbedTurn(t *testing.T) {
	var events strings.Builder
	systems, turn := map[string]*recorder{"a": {events: &events}, "b": {events: &events}}, 0
	contestant := func(name string) measure.Contestant {
		return measure.Contestant{Name: name, System: systems[name], Turn: func(context.Context, time.Duration) (measure.Sample, error) {
			events.WriteString(name)
			if turn++; turn == 3 {
				systems["b"].cpu += time.Hour
			}
			return measure.Sample{Value: float64(turn)}, nil
		}}
	}
	contest := measure.Contest{Rounds: 2, WarmUp: 1, Logger: slog.New(slog.DiscardHandler)}
	got, err := contest.Run(t.Context(), contestant("a"), contestant("b"))
	if err != nil || events.String() != "a b a  a b b a " || got[0].Median != (4+7)/2.0 || got[1].Median != (5+6)/2.0 {
		t.Errorf("turns %q gave %+v, %v", events.String(), got, err)
	}
}
