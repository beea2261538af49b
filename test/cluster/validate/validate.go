// Package validate judges a history. Each promise has a validator and an error.
//
// The order in which writes took effect is read from the final feeds. That is sound because Commits first checks
// those feeds against what the clients were told.
package validate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/cluster/history"
	feedvalidate "github.com/freshetdb/freshet/test/feed/validate"
)

// One error for each promise. The feed's are in its own package.
var (
	ErrDiverged     = errors.New("two nodes hold different histories")
	ErrLost         = errors.New("an acknowledged write is lost")
	ErrPhantom      = errors.New("a write was applied that was refused, or applied twice")
	ErrLinearizable = errors.New("the documents are not linearizable")
	ErrStaleSQL     = errors.New("SQL missed an earlier write")
	ErrTornSQL      = errors.New("SQL saw a state that never was")
	ErrLake         = errors.New("the lake does not hold each change once")
)

// All runs every validator, and joins the first error of each.
func All(ctx context.Context, h *history.History) error {
	errs := []error{Replicas(h), Commits(h), Linearizable(h), Audits(h), feedvalidate.All(h.Events)}
	for _, container := range slices.Sorted(maps.Keys(h.Feeds)) {
		errs = append(errs, Lake(ctx, h.Lake, history.Database, container, h.Feeds[container][0]))
	}
	if len(h.Surprises) > 0 {
		errs = append(errs, fmt.Errorf("%d errors that no fault excuses, first: %w", len(h.Surprises), h.Surprises[0]))
	}
	return errors.Join(errs...)
}

// Replicas checks that all nodes ended with the same changes, down to their times.
func Replicas(h *history.History) error {
	same := func(a, b wire.FeedChange) bool {
		return a.Seq == b.Seq && a.Op == b.Op && a.ID == b.ID && a.Time.Equal(b.Time) && string(a.Document) == string(b.Document)
	}
	for container, feeds := range h.Feeds {
		for node, feed := range feeds {
			if !slices.EqualFunc(feed, feeds[0], same) {
				return fmt.Errorf("%w: of %s, nodes 0 and %d", ErrDiverged, container, node)
			}
		}
	}
	return nil
}

// Commits checks that an acknowledged write was applied once, a refused one never, and any other at most once.
func Commits(h *history.History) error {
	registers, accounts := countValues(h.Feeds[history.Registers][0]), countValues(h.Feeds[history.Accounts][0])
	for _, op := range h.Operations {
		if op.Kind != history.Read && op.Kind != history.Delete {
			if err := committed(op.Outcome, registers[op.Value], 1); err != nil {
				return fmt.Errorf("%w: %+v", err, op)
			}
		}
	}
	for _, transfer := range h.Transfers {
		if err := committed(transfer.Outcome, accounts[transfer.Name], 2); err != nil {
			return fmt.Errorf("%w: %+v", err, transfer)
		}
	}
	return nil
}

func committed(outcome history.Outcome, changes, whole int) error {
	switch {
	case outcome == history.Done && changes < whole:
		return ErrLost
	case changes == 0, changes == whole && (outcome == history.Done || outcome == history.Unknown):
		return nil
	}
	return ErrPhantom
}

func countValues(feed []wire.FeedChange) map[string]int {
	counts := map[string]int{}
	for _, change := range feed {
		counts[valueOf(change)]++
	}
	return counts
}

// valueOf is empty for a delete.
func valueOf(change wire.FeedChange) string { return decode[history.Register](change.Document).Value }

func decode[T any](document []byte) (value T) {
	_ = json.Unmarshal(document, &value) // the zero value matches no write
	return value
}
