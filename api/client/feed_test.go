package client_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/internal/expect"
)

func TestFeedStartsFiltersAndMarks(t *testing.T) {
	_, orders := open[Order](t, "/customer")
	ctx := t.Context()
	var batch client.Batch[Order]
	batch.Create(Order{ID: "1", Customer: "ann"})
	batch.Create(Order{ID: "2", Customer: "ann"})
	must(orders.Commit(ctx, &batch))
	must(orders.Create(ctx, Order{ID: "3", Customer: "bob"}))
	must(orders.Replace(ctx, Order{ID: "1", Customer: "ann"}))

	var all []client.Change[Order]
	read := func(options client.FeedOptions) string {
		var seen []string
		for change, err := range orders.Feed(ctx, options) {
			check(err)
			all, seen = append(all, change), append(seen, fmt.Sprint(change.Op, " ", change.ID, " ", change.TxnContinues))
		}
		return strings.Join(seen, ", ")
	}
	for _, got := range [][2]string{
		{read(client.FeedOptions{AllVersions: true}), "create 1 true, create 2 false, create 3 false, replace 1 false"},
		{read(client.FeedOptions{}), "create 2 false, create 3 false, replace 1 false"},
		{read(client.FeedOptions{PartitionKey: []any{"bob"}}), "create 3 false"},
		{read(client.FeedOptions{From: all[2].Token}), "replace 1 false"},
		{read(client.FeedOptions{From: client.At(all[3].Time)}), "replace 1 false"},
		{read(client.FeedOptions{From: client.Now}), ""},
	} {
		if got[0] != got[1] {
			t.Errorf("got %q, want %q", got[0], got[1])
		}
	}
}

func TestFeedEndsWithItsError(t *testing.T) {
	c, orders := open[Order](t)
	must(orders.Create(t.Context(), Order{ID: "1"}))
	follow, nothing := client.FeedOptions{Follow: true}, func() {}
	expect.ErrorIs(t, lastError(orders.Feed(t.Context(), client.FeedOptions{From: "nonsense", Follow: true}), nothing), client.ErrInvalid)
	if err := lastError(client.ContainerOf[int](c, t.Name(), "orders").Feed(t.Context(), follow), nothing); !strings.Contains(fmt.Sprint(err), `the document "1"`) {
		t.Errorf("a document that cannot be decoded gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	expect.ErrorIs(t, lastError(orders.Feed(ctx, follow), cancel), context.Canceled)
	expect.ErrorIs(t, lastError(orders.Feed(t.Context(), follow), func() { check(c.Close()) }), client.ErrClosed)
}

func lastError[T any](all iter.Seq2[T, error], afterEach func()) (last error) {
	for _, last = range all {
		afterEach()
	}
	return last
}

func TestAFailedTransactionIsHandedOutAgainWhole(t *testing.T) {
	_, orders := open[Order](t, "/customer")
	must(orders.Create(t.Context(), Order{ID: "1"}))
	var batch client.Batch[Order]
	batch.Create(Order{ID: "2"})
	batch.Create(Order{ID: "3"})
	must(orders.Commit(t.Context(), &batch))

	var seen []string
	consume := func(failure error) error {
		return orders.Consume(t.Context(), client.ConsumeOptions{Group: "g", StopAtPresent: true}, func(_ context.Context, change client.Change[Order]) error {
			if seen = append(seen, change.ID); change.ID == "3" {
				return failure
			}
			return nil
		})
	}
	// The handler's own errors end the consumer, even of a kind that would make it rejoin.
	expect.ErrorIs(t, consume(client.ErrPreconditionFailed), client.ErrPreconditionFailed)
	if group := must(orders.Groups(t.Context()))[0]; group.Members != 0 || group.LagChanges != 2 {
		t.Errorf("got %+v", group)
	}
	check(consume(nil))
	check(consume(nil))
	if want := []string{"1", "2", "3", "2", "3"}; !slices.Equal(seen, want) {
		t.Errorf("got %v, want %v", seen, want)
	}
}

func TestConsumersShareTheChangesAndFollowAReset(t *testing.T) {
	_, orders := open[Order](t)
	const total = 400
	handled := make(chan string)
	var shares [2]atomic.Int64
	var consumers sync.WaitGroup
	for i := range shares {
		consumers.Go(func() {
			expect.ErrorIs(t, orders.Consume(t.Context(), client.ConsumeOptions{Group: "g"}, func(_ context.Context, change client.Change[Order]) error {
				shares[i].Add(1)
				handled <- change.ID
				return nil
			}), client.ErrNotFound)
		})
	}
	awaitGroup := func(reached func(client.Group) bool) {
		for !slices.ContainsFunc(must(orders.Groups(t.Context())), reached) {
			time.Sleep(5 * time.Millisecond)
		}
	}
	awaitAll := func() {
		for distinct := map[string]bool{}; len(distinct) < total; {
			distinct[<-handled] = true
		}
		awaitGroup(func(group client.Group) bool { return group.Members == len(shares) && group.LagChanges == 0 })
	}
	awaitGroup(func(group client.Group) bool { return group.Members == len(shares) })
	must(orders.Load(t.Context(), numbered(total)))
	awaitAll()
	if a, b := shares[0].Load(), shares[1].Load(); a == 0 || b == 0 || a+b != total {
		t.Errorf("the consumers handled %d and %d changes", a, b)
	}
	check(orders.ResetGroup(t.Context(), "g", client.Beginning))
	awaitAll()
	check(orders.DeleteGroup(t.Context(), "g"))
	consumers.Wait()
}

func TestAStuckHandlerLosesItsShare(t *testing.T) {
	t.Parallel()
	_, orders := open[Order](t)
	must(orders.Create(t.Context(), Order{ID: "1"}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stuck, released := make(chan struct{}), make(chan error)
	go func() {
		released <- orders.Consume(ctx, client.ConsumeOptions{Group: "g", HandlerLimit: time.Nanosecond}, func(ctx context.Context, _ client.Change[Order]) error {
			close(stuck)
			<-ctx.Done()
			return ctx.Err()
		})
	}()
	<-stuck
	errTakenOver := errors.New("taken over")
	expect.ErrorIs(t, orders.Consume(ctx, client.ConsumeOptions{Group: "g"}, func(context.Context, client.Change[Order]) error { return errTakenOver }), errTakenOver)
	cancel()
	expect.ErrorIs(t, <-released, context.Canceled)
}

func TestASlowHandlerKeepsItsShare(t *testing.T) {
	t.Parallel()
	_, orders := open[Order](t)
	must(orders.Create(t.Context(), Order{ID: "1"}))
	check(orders.Consume(t.Context(), client.ConsumeOptions{Group: "g", StopAtPresent: true}, func(ctx context.Context, _ client.Change[Order]) error {
		pastTheLease, cancel := context.WithTimeout(ctx, 7*time.Second)
		defer cancel()
		expect.ErrorIs(t, orders.Consume(pastTheLease, client.ConsumeOptions{Group: "g"}, func(context.Context, client.Change[Order]) error {
			return errors.New("the change was handed out twice")
		}), context.DeadlineExceeded)
		return nil
	}))
}
