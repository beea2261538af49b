package secondary

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	specFile      = "spec.json"
	formatVersion = 1

	// followPause lets changes gather. It delays no query, which takes the last step itself.
	followPause = 50 * time.Millisecond
	maxRuns     = 64

	recordUseEvery = time.Hour

	// Work above these sizes takes turns with that of other indexes.
	heavyChanges    = 20_000
	heavyMergeBytes = 8 << 20
)

// description is the content of specFile.
type description struct {
	Version int    `json:"version"`
	Epoch   uint64 `json:"epoch"`
	Columns Spec   `json:"columns"`
}

// index follows a feed in a goroutine of its own.
type index struct {
	owner     *Indexes
	container Container
	spec      Spec
	dir       string

	view    atomic.Pointer[View]
	lastUse atomic.Int64 // Unix nanoseconds
	named   bool         // by the policy; under the owner's changeMu

	recordedUse int64

	ctx      context.Context
	cancel   context.CancelCauseFunc
	built    chan struct{} // closed once it has caught up, or has ended
	ended    chan struct{}
	failedAt time.Time // set before ended is closed
}

// The reasons for which an index ends without having failed.
var (
	errClosing = errors.New("the store is closing")
	errDropped = errors.New("the index is dropped")
)

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (ix *index) usable() bool { return isClosed(ix.built) && ix.ctx.Err() == nil }

func (ix *index) run() {
	announce := sync.OnceFunc(func() { close(ix.built) })
	defer close(ix.ended)
	defer announce()
	ix.cancel(ix.follow(announce))
	cause := context.Cause(ix.ctx)
	if errors.Is(cause, errClosing) {
		_ = ix.save() // what is not saved is read from the feed again
	}
	for _, r := range ix.view.Load().runs {
		if r.file != nil {
			_ = r.file.Close() // the checksums show whatever this could report
		}
	}
	if !errors.Is(cause, errClosing) && !errors.Is(cause, errDropped) {
		ix.failedAt = time.Now()
		ix.owner.options.Logger.Warn("an index is given up; queries do without it until it is built again",
			"container", ix.container.Name, "index", ix.spec, "error", errors.Join(cause, os.RemoveAll(ix.dir)))
	}
}

// save writes what is in memory.
func (ix *index) save() error {
	v := ix.view.Load()
	if v.stored < len(v.runs) {
		if _, err := ix.store(context.Background(), v, v.stored); err != nil {
			return err
		}
	}
	return ix.recordUse()
}

// recordUse keeps the last use as the time of specFile.
func (ix *index) recordUse() error {
	ix.recordedUse = ix.lastUse.Load()
	return os.Chtimes(filepath.Join(ix.dir, specFile), time.Time{}, time.Unix(0, ix.recordedUse))
}

// open returns what an earlier process left, if the feed still has every change since.
func (ix *index) open(horizon uint64) (*View, error) {
	if err := os.MkdirAll(ix.dir, 0o700); err != nil {
		return nil, err
	}
	content, err := json.Marshal(description{formatVersion, ix.container.Epoch, ix.spec})
	if err == nil {
		err = os.WriteFile(filepath.Join(ix.dir, specFile), content, 0o600)
	}
	if err = cmp.Or(err, ix.recordUse()); err != nil {
		return nil, err
	}
	runs, err := openRuns(ix.dir)
	v := &View{ix, runs, len(runs)}
	if err == nil && v.position() < horizon {
		v, err = &View{index: ix}, removeRuns(runs)
	}
	return v, err
}

// follow builds the index and keeps it current. It holds the feed's horizon at the index's position.
func (ix *index) follow(announce func()) error {
	feed := ix.container.Feed
	horizon, release := feed.Hold()
	defer func() { release() }()
	v, err := ix.open(horizon)
	if err != nil {
		return err
	}
	for ix.view.Store(v); ix.ctx.Err() == nil; {
		v = ix.view.Load() // a query may have taken it further
		target := ix.container.Position()
		if v, err = ix.advance(v, target); err != nil {
			return err
		}
		next, err := feed.Pin(max(v.position(), horizon))
		if err != nil {
			return err
		}
		release()
		if release = next; v.position() < target && len(v.runs) < maxRuns {
			continue
		}
		// After a crash the files can be ahead of the store, until the log has been replayed.
		if v.position() == target {
			announce()
		}
		if err := ix.merge(v); err != nil {
			return err
		}
		if v.position() >= target {
			ix.pause(target)
		}
	}
	return nil
}

func (ix *index) pause(position uint64) {
	if time.Duration(ix.lastUse.Load()-ix.recordedUse) > recordUseEvery {
		_ = ix.recordUse() // at worst the index is dropped too soon after a crash
	}
	select {
	case <-ix.ctx.Done():
	case <-time.After(recordUseEvery):
	case <-ix.container.Changed(position):
	}
	select {
	case <-ix.ctx.Done():
	case <-time.After(followPause):
	}
}

// advance takes one step towards target, and moves what is in memory to a file once there is enough.
func (ix *index) advance(v *View, target uint64) (_ *View, err error) {
	if v.position() < target {
		if target-v.position() > heavyChanges {
			if err := ix.owner.turns.Acquire(ix.ctx, 1); err != nil {
				return nil, err
			}
			defer ix.owner.turns.Release(1)
		}
		if v, err = v.step(target); err != nil {
			return nil, err
		}
		ix.view.Store(v)
	}
	if weigh(v.runs[v.stored:]) < ix.owner.options.MemoryBytes {
		return v, nil
	}
	return ix.store(ix.ctx, v, v.stored)
}

// merge keeps the files few.
func (ix *index) merge(v *View) error {
	from := dueToMerge(v.runs[:v.stored])
	if from >= v.stored-1 {
		return nil
	}
	if weigh(v.runs[from:]) > heavyMergeBytes {
		if err := ix.owner.turns.Acquire(ix.ctx, 1); err != nil {
			return err
		}
		defer ix.owner.turns.Release(1)
	}
	_, err := ix.store(ix.ctx, v, from)
	return err
}

// store replaces v's last runs by one file, and makes that the index. Steps that queries took meanwhile are lost.
func (ix *index) store(ctx context.Context, v *View, from int) (*View, error) {
	merged, err := writeRun(ctx, ix.dir, v.runs[from:])
	if err != nil {
		return nil, err
	}
	next := &View{ix, append(slices.Clone(v.runs[:from]), merged), from + 1}
	ix.view.Store(next)
	return next, removeRuns(v.runs[from:])
}
