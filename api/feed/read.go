package feed

import (
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/fault"
)

// recordsPerPause bounds how much a stream passes over without looking up.
const recordsPerPause = 8192

var errBatchReady = errors.New("the batch is ready")

// readThrough reads up to the end of a transaction. It leaves the last batch for the caller to send.
func (s *stream) readThrough(ctx context.Context, through uint64) error {
	for s.at.After < through {
		horizon := s.container.Feed.Horizon()
		if err := checkRetention(s.container, s.at.Place); err != nil {
			return err
		}
		err := s.scan(ctx, through)
		// A horizon that overtakes the scan of a snapshot does no harm while it stays below the snapshot's position.
		if !errors.Is(err, fault.Gone) || s.container.Feed.Horizon() == horizon {
			return err
		}
		s.dropBatch()
	}
	return nil
}

func (s *stream) scan(ctx context.Context, through uint64) error {
	superseded, err := s.superseded(ctx, through)
	for err == nil {
		var seq uint64
		if seq, err = s.fill(ctx, through, superseded); err != nil {
			break
		} else if seq == through {
			return s.advance(through)
		}
		err = s.flush(ctx, seq)
	}
	return err
}

// fill reads on, and returns the end of a transaction up to which the batch is ready to go. A wide stream sends its
// batches on the way. Any other stops at the first, so that it does not hold the feed's read buffer while it sends.
func (s *stream) fill(ctx context.Context, through uint64, superseded *roaring64.Bitmap) (uint64, error) {
	defer s.previous.close()
	var (
		records  int
		lastTime int64
		stop     uint64
	)
	endTransaction := func(seq uint64) error {
		s.markEnd()
		if seq >= through || seq <= s.at.After || records < recordsPerPause && !s.batchIsFull() {
			return nil
		}
		if records, s.caughtUp = 0, false; !s.wide {
			stop = seq
			return errBatchReady
		}
		return s.flush(ctx, seq)
	}
	for change, err := range s.container.Feed.Scan(s.at.After, through) {
		// Compaction may have taken the record that ended a transaction, but no transaction has two times.
		if err == nil && change.Time != lastTime {
			err, lastTime = endTransaction(change.Seq-1), change.Time
		}
		if err == nil && s.wants(change) && !superseded.Contains(change.Seq) {
			err = s.add(change)
		}
		if records++; err == nil && change.TxnEnd {
			err = endTransaction(change.Seq)
		}
		if errors.Is(err, errBatchReady) {
			return stop, nil
		} else if err != nil {
			return 0, err
		}
	}
	s.markEnd()
	return through, nil
}

// superseded returns the versions ahead of the stream that it leaves out, because a later change makes up for them.
// One pass over the feed finds them all, and is far cheaper than asking the index about each.
func (s *stream) superseded(ctx context.Context, through uint64) (*roaring64.Bitmap, error) {
	if s.request.AllVersions {
		through = s.at.Base
	}
	superseded, records := roaring64.New(), 0
	// A change can only supersede an earlier one, and below the horizon the feed hides them by itself.
	for change, err := range s.container.Feed.Scan(max(s.at.After+1, s.container.Feed.Horizon()), through) {
		if records++; err == nil && records%recordsPerPause == 0 {
			s.caughtUp = false
			err = s.pause(ctx)
		}
		if err != nil {
			return nil, err
		}
		if change.Prev > s.at.After {
			superseded.Add(change.Prev)
		}
	}
	superseded.RunOptimize()
	return superseded, nil
}

func (s *stream) wants(change *changefeed.Change) bool {
	switch {
	case change.Op.IsVersion():
	case change.Op != changefeed.OpDelete || change.Seq <= s.at.Base:
		return false
	case change.Purged:
		// It has no key, and it stands in for every delete of its id that the purge erases.
		return s.member == nil || s.member.shares != 0
	case change.LakeOnly:
		return false
	}
	if s.member != nil {
		return s.member.wants(change)
	}
	return bytes.HasPrefix(change.PartitionKey, s.prefix)
}

func (s *stream) add(stored *changefeed.Change) error {
	b := s.openBatch()
	change := Change{
		Seq: stored.Seq, Op: stored.Op, Time: stored.Time, Expired: stored.Expired, Purged: stored.Purged,
		Snapshot: s.request.AllVersions && stored.Seq <= s.at.Base,
	}
	if stored.Purged {
		change.IDHash = b.keep(append(b.arena, stored.Doc...))
	} else {
		change.ID = b.keep(append(b.arena, stored.ID...))
		change.PartitionKey = b.keep(append(b.arena, stored.PartitionKey...))
	}
	if stored.Op.IsVersion() {
		change.Document = b.keep(s.container.Document(stored).AppendJSON(b.arena))
	}
	if s.request.AllVersions && !s.request.OmitPrevious && !change.Snapshot && !stored.Purged && stored.Op != changefeed.OpCreate {
		previous, err := s.previous.get(s.container.Feed, stored.Prev)
		if err != nil {
			return err
		}
		if previous.Op.IsVersion() {
			change.Previous = b.keep(s.container.Document(&previous).AppendJSON(b.arena))
		}
	}
	after := s.at
	after.After = stored.Seq
	change.Token = b.keep(after.appendTo(b.arena))
	b.Changes = append(b.Changes, change)
	return nil
}

func (s *stream) markEnd() {
	if s.batch != nil {
		s.batch.Changes[len(s.batch.Changes)-1].TxnEnd = true
	}
}

func (s *stream) batchIsFull() bool {
	room := math.MaxInt
	if s.member != nil {
		room = s.member.window.room()
	}
	if s.batch == nil {
		return false
	}
	size := s.batch.size()
	return len(s.batch.Changes) >= room || size >= wideBatchBytes || size >= narrowBatchBytes && !s.widen()
}

// advance vouches for what has been read up to seq: the horizon never moves back, so if it is not past the stream's
// place now, the scan has missed nothing.
func (s *stream) advance(seq uint64) error {
	if err := checkRetention(s.container, s.at.Place); err != nil {
		return err
	}
	s.at.After = seq
	return nil
}

func (s *stream) flush(ctx context.Context, seq uint64) error {
	err := s.advance(seq)
	if err == nil && s.batch != nil {
		err = s.send()
	}
	if err != nil {
		return err
	}
	return s.pause(ctx)
}
