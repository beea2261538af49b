// Package validate judges a recorded history of one container by the promises of docs/feed.md. Each promise has one
// validator and one error. What should have been delivered is worked out from what the writers were told, and not
// from another reading of the feed.
package validate

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/freshetdb/freshet/api/wire"
)

// History is all that was written to a container, and all that its subscribers were given.
type History struct {
	Transactions  []Transaction
	Subscriptions []Subscription
	Documents     map[Identity]string // the value of each document at the end
}

// Identity names a document. Key is a JSON array as the feed gives it.
type Identity struct{ Key, ID string }

// Write is an upsert of a document whose property "value" is unique in the history, or a delete if Value is empty.
type Write struct {
	Identity
	Value string
}

// Outcome is what a writer was told.
type Outcome int

// The outcomes.
const (
	Unknown Outcome = iota
	Acknowledged
	Refused
)

// Transaction is an atomic write under one partition key. It has at least one upsert.
type Transaction struct {
	Writes  []Write
	Outcome Outcome
	First   uint64 // the seq of its first change, if acknowledged
}

// Subscription is one subscriber, each of whose streams resumed from the last token of the one before, or one group.
type Subscription struct {
	Name        string
	AllVersions bool
	Key         string // the one partition key that it asked for, if any
	Group       bool
	Mirrors     bool // it began at the beginning or with a snapshot
	Finished    bool // it reached the present after the last write
	Deliveries  []Delivery
}

// Delivery is a change that was received. Deliveries are recorded in the order in which that happened.
type Delivery struct {
	Stream int // different for each connection
	wire.FeedChange
}

func (d Delivery) identity() Identity { return Identity{string(d.PartitionKey), d.ID} }

func valueOf(document json.RawMessage) string {
	var fields struct{ Value string }
	_ = json.Unmarshal(document, &fields) // what is not a document has no value, and so matches no upsert
	return fields.Value
}

func (s Subscription) covers(document Identity) bool { return s.Key == "" || s.Key == document.Key }

// streams returns the deliveries of each stream.
func (s Subscription) streams() map[int][]Delivery {
	streams := map[int][]Delivery{}
	for _, d := range s.Deliveries {
		streams[d.Stream] = append(streams[d.Stream], d)
	}
	return streams
}

// commit is a write that is known to have a place in the feed.
type commit struct {
	Write
	seq         uint64
	first, last uint64 // of its transaction
}

// commitLog is sorted by seq.
type commitLog []commit

// commits places the acknowledged transactions, and those of unknown outcome that somebody saw.
func (h History) commits() (log commitLog) {
	seen := map[string]uint64{}
	for _, s := range h.Subscriptions {
		for _, d := range s.Deliveries {
			seen[valueOf(d.Document)] = d.Seq
		}
	}
	delete(seen, "")
	for _, t := range h.Transactions {
		first := t.First
		for i, write := range t.Writes {
			if seq, ok := seen[write.Value]; ok && t.Outcome == Unknown {
				first = seq - uint64(i)
			}
		}
		for i, write := range t.Writes {
			if first != 0 && t.Outcome != Refused {
				log = append(log, commit{write, first + uint64(i), first, first + uint64(len(t.Writes)-1)})
			}
		}
	}
	slices.SortStableFunc(log, func(a, b commit) int { return cmp.Compare(a.seq, b.seq) })
	return log
}

// from returns the commits from a seq on.
func (log commitLog) from(seq uint64) commitLog {
	i, _ := slices.BinarySearchFunc(log, seq, func(c commit, seq uint64) int { return cmp.Compare(c.seq, seq) })
	return log[i:]
}

func (log commitLog) at(seq uint64) (commit, bool) {
	if rest := log.from(seq); len(rest) > 0 && rest[0].seq == seq {
		return rest[0], true
	}
	return commit{}, false
}

// owed returns the first commit that s covers with after < seq < before, or 0.
func (log commitLog) owed(s Subscription, after, before uint64) uint64 {
	for _, c := range log.from(after + 1) {
		if c.seq >= before {
			break
		}
		if s.covers(c.Identity) {
			return c.seq
		}
	}
	return 0
}
