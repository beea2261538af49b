package feed

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/feed/record"
	"github.com/freshetdb/freshet/test/feed/validate"
	"github.com/freshetdb/freshet/test/suite"
)

var (
	seed  = flag.Uint64("seed", 0, "the seed of the traffic; 0 picks one")
	kills = flag.Int("kills", 3, "how often the node is killed")
)

func TestPromisesHoldUnderKillsAndCompaction(t *testing.T) {
	t.Parallel()
	seed := cmp.Or(*seed, rand.Uint64())
	t.Logf("-seed %d", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	fork := func() *rand.Rand { return rand.New(rand.NewPCG(random.Uint64(), 0)) }

	node := suite.Start(t, binary, "--sync-interval", "200ms")
	node.CreateContainer("db", `{"id":"kept","partitionKey":{"paths":["/key"]}}`)
	node.CreateContainer("db", `{"id":"compacted","partitionKey":{"paths":["/key"]},"changeFeedPolicy":{"maxBytes":20000}}`)
	client := node.Client()
	recorders := map[string]*record.Recorder{}
	for _, name := range []string{"kept", "compacted"} {
		recorders[name] = &record.Recorder{Client: func() *restclient.Client { return client }, Database: "db", Container: name}
	}

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var subscribers []*record.Subscriber
	subscribe := func(container string, request wire.FeedRequest, members int, away time.Duration) {
		subscriber := recorders[container].Subscribe(request)
		subscribers = append(subscribers, subscriber)
		for range members {
			random := fork()
			running.Go(func() {
				if err := subscriber.Follow(ctx, random, away); err != nil {
					t.Errorf("%+v: %v", request, err)
				}
			})
		}
	}
	subscribe("kept", wire.FeedRequest{Group: "all", AllVersions: true}, 3, 300*time.Millisecond)
	subscribe("kept", wire.FeedRequest{Group: "latest"}, 2, 300*time.Millisecond)
	for name, recorder := range recorders {
		for range 2 {
			random := fork()
			running.Go(func() { recorder.Write(ctx, random, 3*time.Millisecond) })
		}
		subscribe(name, wire.FeedRequest{AllVersions: true}, 1, 50*time.Millisecond)
		subscribe(name, wire.FeedRequest{AllVersions: true, PartitionKey: record.Key(1)}, 1, 50*time.Millisecond)
	}
	for range *kills {
		for _, request := range []wire.FeedRequest{
			{}, {PartitionKey: record.Key(2)}, {From: wire.FromSnapshot, AllVersions: true}, {From: wire.FromNow, AllVersions: true},
		} {
			if len(subscribers) < 24 {
				subscribe("compacted", request, 1, time.Duration(1+random.IntN(3000))*time.Millisecond)
			}
		}
		time.Sleep(time.Duration(1500+random.IntN(1500)) * time.Millisecond)
		node.Kill()
		node.Restart()
	}
	awaitCompaction(t, client.Container("db", "compacted"))
	stop()
	running.Wait()

	for _, subscriber := range subscribers {
		running.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if err := subscriber.Finish(ctx); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	for name, recorder := range recorders {
		history, err := recorder.History(t.Context())
		expect.NoError(t, err)
		deliveries := 0
		for _, subscription := range history.Subscriptions {
			deliveries += len(subscription.Deliveries)
		}
		t.Logf("%s: %d transactions, %d subscriptions, %d deliveries", name, len(history.Transactions), len(history.Subscriptions), deliveries)
		if err := validate.All(history); err != nil || deliveries == 0 {
			t.Errorf("%s, with %d deliveries: %v", name, deliveries, err)
		}
	}
}

func awaitCompaction(t *testing.T, container restclient.Container) {
	t.Helper()
	expect.Eventually(t, "the first changes fall out of retention", func() bool {
		stream, err := container.Feed(t.Context(), wire.FeedRequest{From: "2000-01-01"})
		if err == nil {
			expect.NoError(t, stream.Close())
		}
		return errors.Is(err, fault.Gone)
	})
}
