package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/orders"
)

// deltaLog follows the commits of a table as any other reader would.
type deltaLog struct {
	dir      string
	version  int // the next to read
	position int // of the last change in the table
}

// advance reads the commits that have appeared.
func (l *deltaLog) advance() error {
	for ; ; l.version++ {
		commit, err := os.ReadFile(filepath.Join(l.dir, "_delta_log", fmt.Sprintf("%020d.json", l.version)))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		for line := range bytes.Lines(commit) {
			var action struct {
				Txn struct {
					AppID   string
					Version int
				}
			}
			if err := json.Unmarshal(line, &action); err != nil {
				return err
			}
			if action.Txn.AppID == "freshet" {
				l.position = action.Txn.Version
			}
		}
	}
}

// delaysToLake runs the load, and returns for each write the time from its acknowledgement to the commit that holds it.
// Positions are dense, so the nth acknowledgement is paired with the nth position.
func (l *deltaLog) delaysToLake(ctx context.Context, load measure.Load, length time.Duration) ([]time.Duration, error) {
	if err := l.advance(); err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	var acknowledged, committed []time.Time
	write, first, written := load.Operation, l.position, make(chan struct{})
	load.Operation = func(ctx context.Context, caller int) error {
		err := write(ctx, caller)
		mutex.Lock()
		defer mutex.Unlock()
		acknowledged = append(acknowledged, time.Now())
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, length+time.Minute, errors.New("the lake did not get every write within a minute"))
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(written)
		_, err := keepPace(ctx, load, length)
		return err
	})
	group.Go(func() error {
		for total := -1; total < 0 || len(committed) < total; {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-written:
				total = len(acknowledged)
			default:
			}
			time.Sleep(5 * time.Millisecond)
			if err := l.advance(); err != nil {
				return err
			}
			committed = append(committed, slices.Repeat([]time.Time{time.Now()}, l.position-first-len(committed))...)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	delays := make([]time.Duration, len(acknowledged))
	for i, at := range acknowledged {
		delays[i] = committed[i].Sub(at)
	}
	return delays, nil
}

func restartWith(ctx context.Context, freshet *system.Freshet, flags []string) error {
	node := freshet.Nodes[0]
	if err := node.Stop(); err != nil {
		return err
	}
	node.Flags = flags
	if err := node.Start(ctx); err != nil {
		return err
	}
	return freshet.Settle(ctx)
}

func (s *suite) lakeLatency(ctx context.Context) (_ []measure.Row, err error) {
	if err := s.loadFreshet(ctx); err != nil {
		return nil, err
	}
	flags := s.freshet.Nodes[0].Flags
	defer func() {
		if restoring := restartWith(ctx, s.freshet, flags); restoring != nil {
			s.closeFreshet()
			err = errors.Join(err, restoring)
		}
	}()
	if err := restartWith(ctx, s.freshet, slices.Concat(flags, []string{"--sync-interval", "1s"})); err != nil {
		return nil, err
	}
	container, err := s.freshet.Container(ctx, mainContainer)
	if err != nil {
		return nil, err
	}
	log, load := &deltaLog{dir: s.freshet.TableDir(mainContainer)}, pacedUpserting(container, s.orders, 5000)
	contest := s.writing()
	contest.WarmUp, contest.Length = 0, max(contest.Length, 3*time.Second)
	results, err := contest.Run(ctx, measure.Contestant{Name: "Freshet", Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		delays, err := log.delaysToLake(ctx, load, length)
		return measure.Tail(delays), err
	}})
	if err != nil {
		return nil, err
	}
	row := measure.Row{Name: "lake-latency", Work: "From acknowledgement to lake commit at p99, 5,000 writes a second, `--sync-interval 1s`", Unit: "ms"}
	return []measure.Row{row.Under(results[0], 2000)}, nil
}

func (s *suite) lakeUpdates(ctx context.Context) ([]measure.Row, error) {
	if err := s.loadFreshet(ctx); err != nil {
		return nil, err
	}
	defer s.closeFreshet() // its orders are no longer those of the corpus
	path, err := s.save(s.orders.lines())
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	table, err := system.StartDeltalake(ctx, s.peers[deltalake], s.scratch, path)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	if err := table.Settle(ctx); err != nil {
		return nil, err
	}
	// At full size, what one sync interval gathers at 5,000 writes a second.
	batchSize := s.documents / 40
	ourBatches, theirBatches := 0, 0
	ours := func(ctx context.Context, _ time.Duration) (measure.Sample, error) {
		ourBatches++
		return importToLake(ctx, s.freshet, s.changes(batchSize, ourBatches))
	}
	theirs := func(context.Context, time.Duration) (measure.Sample, error) {
		theirBatches++
		path, err := s.save(s.changes(batchSize, theirBatches).lines())
		if err != nil {
			return measure.Sample{}, err
		}
		defer os.Remove(path)
		elapsed, err := table.Merge(path)
		return measure.Rate(batchSize, elapsed), err
	}
	row := measure.Row{Name: "lake-updates", Unit: "changes/s", Target: 2, Work: fmt.Sprintf("Random updates into the Delta table, %s at a time", count(batchSize))}
	// With no System a turn is never taken again, so both get the same batches.
	rows, err := race(ctx, s.bulk(), row, s.settling("Freshet", s.freshet, ours), s.settling("deltalake MERGE", table, theirs))
	if err != nil {
		return nil, err
	}
	ourTotals, err := s.freshet.Query(ctx, "SELECT status, count(*), CAST(round(sum(total) * 100) AS BIGINT) FROM shop.orders GROUP BY 1 ORDER BY 1")
	if err != nil {
		return nil, err
	}
	theirTotals, err := table.Totals()
	if err != nil {
		return nil, err
	}
	return rows, checkAnswers(ourTotals, theirTotals)
}

func (s *suite) settling(name string, on measure.System, turn func(context.Context, time.Duration) (measure.Sample, error)) measure.Contestant {
	return measure.Contestant{Name: name, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		if err := measure.Warm(on); err != nil {
			return measure.Sample{}, err
		}
		sample, err := turn(ctx, length)
		if err != nil {
			return sample, err
		}
		return sample, s.settle(ctx, on)
	}}
}

// changes returns wholly new versions of some distinct orders, which depend on the revision alone.
func (s *suite) changes(size, revision int) *corpus {
	chosen := rand.New(rand.NewPCG(uint64(revision), 0)).Perm(s.documents)
	return generate(size, func(dst []byte, i int) []byte { return orders.Append(dst, chosen[i], revision) })
}
