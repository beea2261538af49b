package validate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// One error for each promise.
var (
	ErrOrder       = errors.New("changes came out of order")
	ErrGap         = errors.New("a change was skipped")
	ErrRepeat      = errors.New("a stream repeated a change")
	ErrResume      = errors.New("a token did not resume exactly after its change")
	ErrAtomicity   = errors.New("a transaction was split or wrongly marked")
	ErrUncommitted = errors.New("a change was delivered that was not committed so")
)

// All runs every validator over every subscription, and joins the first error of each.
func All(h History) error {
	log := h.commits()
	var errs []error
	for _, s := range h.Subscriptions {
		for _, err := range []error{ordered(s), noGap(h, log, s), noRepeat(s), resumable(log, s), atomic(log, s), committed(h, log, s)} {
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", s.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// ordered: a stream is in commit order. In a group that holds for each key, and across members too, where a change
// may come again but never comes for the first time after a later one.
func ordered(s Subscription) error {
	type lane struct {
		stream int
		key    string
	}
	last, newestOfKey, seen := map[lane]uint64{}, map[string]uint64{}, map[uint64]bool{}
	for _, d := range s.Deliveries {
		key, in := string(d.PartitionKey), lane{stream: d.Stream}
		if s.Group {
			in.key = key
		}
		if d.Seq < last[in] {
			return fmt.Errorf("%w: %d after %d", ErrOrder, d.Seq, last[in])
		}
		if s.Group && s.AllVersions && !seen[d.Seq] && d.Seq < newestOfKey[key] {
			return fmt.Errorf("%w: %d after %d, which another member had for the key %s", ErrOrder, d.Seq, newestOfKey[key], key)
		}
		last[in], newestOfKey[key], seen[d.Seq] = d.Seq, max(newestOfKey[key], d.Seq), true
	}
	return nil
}

// noGap: all versions means every commit, and in either mode a mirror ends up equal to the container.
func noGap(h History, log commitLog, s Subscription) error {
	once := slices.Clone(s.Deliveries)
	slices.SortStableFunc(once, func(a, b Delivery) int { return cmp.Compare(a.Seq, b.Seq) })
	once = slices.CompactFunc(once, func(a, b Delivery) bool { return a.Seq == b.Seq })
	// Members go at their own pace, so a group has holes until it has finished.
	dense := s.AllVersions && (s.Finished || !s.Group)

	mirror, last := map[Identity]string{}, uint64(0)
	for _, d := range once {
		if dense && !d.Snapshot {
			if missing := log.owed(s, last, d.Seq); last != 0 && missing != 0 {
				return fmt.Errorf("%w: %d", ErrGap, missing)
			}
			if held, previous := mirror[d.identity()], valueOf(d.Previous); s.Mirrors && held != previous {
				return fmt.Errorf("%w: change %d supersedes %q, but the subscriber had %q", ErrGap, d.Seq, previous, held)
			}
			last = d.Seq
		}
		mirror[d.identity()] = valueOf(d.Document)
	}
	if !s.Finished {
		return nil
	}
	if missing := log.owed(s, last, math.MaxUint64); last != 0 && missing != 0 {
		return fmt.Errorf("%w: %d, at the end", ErrGap, missing)
	}
	for _, document := range slices.AppendSeq(slices.Collect(maps.Keys(mirror)), maps.Keys(h.Documents)) {
		if s.Mirrors && s.covers(document) && mirror[document] != h.Documents[document] {
			return fmt.Errorf("%w: the mirror has %q for %v, and the container %q", ErrGap, mirror[document], document, h.Documents[document])
		}
	}
	return nil
}

func noRepeat(s Subscription) error {
	for _, stream := range s.streams() {
		seen := map[uint64]bool{}
		for _, d := range stream {
			if seen[d.Seq] {
				return fmt.Errorf("%w: %d", ErrRepeat, d.Seq)
			}
			seen[d.Seq] = true
		}
	}
	return nil
}

// resumable: where one stream takes over from another, nothing is repeated and nothing is left out.
func resumable(log commitLog, s Subscription) error {
	for i := 1; i < len(s.Deliveries) && !s.Group; i++ {
		before, after := s.Deliveries[i-1], s.Deliveries[i]
		if before.Stream == after.Stream {
			continue
		}
		if after.Seq <= before.Seq || s.AllVersions && !before.Snapshot && log.owed(s, before.Seq, after.Seq) != 0 {
			return fmt.Errorf("%w: after %d came %d", ErrResume, before.Seq, after.Seq)
		}
	}
	return nil
}

// atomic: no change of a transaction follows the one marked as its last, and a marked transaction does go on.
// Where versions are left out, the mark is on the last that is delivered.
func atomic(log commitLog, s Subscription) error {
	for _, stream := range s.streams() {
		for i, d := range stream {
			c, known := log.at(d.Seq)
			if !known {
				continue
			}
			goesOn := i+1 < len(stream) && stream[i+1].Seq > d.Seq && stream[i+1].Seq <= c.last
			if goesOn && !d.TxnContinues {
				return fmt.Errorf("%w: %d ends the transaction %d to %d", ErrAtomicity, d.Seq, c.first, c.last)
			}
			if s.AllVersions && !d.Snapshot && (d.TxnContinues != (d.Seq < c.last) || d.TxnContinues && !goesOn && i+1 < len(stream)) {
				return fmt.Errorf("%w: at %d, in the transaction %d to %d", ErrAtomicity, d.Seq, c.first, c.last)
			}
		}
	}
	if n := len(s.Deliveries); n > 0 && s.Finished && !s.Group && s.Deliveries[n-1].TxnContinues {
		return fmt.Errorf("%w: the feed ended after %d", ErrAtomicity, s.Deliveries[n-1].Seq)
	}
	return nil
}

// committed: each change is the one write that has its seq, for every subscriber and after every crash.
func committed(h History, log commitLog, s Subscription) error {
	for _, d := range s.Deliveries {
		got := Write{d.identity(), valueOf(d.Document)}
		if !s.covers(got.Identity) || (got.Value == "") != (d.Op == "delete") {
			return fmt.Errorf("%w: change %d is a %s of %v", ErrUncommitted, d.Seq, d.Op, got)
		}
		c, known := log.at(d.Seq)
		if !known && got.Value == "" && h.mayHave(got) {
			continue
		}
		if rest := log.from(d.Seq); !known || c.Write != got || len(rest) > 1 && rest[1].seq == d.Seq {
			return fmt.Errorf("%w: change %d is %v", ErrUncommitted, d.Seq, got)
		}
	}
	return nil
}

// mayHave reports whether a transaction of unknown outcome holds the write.
func (h History) mayHave(write Write) bool {
	return slices.ContainsFunc(h.Transactions, func(t Transaction) bool { return t.Outcome == Unknown && slices.Contains(t.Writes, write) })
}
