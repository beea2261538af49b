package validate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/freshetdb/freshet/test/cluster/history"
)

// Linearizable checks each register with Porcupine, and ends its history with a read of what the feed leaves.
func Linearizable(h *history.History) error {
	feed := h.Feeds[history.Registers][0]
	applied, final := countValues(feed), map[string]string{}
	for _, change := range feed {
		final[change.ID] = valueOf(change)
	}
	const end = math.MaxInt64
	byKey := map[string][]porcupine.Operation{}
	for _, op := range h.Operations {
		// A write without an answer may land at any later time. Knowing whether it did keeps the search small.
		if op.Outcome == history.Unknown && op.Kind != history.Read {
			if op.Return = end; op.Kind != history.Delete {
				op.Outcome = history.Refused
				if applied[op.Value] > 0 {
					op.Outcome = history.Done
				}
			}
		}
		if op.Outcome != history.Refused && (op.Outcome != history.Unknown || op.Kind == history.Delete) {
			byKey[op.Key] = append(byKey[op.Key], porcupine.Operation{ClientId: op.Client, Input: op, Call: int64(op.Call), Return: int64(op.Return)})
		}
	}
	model := porcupine.Model{
		Init: func() any { return "" },
		Step: func(state, input, _ any) (bool, any) { return step(state.(string), input.(history.Operation)) },
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		last := history.Operation{Kind: history.Read, Value: final[key], Outcome: history.Done}
		if last.Value == "" {
			last.Outcome = history.Missing
		}
		operations := append(byKey[key], porcupine.Operation{Input: last, Call: end - 1, Return: end})
		if !porcupine.CheckOperations(model, operations) {
			var listed strings.Builder
			for _, operation := range operations {
				fmt.Fprintf(&listed, "\n%+v", operation.Input)
			}
			return fmt.Errorf("%w: %s:%s", ErrLinearizable, key, &listed)
		}
	}
	return nil
}

// step reports whether an operation's outcome fits a register's value, and gives the next. No document is "".
func step(value string, op history.Operation) (fits bool, next string) {
	switch {
	case op.Outcome == history.Unknown: // a delete
		return true, ""
	case value == "" && op.Kind != history.Create && op.Kind != history.Upsert:
		return op.Outcome == history.Missing, value
	case op.Kind == history.Read:
		return op.Outcome == history.Done && op.Value == value, value
	case op.Kind == history.Create && value != "":
		return op.Outcome == history.Exists, value
	case op.Kind == history.Swap && value != op.Expected:
		return op.Outcome == history.Mismatch, value
	}
	return op.Outcome == history.Done, op.Value
}
