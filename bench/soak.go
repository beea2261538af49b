package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

const (
	soakRate    = 5000
	soakSamples = 127  // a prime, so that samples fall in every phase of the sync
	soakGrowth  = 1.25 // the most that still counts as level
)

func (s *suite) soakLength() time.Duration { return cmp.Or(s.duration, 20*time.Minute) }

func (s *suite) soak(ctx context.Context) ([]measure.Row, error) {
	freshet, err := system.StartFreshet(ctx, s.binary, s.scratch, 1)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	if err := freshet.CreateContainer(ctx, map[string]any{
		"id": mainContainer, "changeFeedPolicy": map[string]int{"retentionDuration": 1}, "lake": map[string]int{"timeTravelSeconds": 60},
	}); err != nil {
		return nil, err
	}
	if err := s.fillContainer(ctx, freshet, mainContainer, s.orders); err != nil {
		return nil, err
	}
	container, err := freshet.Container(ctx, mainContainer)
	if err != nil {
		return nil, err
	}
	answer, err := freshet.Query(ctx, freshetGroupBy)
	if err != nil {
		return nil, err
	}
	chart := &measure.Chart{
		Title: fmt.Sprintf("%s random updates a second on %s documents", count(soakRate), count(s.documents)),
		Panels: []measure.Panel{
			{Title: "Data files", Lines: []measure.Line{{Name: "in the table"}, {Name: "on disk"}}},
			{Title: "Disk (MB)", Lines: []measure.Line{{Name: "store and log"}, {Name: "lake"}}},
			{Title: "Resident memory (MB)", Lines: []measure.Line{{Name: "memory"}}},
			{Title: "GROUP BY (ms)", Lines: []measure.Line{{Name: "query time"}}},
		},
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		_, err := keepPace(running, pacedUpserting(container, s.orders, soakRate), s.soakLength())
		return err
	})
	group.Go(func() error { return s.watchSoak(running, freshet, answer, chart) })
	err = group.Wait()
	if len(chart.Minutes) > 0 { // the plot of a failed soak tells why it failed
		err = errors.Join(err, s.savePlot("soak.svg", chart.Save))
	}
	if err != nil {
		return nil, err
	}
	name, growth := chart.SteepestGrowth()
	row := measure.Row{Name: "soak", Unit: "times", Work: fmt.Sprintf(
		"Growth from the third to the last quarter of %v of updates, in the line that grew most (%s)", s.soakLength(), name)}
	return []measure.Row{row.Under(measure.Summarize("Freshet", measure.Sample{Value: growth}), soakGrowth)}, nil
}

func (s *suite) watchSoak(ctx context.Context, freshet *system.Freshet, want system.Answer, chart *measure.Chart) error {
	ticker, start := time.NewTicker(max(s.soakLength()/soakSamples, time.Second)), time.Now()
	defer ticker.Stop()
	for time.Since(start) < s.soakLength() {
		asked := time.Now()
		answer, err := freshet.Query(ctx, freshetGroupBy)
		if err != nil {
			return err
		}
		queryTime := time.Since(asked)
		status, statusErr := freshet.Status(ctx)
		memory, memoryErr := freshet.Memory()
		store, storeErr := usageOf(freshet.Nodes[0].Data)
		lake, lakeErr := usageOf(freshet.TableDir(mainContainer))
		if err := errors.Join(checkAnswers(answer, want), statusErr, memoryErr, storeErr, lakeErr); err != nil {
			return err
		}
		values := []float64{
			float64(status.Containers[0].LakeFiles), lake.dataFiles, store.megabytes, lake.megabytes, memory.Resident, measure.Milliseconds(queryTime),
		}
		chart.Add(asked.Sub(start), values...)
		s.logger.Debug("sample", "values", values)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
	return nil
}
