package plan

import "time"

const (
	// heavyRate, in changes a second, is where compaction would take processor time that writers want.
	heavyRate = 10_000
	calmAfter = 2 * time.Second

	crowdedFiles = 200
)

// Pace follows how fast a container is written.
type Pace struct {
	// CalmAt is when the last heavy writing counts as over.
	CalmAt time.Time

	position uint64
	at       time.Time
}

// Observe takes the container's position at a time.
func (p *Pace) Observe(position uint64, now time.Time) {
	const window = 500 * time.Millisecond // shorter ones would take one batch for a flood
	elapsed := now.Sub(p.at)
	if elapsed < window {
		return
	}
	if position > p.position && float64(position-p.position) > heavyRate*elapsed.Seconds() {
		p.CalmAt = now.Add(calmAfter)
	}
	p.position, p.at = position, now
}

// CanWait reports whether a table's compaction may still give way to writes. The limits keep files and disk bounded
// if the writes never let up.
func CanWait(files int, rows, deletedRows int64) bool {
	return files < crowdedFiles && deletedRows*3 <= rows*2
}
