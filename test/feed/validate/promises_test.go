package validate

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
)

const (
	allVersions = iota
	latest
	group
)

// sound has five transactions: 1-2, 3, a refused one, 4-5 of unknown outcome, and 6.
func sound() History {
	a, b, c := Identity{`["x"]`, "a"}, Identity{`["x"]`, "b"}, Identity{`["y"]`, "c"}
	h := History{
		Transactions: []Transaction{
			{[]Write{{a, "a1"}, {b, "b1"}}, Acknowledged, 1},
			{[]Write{{c, "c1"}}, Acknowledged, 3},
			{[]Write{{c, "refused"}}, Refused, 0},
			{[]Write{{a, "a2"}, {b, ""}}, Unknown, 0},
			{[]Write{{c, "c2"}}, Acknowledged, 6},
		},
		Documents: map[Identity]string{a: "a2", c: "c2"},
	}
	change := func(seq uint64, op string, document Identity, value, previous string) wire.FeedChange {
		return wire.FeedChange{
			Seq: seq, Op: op, ID: document.ID, PartitionKey: []byte(document.Key), TxnContinues: seq == 1 || seq == 4,
			Document: withValue(value), Previous: withValue(previous),
		}
	}
	feed := []wire.FeedChange{
		1: change(1, "create", a, "a1", ""), change(2, "create", b, "b1", ""), change(3, "create", c, "c1", ""),
		change(4, "replace", a, "a2", "a1"), change(5, "delete", b, "", "b1"), change(6, "replace", c, "c2", "c1"),
	}
	streams := func(seqs ...[]int) (deliveries []Delivery) {
		for stream, seqs := range seqs {
			for _, seq := range seqs {
				deliveries = append(deliveries, Delivery{stream, feed[seq]})
			}
		}
		return deliveries
	}
	h.Subscriptions = []Subscription{
		allVersions: {AllVersions: true, Mirrors: true, Finished: true, Deliveries: streams([]int{1, 2, 3}, []int{4, 5, 6})},
		latest:      {Mirrors: true, Finished: true, Deliveries: streams([]int{1, 2}, []int{4, 5, 6})},
		group:       {AllVersions: true, Group: true, Mirrors: true, Finished: true, Deliveries: streams([]int{3, 1, 2}, []int{1, 2, 4, 5}, []int{6})},
	}
	return h
}

func withValue(value string) []byte {
	if value == "" {
		return nil
	}
	return fmt.Appendf(nil, `{"value":%q}`, value)
}

func TestSoundHistoryPasses(t *testing.T) {
	if err := All(sound()); err != nil {
		t.Fatal(err)
	}
}

func TestEachValidatorCatchesAPlantedFault(t *testing.T) {
	type deliveries = []Delivery
	for _, planted := range []struct {
		name  string
		in    int
		plant func(d deliveries) deliveries
		want  error
	}{
		{"two changes swapped", allVersions, func(d deliveries) deliveries { d[1], d[2] = d[2], d[1]; return d }, ErrOrder},
		{"a member runs ahead of a key's old owner", group, func(d deliveries) deliveries { return append(d[len(d)-1:], d[:len(d)-1]...) }, ErrOrder},
		{"a change lost", allVersions, func(d deliveries) deliveries { return slices.Delete(d, 1, 2) }, ErrGap},
		{"the last change lost", allVersions, func(d deliveries) deliveries { return d[:5] }, ErrGap},
		{"the first change lost", allVersions, func(d deliveries) deliveries { return d[1:] }, ErrGap},
		{"a delete compacted away", latest, func(d deliveries) deliveries { return slices.Delete(d, 3, 4) }, ErrGap},
		{"a share nobody read", group, func(d deliveries) deliveries { return d[1:] }, ErrGap},
		{"a change sent twice", allVersions, func(d deliveries) deliveries { return slices.Insert(d, 2, d[2]) }, ErrRepeat},
		{"a token that resumes early", allVersions, func(d deliveries) deliveries { return slices.Insert(d, 3, Delivery{1, d[2].FeedChange}) }, ErrResume},
		{"a token that resumes late", allVersions, func(d deliveries) deliveries { return slices.Delete(d, 3, 5) }, ErrResume},
		{"a transaction ended early", latest, func(d deliveries) deliveries { d[0].TxnContinues = false; return d }, ErrAtomicity},
		{"two transactions joined", allVersions, func(d deliveries) deliveries { d[1].TxnContinues = true; return d }, ErrAtomicity},
		{"a refused write", allVersions, func(d deliveries) deliveries { d[2].Document = withValue("refused"); return d }, ErrUncommitted},
		{"a change that a crash took back", latest, func(d deliveries) deliveries { d[4].Seq = 7; return d }, ErrUncommitted},
	} {
		t.Run(planted.name, func(t *testing.T) {
			h := sound()
			s := &h.Subscriptions[planted.in]
			s.Deliveries = planted.plant(s.Deliveries)
			if err := All(h); !errors.Is(err, planted.want) {
				t.Fatalf("got %v, want %v", err, planted.want)
			}
		})
	}
}
