package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"

	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
	"github.com/freshetdb/freshet/internal/orders"
)

// entrant is a store that takes part in a contest.
type entrant struct {
	name   string
	system measure.System
	store  system.Store
}

func (e entrant) doing(load measure.Load) measure.Contestant {
	return measure.Contestant{Name: e.name, System: e.system, Turn: load.Run}
}

// doingBriefly is for a peer. With its checkpoints off the clock it has no cycle that a turn would have to cover.
func (e entrant) doingBriefly(load measure.Load) measure.Contestant {
	return measure.Contestant{Name: e.name, System: e.system, Turn: func(ctx context.Context, length time.Duration) (measure.Sample, error) {
		return load.Run(ctx, min(length, plainTurn))
	}}
}

// upserting replaces orders that are chosen uniformly at random.
func upserting(store system.Store, among *corpus, callers int) measure.Load {
	versions, buffers := &reviser{orders: among.encodedFor(store)}, make([][]byte, callers)
	return measure.Load{Callers: callers, Operation: func(ctx context.Context, caller int) error {
		n := rand.IntN(among.size())
		buffers[caller], _ = versions.revise(buffers[caller], n)
		return store.Upsert(ctx, orders.ID(n), buffers[caller])
	}}
}

// pacedUpserting is upserting at a fixed rate.
func pacedUpserting(store system.Store, among *corpus, perSecond int) measure.Load {
	load := upserting(store, among, callers)
	load.PerSecond = perSecond
	return load
}

// keptPace is the share of its rate that a paced load must reach. A figure under a lighter load would flatter.
const keptPace = 0.9

func checkPace(load measure.Load, taken measure.Sample) error {
	if taken.Value < keptPace*float64(load.PerSecond) {
		return fmt.Errorf("only %.0f writes a second of %d were taken", taken.Value, load.PerSecond)
	}
	return nil
}

// keepPace runs a paced load, and fails if the system could not take it.
func keepPace(ctx context.Context, load measure.Load, length time.Duration) (writes int, err error) {
	sample, err := load.Run(ctx, length)
	if err == nil {
		err = checkPace(load, sample)
	}
	return len(sample.Latencies), err
}

// pointReading reads orders that are chosen uniformly at random.
func pointReading(store system.Store, among *corpus) measure.Load {
	buffers := make([][]byte, callers)
	return measure.Load{Callers: callers, Operation: func(ctx context.Context, caller int) error {
		return readOrder(ctx, store, orders.ID(rand.IntN(among.size())), &buffers[caller])
	}}
}

func readOrder(ctx context.Context, store system.Store, id string, buffer *[]byte) (err error) {
	if *buffer, err = store.Read(ctx, id, *buffer); err == nil && !bytes.Contains(*buffer, []byte(id)) {
		err = fmt.Errorf("reading %s gave %s", id, *buffer)
	}
	return err
}

// checkStores writes some orders to each store, and demands that each reads them back.
func checkStores(ctx context.Context, among *corpus, entrants ...entrant) error {
	for _, e := range entrants {
		plain, encoded := &reviser{orders: among}, &reviser{orders: among.encodedFor(e.store)}
		for i := range 20 {
			n := rand.IntN(among.size())
			want, reference := plain.revise(nil, n)
			document, _ := encoded.revise(nil, n)
			var err error
			if editor, edits := e.store.(system.Editor); edits && i%2 == 1 {
				err = editor.SetReference(ctx, orders.ID(n), string(reference))
			} else {
				err = e.store.Upsert(ctx, orders.ID(n), document)
			}
			if err == nil {
				document, err = e.store.Read(ctx, orders.ID(n), nil)
			}
			if err == nil {
				document, err = encoded.orders.asJSON(document)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
			if !sameDocument(want, document) {
				return fmt.Errorf("%s was given %s and returned %s", e.name, want, document)
			}
		}
	}
	return nil
}

// sameDocument ignores spacing, the order of properties and system properties.
func sameDocument(a, b []byte) bool {
	var values [2]map[string]any
	for i, document := range [][]byte{a, b} {
		if json.Unmarshal(document, &values[i]) != nil {
			return false
		}
		maps.DeleteFunc(values[i], func(key string, _ any) bool { return strings.HasPrefix(key, "_") })
	}
	return reflect.DeepEqual(values[0], values[1])
}

func checkAnswers(ours, theirs system.Answer) error {
	if len(ours) == 0 || !reflect.DeepEqual(ours, theirs) {
		return fmt.Errorf("the answers differ: Freshet gave %v, and its peer %v", ours, theirs)
	}
	return nil
}
