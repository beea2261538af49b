package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/internal/expect"
)

func TestNumbersAndTextComeBackExactly(t *testing.T) {
	c, loose := open[map[string]any](t)
	const digits = json.Number("123456789012345678901234567890.000000001")
	must(loose.Create(t.Context(), map[string]any{"id": "a", "big": digits, "text": "<&>"}))
	if got := must(loose.Read(t.Context(), "a")).Value["big"]; got != digits {
		t.Errorf("got %#v", got)
	}
	raw := must(client.ContainerOf[json.RawMessage](c, t.Name(), "orders").Read(t.Context(), "a")).Value
	if !strings.HasPrefix(string(raw), `{"big":`+string(digits)+`,"id":"a","text":"<&>","_rid"`) {
		t.Errorf("stored %s", raw)
	}
}

func TestResults(t *testing.T) {
	type tagged struct {
		ID   string `json:"id"`
		ETag string `json:"_etag,omitempty"`
	}
	_, orders := open[tagged](t)
	first := must(orders.Upsert(t.Context(), tagged{ID: "a"}))
	second := must(orders.Upsert(t.Context(), tagged{ID: "a"}, client.ReturnDocument()))
	if !first.Created || second.Created || first.Value.ID != "" || second.Value.ETag != second.ETag || first.ETag == second.ETag {
		t.Errorf("got %+v, then %+v", first, second)
	}
	var batch client.Batch[tagged]
	batch.Read("a", client.IfMatch(second.ETag))
	batch.Upsert(tagged{ID: "b"})
	batch.Replace(tagged{ID: "a"})
	if got := must(orders.Commit(t.Context(), &batch)); got[0].Value != second.Value || !got[1].Created || got[2].Created {
		t.Errorf("got %+v", got)
	}
	expect.ErrorIs(t, orders.Delete(t.Context(), "a", client.IfMatch(second.ETag)), client.ErrPreconditionFailed)
}

func TestABadCallFailsAloneAndAtOnce(t *testing.T) {
	c, orders := open[any](t)
	ctx := t.Context()
	huge := func(size int) any { return map[string]string{"id": "a", "text": strings.Repeat("x", size)} }
	expect.ErrorIs(t, errorOf(orders.Read(ctx, "\xff")), client.ErrInvalid)
	expect.ErrorIs(t, errorOf(orders.Create(ctx, make(chan int))), client.ErrInvalid)
	expect.ErrorIs(t, errorOf(orders.Create(ctx, []byte("{\"id\":\xff"))), client.ErrInvalid)
	expect.ErrorIs(t, errorOf(orders.Create(ctx, huge(3<<20))), client.ErrTooLarge)
	expect.ErrorIs(t, errorOf(orders.Create(ctx, huge(21<<20))), client.ErrTooLarge)
	expect.ErrorIs(t, errorOf(orders.Load(ctx, slices.Values([]any{huge(21 << 20)}))), client.ErrTooLarge)
	expect.ErrorIs(t, errorOf(orders.Upsert(ctx, huge(1), client.IfMatch(""))), client.ErrInvalid)
	expect.ErrorIs(t, errorOf(orders.Read(ctx, "a", client.IfMatch("*"))), client.ErrInvalid)
	expect.ErrorIs(t, errorOf(orders.Read(ctx, "a", client.WithConsistency("Lax"))), client.ErrInvalid)
	expect.ErrorIs(t, errorOf(orders.Commit(ctx, &client.Batch[any]{})), client.ErrInvalid)
	expect.ErrorIs(t, c.CreateDatabase(ctx, "\xff"), client.ErrInvalid)

	ended, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := orders.Create(ended, huge(1)); !errors.Is(err, context.Canceled) || errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("a write that was never sent gave %v", err)
	}
	must(orders.Create(ctx, huge(2<<20-100)))
	must(orders.Read(ctx, "a"))
	check(c.Close())
	expect.ErrorIs(t, errorOf(orders.Read(ctx, "a")), client.ErrClosed)
}

func TestConcurrentCallersGetTheirOwnAnswers(t *testing.T) {
	_, orders := open[Order](t)
	levels := []client.Consistency{client.Strong, client.Session, client.Eventual}
	var callers sync.WaitGroup
	for caller := range 48 {
		callers.Go(func() {
			for round := range 20 {
				// Some are large enough to fill the queue.
				want := Order{ID: strconv.Itoa(caller), Cents: int64(round), Customer: strings.Repeat("x", caller%16/15*300_000)}
				written := must(orders.Upsert(t.Context(), want))
				got := must(orders.Read(t.Context(), want.ID, client.WithConsistency(levels[caller%len(levels)])))
				if got.Value != want || got.ETag != written.ETag {
					t.Errorf("caller %d, round %d read %s with %d", caller, round, got.Value.ID, got.Value.Cents)
				}
			}
		})
	}
	callers.Wait()
}

func numbered(count int) iter.Seq[Order] {
	return func(yield func(Order) bool) {
		for n := range count {
			if !yield(Order{ID: fmt.Sprintf("%06d", n), Customer: "c" + strconv.Itoa(n%10)}) {
				return
			}
		}
	}
}

func count[T any](all iter.Seq2[T, error]) (n int) {
	for _, err := range all {
		check(err)
		n++
	}
	return n
}

func TestLoadStopsAtTheFirstFailureAndCanRunAgain(t *testing.T) {
	_, orders := open[Order](t, "/customer")
	must(orders.Create(t.Context(), Order{ID: "007000", Customer: "c0", Cents: 1}))
	loaded, err := orders.Load(t.Context(), numbered(16_000))
	failed, _ := errors.AsType[*client.ItemError](err)
	if !errors.Is(err, client.ErrConflict) || failed.Index != 7000 || loaded != (client.Loaded{Created: 7000}) {
		t.Fatalf("got %+v, %v", loaded, err)
	}
	if got := count(orders.List(t.Context())); got != 7001 {
		t.Errorf("%d documents are stored", got)
	}
	check(orders.Delete(t.Context(), "007000", client.PartitionKey("c0")))
	if got := must(orders.Load(t.Context(), numbered(16_000))); got != (client.Loaded{Created: 9000, Unchanged: 7000}) {
		t.Errorf("got %+v", got)
	}
	if got := count(orders.List(t.Context(), client.PartitionKey("c3"))); got != 1600 {
		t.Errorf("%d documents are under one key", got)
	}
}

func TestLoadKeepsNoBytesOfTheCaller(t *testing.T) {
	_, orders := open[[]byte](t)
	loaded := must(orders.Load(t.Context(), func(yield func([]byte) bool) {
		var line []byte
		for n := 0; n < 10 && yield(fmt.Appendf(line[:0], `{"id":"%d"}`, n)); n++ {
			line = slices.Grow(line, 64)
		}
	}))
	if loaded.Created != 10 {
		t.Errorf("got %+v", loaded)
	}
}

func TestCatalog(t *testing.T) {
	c, orders := open[Order](t, "/customer", "/id")
	ctx, database := t.Context(), t.Name()
	must(orders.Create(ctx, Order{ID: "1", Customer: "ann"}))
	check(c.Flush(ctx, database, "orders"))

	definition := must(c.Definition(ctx, database, "orders"))
	definition.Settings["defaultTtl"] = 3600
	check(c.ReplaceContainer(ctx, database, definition, client.IfMatch(definition.ETag)))
	expect.ErrorIs(t, c.DropContainer(ctx, database, "orders", client.IfMatch(definition.ETag)), client.ErrPreconditionFailed)
	check(c.DropContainer(ctx, database, "orders"))
	expect.ErrorIs(t, errorOf(c.Definition(ctx, database, "orders")), client.ErrNotFound)
	check(c.UndropContainer(ctx, database, "orders"))

	all := must(c.Containers(ctx, database))
	if len(all) != 1 || all[0].Settings["defaultTtl"] != json.Number("3600") || !slices.Equal(all[0].PartitionKey, []string{"/customer", "/id"}) {
		t.Errorf("got %+v", all)
	}
	if names := must(c.Databases(ctx)); !slices.Contains(names, database) {
		t.Errorf("got %v", names)
	}
}
