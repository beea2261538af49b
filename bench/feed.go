package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

// subscribers follow feeds from the present on.
type subscribers struct {
	ctx    context.Context
	cancel context.CancelFunc
	group  errgroup.Group
}

func newSubscribers(ctx context.Context) *subscribers {
	s := &subscribers{}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s
}

// add returns once the node has the subscription. Each change goes to receive, with the time of its commit.
func (s *subscribers) add(container system.Container, key []any, receive func(committed time.Time) error) {
	started := make(chan struct{})
	start := sync.OnceFunc(func() { close(started) })
	s.group.Go(func() error {
		defer start()
		for part, err := range container.FeedParts(s.ctx, client.FeedOptions{From: client.Now, Follow: true, AllVersions: true, OmitPrevious: true, PartitionKey: key}) {
			if s.ctx.Err() != nil {
				return nil
			}
			if err != nil {
				return err
			}
			start()
			for _, change := range part.Changes {
				if err := receive(change.Time); err != nil {
					return err
				}
			}
		}
		return s.ctx.Err()
	})
	<-started
}

// end cancels all subscriptions, and returns the first error that any had.
func (s *subscribers) end() error {
	s.cancel()
	if err := s.group.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// withSubscribers returns two contestants that take plain's turns among 1,000 subscribers who get nothing: the first
// while they follow another container, the second while each follows a key of the busy one that nobody writes.
func (s *suite) withSubscribers(ctx context.Context, plain measure.Contestant) (idle, filtered measure.Contestant, err error) {
	const quietContainer, connections, each = "quiet", 10, 100
	if err := s.freshet.CreateContainer(ctx, map[string]any{"id": quietContainer}); err != nil {
		return idle, filtered, err
	}
	among := func(name, container string, key func(n int) []any) (measure.Contestant, error) {
		containers := make([]system.Container, connections)
		for i := range containers {
			if containers[i], err = s.freshet.Container(ctx, container); err != nil {
				return measure.Contestant{}, err
			}
		}
		return measure.Contestant{Name: name, System: plain.System, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
			waiting := newSubscribers(ctx)
			for n := range connections * each {
				waiting.add(containers[n%connections], key(n), func(time.Time) error { return errors.New("an idle subscriber got a change") })
			}
			sample, err := plain.Turn(ctx, length)
			return sample, errors.Join(err, waiting.end())
		}}, nil
	}
	if idle, err = among("Freshet, idle subscribers", quietContainer, func(int) []any { return nil }); err != nil {
		return idle, filtered, err
	}
	filtered, err = among("Freshet, filtered subscribers", mainContainer, func(n int) []any { return []any{"quiet-" + strconv.Itoa(n)} })
	return idle, filtered, err
}

func (s *suite) feedLatency(ctx context.Context) ([]measure.Row, error) {
	if err := s.loadFreshet(ctx); err != nil {
		return nil, err
	}
	writer, err := s.freshet.Container(ctx, mainContainer)
	if err != nil {
		return nil, err
	}
	reader, err := s.freshet.Container(ctx, mainContainer)
	if err != nil {
		return nil, err
	}
	const perSecond = 1000
	turn := func(ctx context.Context, length time.Duration) (sample measure.Sample, err error) {
		delays, subscriber := make(chan time.Duration, 2*perSecond*int(1+length.Seconds())), newSubscribers(ctx)
		defer func() { err = errors.Join(err, subscriber.end()) }()
		subscriber.add(reader, nil, func(committed time.Time) error {
			delays <- time.Since(committed)
			return nil
		})
		writes, err := keepPace(ctx, pacedUpserting(writer, s.orders, perSecond), length)
		var all []time.Duration
		for err == nil && len(all) < writes {
			select {
			case delay := <-delays:
				all = append(all, delay)
			case <-time.After(10 * time.Second):
				err = fmt.Errorf("the subscriber got %d changes of %d", len(all), writes)
			}
		}
		return measure.Tail(all), err
	}
	results, err := s.writingLightly().Run(ctx, measure.Contestant{Name: "Freshet", System: s.freshet, Turn: turn})
	if err != nil {
		return nil, err
	}
	row := measure.Row{Name: "feed-latency", Work: "From commit to subscriber at p99, 1,000 writes a second", Unit: "ms"}
	return []measure.Row{row.Under(results[0], 10)}, nil
}

// backlogCheck demands the documents of a corpus in order. Comparing one in a thousand whole keeps it cheap.
type backlogCheck struct {
	want     *corpus
	received int
	err      error
}

func (c *backlogCheck) receive(id string, document []byte) {
	if n := c.received; n < c.want.size() && c.err == nil {
		if wantID, want := c.want.entry(n); id != wantID || n%1000 == 0 && !sameDocument(document, want) {
			c.err = fmt.Errorf("change %d should be %s, and is %s", n, want, document)
		}
	}
	c.received++
}

func readingBacklog(name string, on measure.System, want *corpus, read func(context.Context, *backlogCheck) error) measure.Contestant {
	return measure.Contestant{Name: name, System: on, Turn: func(ctx context.Context, _ time.Duration) (measure.Sample, error) {
		check, start := &backlogCheck{want: want}, time.Now()
		err := errors.Join(read(ctx, check), check.err)
		if err == nil && check.received != want.size() {
			err = fmt.Errorf("got %d changes of %d", check.received, want.size())
		}
		return measure.Rate(check.received, time.Since(start)), err
	}}
}

// feedBacklog has a PostgreSQL of its own, so that the other rows spare theirs the cost of wal_level=logical.
func (s *suite) feedBacklog(ctx context.Context) ([]measure.Row, error) {
	changes := s.orders.first(200_000)
	freshet, err := s.startFreshet(ctx, 1, changes)
	if err != nil {
		return nil, err
	}
	defer freshet.Close()
	container, err := freshet.Container(ctx, mainContainer)
	if err != nil {
		return nil, err
	}
	options := system.PostgresOptions{Connections: 1, Settings: []string{"wal_level=logical", "logical_decoding_work_mem=1GB"}}
	server, err := system.StartPostgres(ctx, s.peers[postgres], s.scratch, options)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	slot, err := publishChanges(ctx, server.Table(mainContainer), changes)
	if err != nil {
		return nil, err
	}
	if err := server.Settle(ctx); err != nil {
		return nil, err
	}
	ours := readingBacklog("Freshet", freshet, changes, func(ctx context.Context, check *backlogCheck) error {
		for change, err := range container.Feed(ctx, client.FeedOptions{AllVersions: true, OmitPrevious: true}) {
			if err != nil {
				return err
			}
			check.receive(change.ID, change.Document)
		}
		return nil
	})
	theirs := readingBacklog("PostgreSQL pgoutput", server, changes, func(ctx context.Context, check *backlogCheck) error {
		return slot.Decode(ctx, changes.size(), check.receive)
	})
	row := measure.Row{Name: "feed-backlog", Work: fmt.Sprintf("Reading a backlog of %s changes", count(changes.size())), Unit: "changes/s", Target: 2}
	return race(ctx, s.reading(), row, ours, theirs)
}

// publishChanges commits a thousand rows at a time: decoding then pays little for transactions, and holds little.
func publishChanges(ctx context.Context, table *system.Table, changes *corpus) (slot system.Slot, err error) {
	if err := table.Create(ctx); err != nil {
		return slot, err
	}
	slot, err = table.Publish(ctx)
	for done := 0; done < changes.size() && err == nil; done += 1000 {
		lines := changes.first(done + 1000).copyLines()
		lines.done = done
		_, err = table.Copy(ctx, lines)
	}
	return slot, err
}
