package measure

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"
)

// System is a running server, or a cluster of them.
type System interface {
	// Settle returns once the work that the last turn left behind is done.
	Settle(ctx context.Context) error
	// CPU is the processor time that it has used so far.
	CPU() time.Duration
}

// Warmer is a System that reads its files through the kernel's cache.
type Warmer interface {
	// Warm brings the files back into that cache, before a turn.
	Warm() error
}

// Deferrer is a System that puts some work off until a heavy load has been over for a while.
type Deferrer interface {
	// Drain is Settle without the wait for such work to begin.
	Drain(ctx context.Context) error
}

// Contestant is one way to do the work of a row.
type Contestant struct {
	Name   string
	System System // nil for one that does nothing between its turns
	// Turn does the work for about the given time, or once if the work has a fixed size.
	Turn func(ctx context.Context, length time.Duration) (Sample, error)
}

// Contest is a plan of turns.
type Contest struct {
	Rounds int
	Length time.Duration
	WarmUp time.Duration // the length of a first turn that does not count; 0 for none
	// Patient waits for deferred work after each turn. Otherwise a turn that a rival's falls into is taken again.
	Patient bool
	Logger  *slog.Logger
	// Conditions, if set, returns more for the log of a turn that has just ended.
	Conditions func() slog.Attr
}

// Run returns a summary for each contestant. Every second round goes backwards, so that drift favours nobody.
func (c Contest) Run(ctx context.Context, contestants ...Contestant) ([]Summary, error) {
	if c.WarmUp > 0 {
		for i, contestant := range contestants {
			if _, _, err := takeTurn(ctx, contestant, c.WarmUp, nil, c.Patient && endsItsSystem(contestants[i:])); err != nil {
				return nil, err
			}
		}
	}
	samples := make([][]Sample, len(contestants))
	for round := range c.Rounds {
		order := slices.All(contestants)
		if round%2 == 1 {
			order = slices.Backward(contestants)
		}
		for i, contestant := range order {
			sample, err := c.undisturbedTurn(ctx, contestant, rivalsOf(contestant, contestants))
			if err != nil {
				return nil, err
			}
			c.logTurn(ctx, contestant, sample)
			samples[i] = append(samples[i], sample)
		}
	}
	summaries := make([]Summary, len(contestants))
	for i, contestant := range contestants {
		summaries[i] = Summarize(contestant.Name, samples[i]...)
	}
	return summaries, nil
}

func (c Contest) logTurn(ctx context.Context, contestant Contestant, sample Sample) {
	var conditions slog.Attr
	if c.Conditions != nil && c.Logger.Enabled(ctx, slog.LevelDebug) {
		conditions = c.Conditions()
	}
	c.Logger.Debug("turn", "contestant", contestant.Name, "value", figure(sample.Value), "cores", figure(sample.cores), conditions)
}

// endsItsSystem says whether the first contestant is the last of its system.
func endsItsSystem(contestants []Contestant) bool {
	return !slices.ContainsFunc(contestants[1:], func(c Contestant) bool { return c.System == contestants[0].System })
}

func (c Contest) undisturbedTurn(ctx context.Context, contestant Contestant, rivals []System) (Sample, error) {
	sample, disturbed, err := takeTurn(ctx, contestant, c.Length, rivals, c.Patient)
	if err != nil || !disturbed {
		return sample, err
	}
	c.Logger.Info("taking a turn again, since a rival was busy in it", "contestant", contestant.Name)
	for _, rival := range rivals {
		if err := c.Settle(ctx, rival); err != nil {
			return sample, err
		}
	}
	if sample, disturbed, err = takeTurn(ctx, contestant, c.Length, rivals, c.Patient); disturbed {
		c.Logger.Warn("a rival was busy again, and the turn counts", "contestant", contestant.Name)
	}
	return sample, err
}

// Warm warms a system that is a Warmer. A contest does so itself.
func Warm(system System) error {
	if warmer, warms := system.(Warmer); warms {
		return warmer.Warm()
	}
	return nil
}

// Settle waits for a system as the contest does after a turn.
func (c Contest) Settle(ctx context.Context, system System) error {
	return settle(ctx, system, c.Patient)
}

func settle(ctx context.Context, system System, patient bool) error {
	if deferrer, defers := system.(Deferrer); defers && !patient {
		return deferrer.Drain(ctx)
	}
	return system.Settle(ctx)
}

// Comparison is a row, and who decides it.
type Comparison struct {
	Row   Row
	Ours  Contestant
	Peers []Contestant
}

// Compare completes the wanted rows in one contest. Contestants of the same name share their turns.
func (c Contest) Compare(ctx context.Context, wanted func(row string) bool, comparisons []Comparison) (rows []Row, err error) {
	comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c Comparison) bool { return !wanted(c.Row.Name) })
	var contestants []Contestant
	places := map[string]int{}
	for _, comparison := range comparisons {
		for _, contestant := range append([]Contestant{comparison.Ours}, comparison.Peers...) {
			if _, entered := places[contestant.Name]; !entered {
				places[contestant.Name], contestants = len(contestants), append(contestants, contestant)
			}
		}
	}
	results, err := c.Run(ctx, contestants...)
	if err != nil {
		return nil, err
	}
	for _, comparison := range comparisons {
		var peers []Summary
		for _, peer := range comparison.Peers {
			peers = append(peers, results[places[peer.Name]])
		}
		rows = append(rows, comparison.Row.Against(results[places[comparison.Ours.Name]], peers...))
	}
	return rows, nil
}

func rivalsOf(one Contestant, all []Contestant) (rivals []System) {
	for _, other := range all {
		if other.System != nil && other.System != one.System && !slices.Contains(rivals, other.System) {
			rivals = append(rivals, other.System)
		}
	}
	return rivals
}

func takeTurn(ctx context.Context, c Contestant, length time.Duration, rivals []System, patient bool) (sample Sample, disturbed bool, err error) {
	if err := Warm(c.System); err != nil {
		return sample, false, err
	}
	start, own, before := time.Now(), cpuOf(c.System), cpuOf(rivals...)
	sample, err = c.Turn(ctx, length)
	disturbed = Busy(cpuOf(rivals...)-before, time.Since(start))
	sample.cores = float64(cpuOf(c.System)-own) / float64(time.Since(start))
	if err == nil && c.System != nil {
		err = settle(ctx, c.System, patient)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", c.Name, err)
	}
	return sample, disturbed, err
}

func cpuOf(systems ...System) (sum time.Duration) {
	for _, system := range systems {
		if system != nil {
			sum += system.CPU()
		}
	}
	return sum
}

// Busy says whether processor time used in some period is more than heartbeats and the kernel's rounding explain.
func Busy(used, period time.Duration) bool { return used > period/10+10*time.Millisecond }
