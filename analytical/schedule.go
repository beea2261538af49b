package analytical

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/analytical/plan"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 10 * time.Second
)

// job is the state of one kind of background work on a table.
type job struct {
	running  bool
	err      error // of the last run
	failures int
	retryAt  time.Time
}

func (j *job) ready(now time.Time) bool { return !j.running && !now.Before(j.retryAt) }

// finish records a run, and reports whether it is the first failure after a success.
func (j *job) finish(err error, now time.Time) bool {
	if j.err = err; err == nil {
		j.failures, j.retryAt = 0, time.Time{}
		return false
	}
	j.retryAt = now.Add(min(firstRetry<<min(j.failures, 10), lastRetry))
	j.failures++
	return j.failures == 1
}

// timetable is what the scheduler knows of a table.
type timetable struct {
	syncing, upkeep job

	behindSince time.Time // when the lake was first seen to lack a change; zero if it lacks none
	checkedTerm *uint64   // in which the table was last compared with the lake; 0 as a follower
	retiredIn   *uint64   // the term in which the lake was seen to show the container as dropped

	pace      plan.Pace
	writtenAt time.Time // when this node last wrote to the folder
	upkept    upkeepMark
	upkeepAt  time.Time // when upkeep has more to do even if nothing changes; zero if never
	cleanAt   time.Time // when the next cleaning may be
	cleanedTo time.Time // files and versions replaced before it are gone
}

// upkeepMark is what the need for upkeep depends on, apart from time.
type upkeepMark struct {
	base     *origin
	settings *Settings
}

// note records the result of a job. An attempt that was cancelled, or was not this node's to make, is no failure.
func (t *table) note(ctx context.Context, j *job, err error) {
	if ctx.Err() != nil {
		return
	}
	if errors.Is(err, errNotLeader) || errors.Is(err, errNoContainer) {
		err = nil
	}
	var first bool
	t.edit(func() { first = j.finish(err, t.all.config.Now()) })
	if first {
		t.all.config.Logger.Warn("work on a lake table failed; trying again", "container", t.name, "error", err)
	}
}

func (t *table) noteSync(ctx context.Context, err error) { t.note(ctx, &t.syncing, err) }

// schedule is the only timer: it looks at every table several times in each interval, which costs no I/O, and starts
// the work that is due.
func (ts *Tables) schedule(ctx context.Context) {
	tick := max(min(ts.config.SyncInterval/8, time.Second), time.Millisecond)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		round := round{view: ts.config.Source.View(), now: ts.config.Now(), term: ts.term(), delay: ts.config.SyncInterval - 2*tick}
		for _, c := range round.view.Containers() {
			ts.table(c).startDueWork(ctx, c, round)
		}
		ts.startSweep(ctx, round)
		for _, t := range ts.departed(round.view) {
			t.startRetiring(ctx, round)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// round is one look at all tables.
type round struct {
	view  View
	now   time.Time
	term  uint64        // 0 unless this node leads
	delay time.Duration // that a change waits for others to share its commit
}

// start runs a job. Tables.mu must be held.
func (t *table) start(j *job, run func()) {
	j.running = true
	t.all.running.Go(func() {
		run()
		t.edit(func() { j.running = false })
	})
}

func (t *timetable) checkedIn(term uint64) bool {
	return t.checkedTerm != nil && *t.checkedTerm == term
}

func (t *table) startDueWork(ctx context.Context, c Container, r round) {
	settings, err := t.settingsOf(c)
	if err != nil {
		return
	}
	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	t.pace.Observe(c.Position, r.now)
	if r.term > 0 && t.upkeep.ready(r.now) && t.upkeepDue(settings, r.now) {
		t.start(&t.upkeep, func() { t.note(ctx, &t.upkeep, t.upkeepStep(ctx)) })
	}
	if !settings.Sync {
		t.syncing.err = nil
		if t.base != nil && !t.syncing.running {
			t.start(&t.syncing, t.unload)
		}
		return
	}
	behind := t.base != nil && (!t.base.satisfies(t.id, c.Position) || r.term > 0 && !t.base.hasMode(t.id, settings))
	if !behind {
		t.behindSince = time.Time{}
	} else if t.behindSince.IsZero() {
		t.behindSince = r.now
	}
	if !t.syncing.ready(r.now) {
		return
	}
	switch {
	case behind && (t.syncing.err != nil || r.now.Sub(t.behindSince) >= r.delay || t.urgent(c) && r.term > 0):
		t.behindSince, t.checkedTerm = time.Time{}, new(r.term)
		t.start(&t.syncing, func() { _ = t.syncThrough(ctx, c.Position) }) // it notes its own error
	case t.base == nil || t.syncing.err != nil || !t.checkedIn(r.term):
		t.checkedTerm = new(r.term)
		t.start(&t.syncing, func() { _ = t.syncThrough(ctx, 0) })
	}
}

// urgent reports whether SQL is refused, or soon will be, until the next commit. Tables.mu must be held.
func (t *table) urgent(c Container) bool {
	return t.base.origin.feed == nil || c.Position > t.base.position+t.all.config.MaxTail/2
}

func (t *table) startRetiring(ctx context.Context, r round) {
	t.all.mu.Lock()
	defer t.all.mu.Unlock()
	if t.syncing.ready(r.now) {
		t.start(&t.syncing, func() { _ = t.retire(ctx) }) // it notes its own error
	}
}
