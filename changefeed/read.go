package changefeed

import (
	"errors"
	"iter"
	"os"
	"sort"

	"github.com/freshetdb/freshet/internal/fault"
)

// locate returns the segment whose range holds seq, and the dead records as of the same moment.
func (f *Feed) locate(seq uint64) (segment, past, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.closed {
		return segment{}, past{}, errClosed()
	}
	if seq == 0 || seq > f.last() {
		return segment{}, past{}, fault.New(fault.NotFound, "the feed has no change %d: its last is %d", seq, f.last())
	}
	i := sort.Search(len(f.segments), func(i int) bool { return f.segments[i].Last >= seq })
	return f.segments[i], f.past, nil
}

func errGone(seq uint64) error {
	return fault.New(fault.Gone, "change %d has fallen out of the feed's retention; start again from the current documents", seq)
}

// Get returns one change, which the caller owns. A change that retention has taken away is fault.Gone.
func (f *Feed) Get(seq uint64) (Change, error) { return f.GetInto(seq, new([]byte)) }

// GetInto is Get for a change that is valid until the buffer is used again.
func (f *Feed) GetInto(seq uint64, buffer *[]byte) (Change, error) {
	for {
		s, past, err := f.locate(seq)
		if err != nil {
			return Change{}, err
		}
		var change Change
		at, err := s.seek(seq)
		if err == nil {
			if at.seq != seq || past.hides(seq) {
				return Change{}, errGone(seq)
			}
			change, err = s.read(at, buffer)
		}
		if !errors.Is(err, os.ErrClosed) {
			return change, f.noteDamage(err)
		}
	}
}

// Scan yields the changes with after < seq <= through, in order, as far as they are flushed. Each change and its
// slices are valid until the next iteration.
//
// A scan that starts below the horizon skips what is gone. One that starts at or above it has no gap: if the
// horizon overtakes it, which Pin prevents, it ends with fault.Gone.
func (f *Feed) Scan(after, through uint64) iter.Seq2[*Change, error] {
	return func(yield func(*Change, error) bool) {
		s := scan{feed: f, cursor: after, through: min(through, f.Last()), gapless: after >= f.Horizon(), yield: yield}
		for !s.stopped && s.cursor < s.through {
			if err := s.readSegment(); err != nil && !errors.Is(err, os.ErrClosed) {
				yield(nil, f.noteDamage(err))
				return
			}
		}
	}
}

func (f *Feed) noteDamage(err error) error {
	if damage, ok := errors.AsType[*CorruptionError](err); ok {
		f.damage.CompareAndSwap(nil, damage)
	}
	return err
}

// Damage returns the first damage that a read has met since Open, or nil.
func (f *Feed) Damage() error {
	if damage := f.damage.Load(); damage != nil {
		return damage
	}
	return nil
}

type scan struct {
	feed             *Feed
	cursor, through  uint64
	gapless, stopped bool
	yield            func(*Change, error) bool
}

// readSegment yields from the segment that holds the change after the cursor.
func (sc *scan) readSegment() error {
	s, past, err := sc.feed.locate(sc.cursor + 1)
	if err != nil {
		return err
	}
	if sc.gapless && sc.cursor < past.horizon {
		return errGone(sc.cursor + 1)
	}
	from, err := s.seek(sc.cursor + 1)
	if err == nil && from.seq != 0 {
		err = s.each(from, func(c *Change) bool {
			if c.Seq > sc.through {
				return false
			}
			sc.cursor = c.Seq
			sc.stopped = !past.hides(c.Seq) && !sc.yield(c, nil)
			return !sc.stopped && sc.cursor < sc.through
		})
	}
	if err == nil {
		sc.cursor = s.Last
	}
	return err
}

// SeqAt returns the last seq before the given time, or 0: scanning after it gives the changes from that time on.
// The result is below the horizon if some of those may be gone.
func (f *Feed) SeqAt(time int64) (uint64, error) {
	for {
		seq, err := f.seqAt(time)
		if !errors.Is(err, os.ErrClosed) {
			return seq, err
		}
	}
}

func (f *Feed) seqAt(time int64) (uint64, error) {
	f.mu.RLock()
	closed, past, seq := f.closed, f.past, f.last()
	var s segment
	for _, candidate := range f.segments {
		if candidate.Count > 0 && candidate.LastTime >= time {
			s = candidate
			break
		}
	}
	f.mu.RUnlock()
	if closed {
		return 0, errClosed()
	}
	for low, high := 0, s.Count; low < high; {
		middle := (low + high) / 2
		at, err := s.storedSlot(middle)
		if err != nil {
			return 0, err
		}
		change, err := s.read(at, new([]byte))
		if err != nil {
			return 0, err
		}
		if change.Time < time {
			low = middle + 1
		} else {
			high, seq = middle, at.seq-1
		}
	}
	if past.horizon > 0 && time <= past.time {
		seq = min(seq, past.horizon-1)
	}
	return seq, nil
}
