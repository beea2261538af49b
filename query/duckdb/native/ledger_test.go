package native

import (
	"testing"
	"time"

	"github.com/freshetdb/freshet/query/duckdb/scan"
)

func TestHowManyScansCallForACopy(t *testing.T) {
	const never, rows = 1000, 1_000_000
	leaves := []scan.Leaf{{Path: []string{"a"}}, {Path: []string{"b", "c"}}}
	now := time.Now()
	for name, c := range map[string]struct {
		ledger ledger
		cover  *scan.Cover // nil if the copy lacks a leaf
		quiet  bool
		work   time.Duration
		want   int
	}{
		"a slow scan must come twice":     {work: time.Second, want: 2},
		"quick scans add up":              {work: 4 * time.Millisecond, want: 4},
		"one that stops early never does": {work: 500 * time.Microsecond, want: never},
		"after a failure":                 {ledger: ledger{allowAt: now.Add(time.Minute)}, work: time.Second, want: never},
		"new leaves need no rest":         {ledger: ledger{freshAt: now.Add(time.Minute)}, work: time.Second, want: 2},
		"a fresh copy":                    {cover: &scan.Cover{}, quiet: true, work: time.Second, want: never},
		"few changes, and more coming":    {cover: &scan.Cover{Masked: 10, Missing: 10}, work: 10 * time.Millisecond, want: never},
		"few changes, and then none":      {cover: &scan.Cover{Masked: 10, Missing: 10}, quiet: true, work: 10 * time.Millisecond, want: 20},
		"many changes":                    {cover: &scan.Cover{Masked: rows / 4, Missing: rows / 4}, work: 10 * time.Millisecond, want: 4},
		"many changes, too soon":          {ledger: ledger{freshAt: now.Add(time.Minute)}, cover: &scan.Cover{Masked: rows}, work: time.Second, want: never},
	} {
		c.ledger.wanted = map[string]*wantedLeaf{}
		scans := 0
		for ; !c.ledger.due && scans < never; scans++ {
			c.ledger.charge(usage{leaves: leaves, rows: rows, quiet: c.quiet, held: c.cover != nil, cover: c.cover}, c.work, now)
		}
		if scans != c.want {
			t.Errorf("%s: %d scans, want %d", name, scans, c.want)
		}
	}
}
