package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

const memoryLimitMB = 1000

// importOrders loads an empty system in each turn, and leaves the last two for the benchmarks that follow.
func (s *suite) importOrders(ctx context.Context) (_ []measure.Row, err error) {
	defer func() {
		if err != nil {
			s.closeShared()
		}
	}()
	jsonPath, err := s.save(s.orders.lines())
	if err != nil {
		return nil, err
	}
	defer os.Remove(jsonPath)
	copyPath, err := s.save(s.orders.copyLines())
	if err != nil {
		return nil, err
	}
	defer os.Remove(copyPath)
	if err := s.startPostgres(ctx); err != nil {
		return nil, err
	}
	var peaks []measure.Sample
	ours := measure.Contestant{Name: "Freshet", Turn: func(ctx context.Context, _ time.Duration) (sample measure.Sample, err error) {
		s.closeFreshet()
		if s.freshet, err = system.StartFreshet(ctx, s.binary, s.scratch, 1); err != nil {
			return sample, err
		}
		if err := system.WarmFiles(jsonPath); err != nil {
			return sample, err
		}
		start := time.Now()
		if _, err := s.freshet.Import(ctx, system.Import{Container: mainContainer, Args: []string{jsonPath}}); err != nil {
			return sample, err
		}
		sample = measure.Rate(s.documents, time.Since(start))
		peak, err := settledPeak(ctx, s.freshet, s.documents)
		peaks = append(peaks, measure.Sample{Value: peak})
		return sample, err
	}}
	theirs := measure.Contestant{Name: "PostgreSQL COPY", System: s.postgres, Turn: func(ctx context.Context, _ time.Duration) (measure.Sample, error) {
		return s.copyOrders(ctx, copyPath)
	}}
	rows, err := race(ctx, s.bulk(), measure.Row{Name: "import", Work: "`freshet import` of JSON Lines", Unit: "documents/s", Target: 1.5}, ours, theirs)
	if err != nil {
		return nil, err
	}
	if err := s.postgres.Table(mainContainer).Tidy(ctx, plannedOn()...); err != nil {
		return nil, err
	}
	memory := measure.Row{Name: "import-memory", Work: "The node's peak resident memory meanwhile", Unit: "MB"}
	return append(rows, memory.Under(measure.Summarize("Freshet", peaks...), memoryLimitMB)), s.postgres.Settle(ctx)
}

func (s *suite) copyOrders(ctx context.Context, path string) (sample measure.Sample, err error) {
	// The checkpoint lets the server recycle the log of the last turn.
	if err := s.postgres.Exec(ctx, "DROP TABLE IF EXISTS "+mainContainer, "CHECKPOINT"); err != nil {
		return sample, err
	}
	table := s.postgres.Table(mainContainer)
	if err := table.Create(ctx); err != nil {
		return sample, err
	}
	if err := system.WarmFiles(path); err != nil {
		return sample, err
	}
	file, err := os.Open(path)
	if err != nil {
		return sample, err
	}
	defer file.Close()
	start := time.Now()
	rows, err := table.Copy(ctx, file)
	if err == nil && rows != s.documents {
		err = fmt.Errorf("COPY stored %d rows of %d", rows, s.documents)
	}
	return measure.Rate(rows, time.Since(start)), err
}

// settledPeak returns the node's peak memory once the lake has caught up, and checks that all documents arrived.
func settledPeak(ctx context.Context, freshet *system.Freshet, documents int) (float64, error) {
	if err := freshet.Settle(ctx); err != nil {
		return 0, err
	}
	memory, err := freshet.Memory()
	if err != nil {
		return 0, err
	}
	return memory.Peak, checkCount(ctx, freshet, documents)
}

func checkCount(ctx context.Context, freshet *system.Freshet, want int) error {
	answer, err := freshet.Query(ctx, "SELECT count(*) FROM "+system.Database+"."+mainContainer)
	if err == nil && answer[0][0] != strconv.Itoa(want) {
		err = fmt.Errorf("%s holds %s documents, and should hold %d", mainContainer, answer[0][0], want)
	}
	return err
}

// importSparse follows sparse documents all the way to the lake, with the schema growing as they come.
func (s *suite) importSparse(ctx context.Context) ([]measure.Row, error) {
	contestant := func(name string, keys int) measure.Contestant {
		documents := generateFlat(s.documents/10, keys)
		return measure.Contestant{Name: name, Turn: func(ctx context.Context, _ time.Duration) (sample measure.Sample, err error) {
			freshet, err := system.StartFreshet(ctx, s.binary, s.scratch, 1)
			if err != nil {
				return sample, err
			}
			defer freshet.Close()
			if sample, err = importToLake(ctx, freshet, documents); err != nil {
				return sample, err
			}
			return sample, checkCount(ctx, freshet, documents.size())
		}}
	}
	row := measure.Row{Name: "import-sparse", Work: "The same documents, imported and flushed to the lake", Unit: "documents/s", Target: 1.0 / 3}
	return race(ctx, s.bulk(), row, contestant("Freshet", sparseKeys), contestant("regular documents", regularKeys))
}

// importToLake times documents from the start of their import until the lake has them.
func importToLake(ctx context.Context, freshet *system.Freshet, documents *corpus) (measure.Sample, error) {
	start := time.Now()
	_, err := freshet.Import(ctx, system.Import{Container: mainContainer, Args: []string{"--upsert"}, Stdin: documents.lines()})
	if err == nil {
		err = freshet.Flush(ctx)
	}
	return measure.Rate(documents.size(), time.Since(start)), err
}

func (s *suite) largeImport(ctx context.Context) ([]measure.Row, error) {
	documents := 5 * s.documents
	freshet, err := system.StartFreshet(ctx, s.binary, s.scratch, 1)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	command, err := freshet.Import(ctx, system.Import{Container: mainContainer, Stdin: &lineReader{size: documents, next: appendOrder}})
	if err != nil {
		return nil, err
	}
	node, err := settledPeak(ctx, freshet, documents)
	if err != nil {
		return nil, err
	}
	row := measure.Row{Name: "large-import", Unit: "MB", Work: fmt.Sprintf(
		"Peak resident memory to import %.2g GB: the node's %.0f MB and the command's %.0f MB", 5*float64(len(s.orders.data))/1e9, node, command)}
	return []measure.Row{row.Under(measure.Summarize("Freshet", measure.Sample{Value: node + command}), memoryLimitMB)}, nil
}
