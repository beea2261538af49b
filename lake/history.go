package lake

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/fault"
)

// At returns the table at a version. The error is fault.Gone, and names the oldest version, if the log no longer
// has it, and fault.NotFound if it is yet to come.
func (t *Table) At(ctx context.Context, version int64) (*Snapshot, error) {
	if s := t.Latest(); s != nil && s.Exists() && s.Version == version {
		return s, nil
	}
	return inLog(ctx, t, func(log *listing, latest *Snapshot) (*Snapshot, error) {
		if version > latest.Version {
			return nil, fault.New(fault.NotFound, "the table has no version %d: the newest is %d", version, latest.Version)
		}
		return t.snapshotAt(ctx, log, latest, version)
	})
}

// AtTime returns the version that was the newest at a time. Its errors are those of At.
func (t *Table) AtTime(ctx context.Context, micros int64) (*Snapshot, error) {
	return inLog(ctx, t, func(log *listing, latest *Snapshot) (*Snapshot, error) {
		version, err := t.versionAt(ctx, log, latest, micros)
		if err != nil {
			return nil, err
		}
		return t.snapshotAt(ctx, log, latest, version)
	})
}

// History describes the newest versions in the log, newest first: limit of them, or all if limit is 0.
// It reads the first line of each commit, and remembers it for the next call.
func (t *Table) History(ctx context.Context, limit int) ([]CommitInfo, error) {
	history, err := inLog(ctx, t, func(log *listing, latest *Snapshot) ([]CommitInfo, error) {
		first := log.oldest
		if limit > 0 {
			first = max(first, latest.Version-int64(limit)+1)
		}
		history := t.history.Load().between(latest, first)
		for info, err := range readVersions(ctx, first+int64(len(history)), latest.Version, t.readInfo) {
			if err != nil {
				return nil, err
			}
			history = append(history, info)
		}
		t.history.Store(&knownHistory{table: latest.metadata.ID, commits: history})
		return slices.Clone(history), nil
	})
	if errors.Is(err, errNoTable) {
		return nil, nil
	}
	slices.Reverse(history)
	return history, err
}

// knownHistory describes consecutive versions of a table, oldest first.
type knownHistory struct {
	table   string // its id
	commits []CommitInfo
}

// between returns a copy of what is known from version first up to latest, or nothing if first is not known.
func (h *knownHistory) between(latest *Snapshot, first int64) []CommitInfo {
	if h == nil || h.table != latest.metadata.ID || len(h.commits) == 0 || first < h.commits[0].Version {
		return nil
	}
	index := func(version int64) int64 { return min(version-h.commits[0].Version, int64(len(h.commits))) }
	return slices.Clone(h.commits[index(first):index(max(first, latest.Version+1))])
}

var errNoTable = fault.New(fault.NotFound, "the table has no version in the lake yet")

// inLog runs read on the versions now in the log, and again if a cleanup takes one of them away under it.
func inLog[T any](ctx context.Context, t *Table, read func(log *listing, latest *Snapshot) (T, error)) (result T, err error) {
	for range loadAttempts {
		latest, refreshErr := t.Refresh(ctx)
		if refreshErr != nil {
			return result, refreshErr
		} else if !latest.Exists() {
			return result, errNoTable
		}
		// A listing of a long log is slow. The last one serves until it misses a cleanup or many checkpoints.
		log := t.listing.Load()
		if err != nil || log == nil || latest.Version-log.newest > 2*checkpointInterval || t.require(ctx, t.commitName(log.oldest)) != nil {
			if log, err = t.list(ctx); err != nil {
				return result, err
			}
		}
		if result, err = read(log, latest); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return result, err
}

func (t *Table) snapshotAt(ctx context.Context, log *listing, latest *Snapshot, version int64) (*Snapshot, error) {
	if version == latest.Version {
		return latest, nil
	}
	if version >= log.oldest {
		return t.replay(ctx, log, version)
	}
	oldest, err := t.readInfo(ctx, log.oldest)
	if err != nil {
		return nil, err
	}
	return nil, fault.New(fault.Gone, "that point is outside the table's history: the oldest available is version %d, of %s",
		oldest.Version, time.UnixMicro(oldest.Time).UTC().Format(time.RFC3339Nano))
}

// versionAt returns the newest version that is not later than the time, or the one before the log's oldest.
func (t *Table) versionAt(ctx context.Context, log *listing, latest *Snapshot, micros int64) (int64, error) {
	if latest.Time <= micros {
		return latest.Version, nil
	}
	before, after := log.oldest-1, latest.Version
	for after-before > 1 {
		info, err := t.readInfo(ctx, before+(after-before)/2)
		if err != nil {
			return 0, err
		}
		if info.Time <= micros {
			before = info.Version
		} else {
			after = info.Version
		}
	}
	return before, nil
}

func (t *Table) readInfo(ctx context.Context, version int64) (CommitInfo, error) {
	name := t.commitName(version)
	r, err := t.lake.store.Open(ctx, name, 0)
	if err != nil {
		return CommitInfo{}, storageError("read", name, err)
	}
	defer r.Close()
	line, err := bufio.NewReaderSize(r, 1024).ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return CommitInfo{}, storageError("read", name, err)
	}
	if _, err := verifyFirstLine(line); err != nil {
		return CommitInfo{}, damaged(name, err)
	}
	actions, err := decodeCommit(line)
	if err != nil {
		return CommitInfo{}, damaged(name, err)
	}
	return actions[0].CommitInfo.describe(version), nil
}
