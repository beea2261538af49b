package protocols

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

// loseAnswer starts a call, and returns once the node has applied it and its answer is being lost.
func loseAnswer(t *testing.T, node *suite.Node, proxy *lossyProxy, path string, call func() error) <-chan error {
	proxy.losing.Store(true)
	outcome := make(chan error, 1)
	go func() { outcome <- call() }()
	suite.Eventually(t, "the call is applied", func() error { return node.REST.Call(t.Context(), http.MethodGet, path, nil, nil) })
	return outcome
}

func TestAWriteWhoseAnswerIsLostIsAppliedOnce(t *testing.T) {
	t.Parallel()
	node, ctx := startShop(t), t.Context()
	proxy := startProxy(t, node.Addresses["grpc"])
	_, orders := connect(t, node, proxy.address)
	// Each would fail, or report something else, if it were applied twice.
	writes := map[string]func(id string) (created bool, err error){
		"create": func(id string) (bool, error) {
			result, err := orders.Create(ctx, order{id})
			return result.Created, err
		},
		"batch": func(id string) (bool, error) {
			var batch client.Batch[order]
			batch.Upsert(order{id})
			results, err := orders.Commit(ctx, &batch)
			return err == nil && results[0].Created, err
		},
		"load": func(id string) (bool, error) {
			loaded, err := orders.Load(ctx, slices.Values([]order{{id}}), client.Overwrite())
			return loaded.Created == 1, err
		},
	}
	mishaps := map[string]func(){"reset": func() {}, "SIGKILL": func() { node.Kill(); node.Restart() }}
	for kind, write := range writes {
		for name, mishap := range mishaps {
			id := kind + "-" + name
			must(orders.Groups(ctx)) // connects again
			outcome := loseAnswer(t, node, proxy, "/dbs/shop/colls/orders/docs/"+id, func() error {
				if created, err := write(id); !created {
					return errors.Join(errors.New(id+" was not answered as created"), err)
				}
				return nil
			})
			mishap()
			proxy.reset()
			if err := <-outcome; err != nil {
				t.Error(err)
			}
		}
	}
	node.WantSQL("SELECT position FROM sys.containers", fmt.Sprintf("[[%d]]", len(writes)*len(mishaps)))
}

func TestAnUnknownOutcomeIsNamed(t *testing.T) {
	t.Parallel()
	node := startShop(t)
	proxy := startProxy(t, node.Addresses["grpc"])
	c, orders := connect(t, node, proxy.address)

	ctx, cancel := context.WithCancel(t.Context())
	outcome := loseAnswer(t, node, proxy, "/dbs/shop/colls/orders/docs/a", func() error {
		_, err := orders.Create(ctx, order{"a"})
		return err
	})
	cancel()
	if err := <-outcome; !errors.Is(err, client.ErrOutcomeUnknown) || !errors.Is(err, context.Canceled) || errors.Is(err, client.ErrUnavailable) {
		t.Errorf("a write that was given up gave %v", err)
	}
	proxy.reset()
	must(orders.Read(t.Context(), "a"))

	outcome = loseAnswer(t, node, proxy, "/dbs/new", func() error { return c.CreateDatabase(t.Context(), "new") })
	proxy.reset()
	if err := <-outcome; !errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("a change with no request id gave %v", err)
	}
}

// rideOut keeps writers, a subscriber and a consumer busy through the mishaps. No call may fail, and the subscriber
// must see each write exactly once.
func rideOut(t *testing.T, orders *client.Container[order], mishaps ...func()) {
	ctx := t.Context()
	var written atomic.Int64
	var stopping atomic.Bool
	var writers, readers sync.WaitGroup
	t.Cleanup(readers.Wait)
	t.Cleanup(writers.Wait)
	for writer := range 16 {
		writers.Go(func() {
			for n := 0; !stopping.Load(); n++ {
				if result, err := orders.Upsert(ctx, order{fmt.Sprint(writer, "-", n)}); !result.Created {
					t.Errorf("write %d of writer %d was not answered as created: %v", n, writer, err)
					return
				}
				written.Add(1)
			}
		})
	}
	var followed, consumed atomic.Int64
	readers.Go(func() {
		for change, err := range orders.Feed(ctx, client.FeedOptions{AllVersions: true, Follow: true}) {
			if ctx.Err() == nil && (err != nil || change.Op != client.OpCreate || int64(change.Seq) != followed.Add(1)) {
				t.Errorf("the subscriber got %+v, %v", change, err)
				return
			}
		}
	})
	readers.Go(func() {
		seen := map[string]bool{}
		err := orders.Consume(ctx, client.ConsumeOptions{Group: "g"}, func(_ context.Context, change client.Change[order]) error {
			seen[change.ID] = true
			consumed.Store(int64(len(seen)))
			return nil
		})
		if ctx.Err() == nil {
			t.Errorf("the consumer ended: %v", err)
		}
	})
	await := func(what string, count *atomic.Int64, want int64) {
		suite.Eventually(t, what, func() error {
			if got := count.Load(); got < want {
				return fmt.Errorf("%d of %d", got, want)
			}
			return nil
		})
	}
	for _, mishap := range append(mishaps, func() { stopping.Store(true) }) {
		await("writes go on", &written, written.Load()+300)
		mishap()
	}
	writers.Wait()
	await("the subscriber has every write", &followed, written.Load())
	await("the consumer has every write", &consumed, written.Load())
}

func TestTheClientRidesOutRestarts(t *testing.T) {
	t.Parallel()
	node := startShop(t)
	_, orders := connect(t, node, node.Addresses["grpc"])
	kill := func() { node.Kill(); node.Restart() }
	rideOut(t, orders, kill, node.Restart, kill)
}

func TestTheClientFindsAnotherNode(t *testing.T) {
	for name, mishap := range map[string]func(t *testing.T, first, other *suite.Node){
		"killed":  func(_ *testing.T, first, _ *suite.Node) { first.Kill() },
		"stopped": func(_ *testing.T, first, _ *suite.Node) { check(first.Stop()) },
		"hung":    func(_ *testing.T, first, _ *suite.Node) { check(syscall.Kill(first.PID(), syscall.SIGSTOP)) },
		"without a leader": func(t *testing.T, first, other *suite.Node) {
			var cluster wire.Cluster
			check(other.REST.Call(t.Context(), http.MethodGet, "/cluster", nil, &cluster))
			member := cluster.Members[slices.IndexFunc(cluster.Members, func(m wire.Member) bool { return m.URL == first.URL() })]
			other.Send(http.MethodDelete, "/members/"+member.ID, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := startShop(t)
			var other *suite.Node
			for range 2 {
				joiner := must(process.NewNode(binary, filepath.Join(t.TempDir(), "data"), "--join", first.URL()))
				joiner.Key, joiner.Env = first.Key, []string{"FRESHET_KEY=" + first.Key}
				other = suite.Run(t, joiner)
			}
			_, orders := connect(t, first, first.Addresses["grpc"])
			rideOut(t, orders, func() { mishap(t, first, other) })
		})
	}
}
