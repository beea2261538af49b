package lake

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	logDir           = "_delta_log"
	commitSuffix     = ".json"
	checkpointSuffix = ".checkpoint.parquet"
	versionDigits    = 20

	parallelReads = 16
)

func (t *Table) logName(file string) string { return t.name(logDir + "/" + file) }

func (t *Table) versionName(version int64, suffix string) string {
	return t.logName(fmt.Sprintf("%0*d%s", versionDigits, version, suffix))
}

func (t *Table) commitName(version int64) string { return t.versionName(version, commitSuffix) }

func parseVersion(file, suffix string) (int64, bool) {
	digits, ok := strings.CutSuffix(file, suffix)
	if !ok || len(digits) != versionDigits {
		return 0, false
	}
	version, err := strconv.ParseUint(digits, 10, 62)
	return int64(version), err == nil
}

// listing says which versions a log can give: oldest to newest, both -1 if it is empty.
type listing struct {
	oldest, newest int64
	checkpoints    []int64  // from oldest on, ascending
	expired        []string // the names of what lies before oldest, in the order in which to delete them
	staged         []Object
}

// checkpointFor returns the newest checkpoint at or before version, or -1.
func (l *listing) checkpointFor(version int64) int64 {
	after, _ := slices.BinarySearch(l.checkpoints, version+1)
	if after == 0 {
		return -1
	}
	return l.checkpoints[after-1]
}

func (t *Table) list(ctx context.Context) (*listing, error) {
	log := &listing{oldest: -1, newest: -1}
	var commits, checkpoints []int64
	for object, err := range t.lake.store.List(ctx, t.name(logDir)) {
		if err != nil {
			return nil, storageError("list", t.name(logDir), err)
		}
		if object.Name == destroyedName {
			commits, checkpoints = nil, nil
			break
		} else if version, ok := parseVersion(object.Name, commitSuffix); ok {
			commits = append(commits, version)
		} else if version, ok := parseVersion(object.Name, checkpointSuffix); ok {
			checkpoints = append(checkpoints, version)
		} else if strings.HasPrefix(object.Name, stagingPrefix) {
			log.staged = append(log.staged, object)
		}
	}
	if len(commits)+len(checkpoints) == 0 {
		t.listing.Store(nil)
		return log, nil
	}
	slices.Sort(commits)
	slices.Sort(checkpoints)
	log.newest = slices.Max(slices.Concat(commits, checkpoints))
	first, err := t.unbrokenFrom(ctx, commits, log.newest)
	if err != nil {
		return nil, err
	}
	usable, _ := slices.BinarySearch(checkpoints, first)
	log.checkpoints = checkpoints[usable:]
	switch {
	case first == 0:
		log.oldest = 0
	case len(log.checkpoints) > 0:
		log.oldest = log.checkpoints[0]
	default:
		return nil, fmt.Errorf("the lake's log is damaged: %s: %w", t.commitName(first-1), fs.ErrNotExist)
	}
	for _, version := range checkpoints[:usable] {
		log.expired = append(log.expired, t.versionName(version, checkpointSuffix))
	}
	kept, _ := slices.BinarySearch(commits, log.oldest)
	for _, version := range commits[:kept] {
		log.expired = append(log.expired, t.commitName(version))
	}
	t.listing.Store(log)
	return log, nil
}

// unbrokenFrom returns the first version of the run of commits that ends at newest. A listing can miss a commit
// that was made while it ran, so a gap is believed only after a look at it.
func (t *Table) unbrokenFrom(ctx context.Context, listed []int64, newest int64) (int64, error) {
	for version := newest; version >= 0; version-- {
		if last := len(listed) - 1; last >= 0 && listed[last] == version {
			listed = listed[:last]
		} else if exists, err := t.lake.store.Exists(ctx, t.commitName(version)); !exists {
			return version + 1, storageError("find", t.commitName(version), err)
		}
	}
	return 0, nil
}

func (t *Table) readCommit(ctx context.Context, version int64) ([]action, error) {
	content, err := readObject(ctx, t.lake.store, t.commitName(version))
	if err != nil {
		return nil, err
	}
	if err := verifyCommit(content); err != nil {
		return nil, damaged(t.commitName(version), err)
	}
	actions, err := decodeCommit(content)
	if err != nil {
		return nil, damaged(t.commitName(version), err)
	}
	return actions, nil
}

func (t *Table) applyCommit(s *Snapshot, actions []action) (*Snapshot, error) {
	next, err := s.apply(s.Version+1, actions)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", t.commitName(s.Version+1), err)
	}
	return next, nil
}

// readVersions yields what read gives for each version from first to last, in order, reading several at a time.
func readVersions[T any](ctx context.Context, first, last int64, read func(context.Context, int64) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for start := first; start <= last; start += parallelReads {
			results := make([]T, min(parallelReads, last-start+1))
			var group errgroup.Group
			for i := range results {
				group.Go(func() (err error) {
					if err = ctx.Err(); err == nil {
						results[i], err = read(ctx, start+int64(i))
					}
					return err
				})
			}
			if err := group.Wait(); err != nil {
				yield(results[0], err)
				return
			}
			for _, result := range results {
				if !yield(result, nil) {
					return
				}
			}
		}
	}
}

// replay builds the snapshot at a version from the checkpoint before it.
func (t *Table) replay(ctx context.Context, log *listing, version int64) (s *Snapshot, err error) {
	s = emptySnapshot()
	if checkpoint := log.checkpointFor(version); checkpoint >= 0 {
		if s, err = t.readCheckpoint(ctx, checkpoint); err != nil {
			return nil, err
		}
	}
	for actions, err := range readVersions(ctx, s.Version+1, version, t.readCommit) {
		if err == nil {
			s, err = t.applyCommit(s, actions)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}
