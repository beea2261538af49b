package native

import (
	"maps"
	"strings"
	"time"

	"github.com/freshetdb/freshet/query/duckdb/scan"
)

// Processor time for each value, in nanoseconds.
const (
	// priceOfValue is a fifth of what copying takes, since columns that were scanned that much will be again.
	priceOfValue = 8
	// leastOfValue is less than any scan takes. A statement that was faster stopped early.
	leastOfValue = 0.5
)

const (
	// maskShare is about what any mask adds to a scan.
	maskShare = 0.1
	// leastRenewal is what even the smallest copy takes to make.
	leastRenewal = 20 * time.Millisecond
	// restFactor bounds the share of a core that keeping a container's copy current can take.
	restFactor = 10
	// restAfterLoss keeps copies that cannot be made, or that push each other out, from being made again and again.
	restAfterLoss = 5 * time.Minute
)

// worthScanning reports whether reading all rows of a copy beats reading some of them from files.
func worthScanning(all, wanted int64) bool { return 2*wanted >= all }

// usage describes a scan.
type usage struct {
	leaves []scan.Leaf
	rows   int64
	quiet  bool        // nothing has been written since the scan before
	held   bool        // the copy has all the leaves
	cover  *scan.Cover // nil unless held
}

type wantedLeaf struct {
	path   []string
	usedAt time.Time
}

// ledger weighs what a container's scans lose against the price of a new copy.
type ledger struct {
	wanted  map[string]*wantedLeaf
	debt    time.Duration
	due     bool
	freshAt time.Time // until then, only a missing leaf is a reason for a new copy
	allowAt time.Time // until then, nothing is
}

func (l *ledger) charge(u usage, work time.Duration, now time.Time) {
	if !u.held && float64(work) < leastOfValue*float64(u.rows)*float64(len(u.leaves)) {
		return
	}
	maps.DeleteFunc(l.wanted, func(_ string, leaf *wantedLeaf) bool { return now.Sub(leaf.usedAt) > Lifetime })
	known := len(l.wanted)
	for _, leaf := range u.leaves {
		l.wanted[strings.Join(leaf.Path, "\x00")] = &wantedLeaf{leaf.Path, now}
	}
	again := len(l.wanted) == known // a question that is asked once is worth no copy
	loss := u.loss()
	l.debt += time.Duration(loss * float64(work))
	paid := l.debt >= time.Duration(priceOfValue*u.rows*int64(len(l.wanted)))
	renewable := loss > 0 && l.debt >= leastRenewal && !now.Before(l.freshAt)
	l.due = l.due || again && paid && !now.Before(l.allowAt) && (!u.held || renewable)
}

// loss is the share of a scan's time that counts against the copy that it found.
func (u usage) loss() float64 {
	if !u.held {
		return 1
	}
	stale := u.cover.Masked + u.cover.Missing
	loss := float64(stale) / float64(u.rows)
	// While writes go on, a new copy would need a mask at once.
	if stale > 0 && u.quiet {
		loss += maskShare
	}
	return min(loss, 1)
}

// settle follows an attempt at a copy.
func (l *ledger) settle(took time.Duration, now time.Time) {
	l.debt, l.due, l.freshAt = 0, false, now.Add(restFactor*took)
}
