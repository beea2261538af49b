package main

import (
	"log/slog"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/bench/measure"
	"github.com/freshetdb/freshet/bench/system"
)

const plainTurn = 1500 * time.Millisecond

// writing is the plan for timed writes. A turn outlasts the sync interval, so that Freshet pays for its sync.
func (s *suite) writing() measure.Contest {
	contest := s.reading()
	if !s.quick {
		contest.Length, contest.Patient = analytical.DefaultSyncInterval+time.Second, true
	}
	return contest
}

// writingLightly is writing at under 10,000 a second, where Freshet puts nothing off.
func (s *suite) writingLightly() measure.Contest {
	contest := s.writing()
	contest.Patient = false
	return contest
}

// reading is the plan for timed work that leaves nothing behind.
func (s *suite) reading() measure.Contest {
	contest := measure.Contest{Rounds: 3, Length: plainTurn, WarmUp: 500 * time.Millisecond, Logger: s.logger, Conditions: s.diskNow}
	if s.quick {
		contest.Length, contest.WarmUp = 500*time.Millisecond, 200*time.Millisecond
	}
	return contest
}

// diskNow tells a slow turn from a slow disk.
func (s *suite) diskNow() slog.Attr {
	took, err := system.TimeSync(s.scratch)
	if err != nil {
		return slog.Any("fsync", err)
	}
	return slog.Duration("fsync", took)
}

// bulk is the plan for work of a fixed size, which is too long for a warm-up to matter.
func (s *suite) bulk() measure.Contest { return measure.Contest{Rounds: 3, Logger: s.logger} }
