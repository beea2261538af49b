package lake

import (
	"context"
	"errors"
	"io/fs"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// Table is one Delta table.
type Table struct {
	lake *Lake
	dir  string

	latest       atomic.Pointer[Snapshot]     // nil until the log has been read
	checkpointed atomic.Int64                 // the version of the newest checkpoint known
	listing      atomic.Pointer[listing]      // the last one made, or nil
	history      atomic.Pointer[knownHistory] // what History last read, or nil

	// Waiters for these locks can give up, since a holder may be waiting for a store that is away.
	head    *semaphore.Weighted // held while latest advances, and while vacuum deletes
	upkeep  *semaphore.Weighted // held by whatever writes checkpoints or deletes files; taken before head
	removed removals

	verified verifiedFiles
}

func newTable(l *Lake, dir string) *Table {
	return &Table{lake: l, dir: dir, head: semaphore.NewWeighted(1), upkeep: semaphore.NewWeighted(1)}
}

func (t *Table) name(file string) string { return t.dir + "/" + file }

// Location returns the path or URL at which other engines find the table.
func (t *Table) Location() string { return t.lake.location + "/" + t.dir }

// Latest returns the newest snapshot that this process has read or committed, at once.
// It is nil before the first Refresh.
func (t *Table) Latest() *Snapshot { return t.latest.Load() }

// Refresh reads the commits that this process has not seen and returns the newest snapshot.
func (t *Table) Refresh(ctx context.Context) (*Snapshot, error) {
	if err := t.head.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.head.Release(1)
	return t.refresh(ctx)
}

// loadAttempts bounds how often a read starts over because another process cleaned the log under it.
const loadAttempts = 3

func (t *Table) refresh(ctx context.Context) (*Snapshot, error) {
	s, err := t.Latest(), fs.ErrNotExist
	if s != nil && s.Exists() {
		s, err = t.follow(ctx, s)
	}
	for attempt := 0; errors.Is(err, fs.ErrNotExist) && attempt < loadAttempts; attempt++ {
		s, err = t.load(ctx)
	}
	if err != nil {
		return nil, err
	}
	t.latest.Store(s)
	return s, nil
}

// follow applies the commits after base. It returns fs.ErrNotExist if base is no longer in the log.
func (t *Table) follow(ctx context.Context, base *Snapshot) (*Snapshot, error) {
	var commits [][]action
	for {
		actions, err := t.readCommit(ctx, base.Version+int64(len(commits))+1)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		if commits = append(commits, actions); len(commits) > 2*checkpointInterval {
			return t.load(ctx)
		}
	}
	// The log is cleaned from its old end. So while base is there, a missing commit was never made.
	s, err := base, t.requireInLog(ctx, base)
	for i := 0; err == nil && i < len(commits); i++ {
		s, err = t.applyCommit(s, commits[i])
	}
	return s, err
}

// requireInLog returns fs.ErrNotExist if the commit that made s is gone, or is now that of another table.
func (t *Table) requireInLog(ctx context.Context, s *Snapshot) error {
	info, err := t.readInfo(ctx, s.Version)
	if err == nil && info.Time != s.Time {
		return fs.ErrNotExist
	}
	return err
}

// load reads the table from its newest checkpoint.
func (t *Table) load(ctx context.Context) (*Snapshot, error) {
	log, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	t.checkpointed.Store(max(log.checkpointFor(log.newest), 0))
	if log.newest < 0 {
		return emptySnapshot(), nil
	}
	return t.replay(ctx, log, log.newest)
}

// require returns an error that is fs.ErrNotExist unless the object exists.
func (t *Table) require(ctx context.Context, name string) error {
	exists, err := t.lake.store.Exists(ctx, name)
	if err == nil && !exists {
		err = fs.ErrNotExist
	}
	return storageError("find", name, err)
}
