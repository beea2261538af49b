package feed

import (
	"iter"

	"github.com/freshetdb/freshet/changefeed"
)

const (
	// A run is previous images that lie in order, at most runGap changes apart. Reading ahead pays after runLength.
	runGap    = 4
	runLength = 4
)

// previousReader finds previous images. One alone costs two reads of the disk, but a job that rewrites documents in
// the order of their last change asks for a run of them, which one scan serves.
type previousReader struct {
	last uint64
	run  int
	next func() (*changefeed.Change, error, bool)
	stop func()
}

// get returns a change that is valid until the next call.
func (r *previousReader) get(feed *changefeed.Feed, seq uint64) (changefeed.Change, error) {
	if seq <= r.last || seq > r.last+runGap {
		r.close()
	}
	r.last = seq
	if r.run++; r.run > runLength {
		if r.next == nil {
			r.next, r.stop = iter.Pull2(feed.Scan(seq-1, feed.Last()))
		}
		for change, err, more := r.next(); more && err == nil && change.Seq <= seq; change, err, more = r.next() {
			if change.Seq == seq {
				return *change, nil
			}
		}
		r.close() // Get says why the scan does not have it
	}
	return feed.Get(seq)
}

func (r *previousReader) close() {
	if r.stop != nil {
		r.stop()
	}
	*r = previousReader{}
}
