package feed

import "time"

const (
	minWindow = 32
	maxWindow = 32 << 10
	// promptAcknowledgement is how much work, in time, a member may have waiting.
	promptAcknowledgement = time.Second
)

// window limits the changes that a member has been sent and has not acknowledged, to about what it handles in a
// second. A share can move only when those are done, and network buffers alone would hold minutes of a slow
// member's work.
type window struct {
	extra       int // above minWindow
	outstanding int
	flights     []flight
}

type flight struct {
	last    uint64
	changes int
	sent    time.Time
}

func (w *window) room() int { return minWindow + w.extra - w.outstanding }

func (w *window) sent(b *Batch, now time.Time) {
	if n := len(b.Changes); n > 0 {
		w.flights = append(w.flights, flight{b.Changes[n-1].Seq, n, now})
		w.outstanding += n
	}
}

func (w *window) acknowledged(through uint64, now time.Time) {
	if len(w.flights) == 0 || w.flights[0].last > through {
		return
	}
	if now.Sub(w.flights[0].sent) > promptAcknowledgement {
		w.extra /= 2
	} else {
		w.extra = max(w.extra, min(2*w.outstanding, maxWindow)-minWindow)
	}
	for len(w.flights) > 0 && w.flights[0].last <= through {
		w.outstanding -= w.flights[0].changes
		w.flights = w.flights[1:]
	}
}
