package lake

import (
	"context"
	"math"
)

// CleanLog removes the versions that had been replaced by the given time. Every later version stays readable, and so
// does the one that was the newest then. Since Vacuum spares what the log's versions need, this time is also what
// protects the queries of other processes: keep it at least the longest query ago.
func (t *Table) CleanLog(ctx context.Context, keepSince int64) error {
	return t.maintain(ctx, func(latest *Snapshot) error {
		log, err := t.list(ctx)
		if err != nil {
			return err
		}
		version, err := t.versionAt(ctx, log, latest, keepSince)
		if err != nil {
			return err
		}
		expired := log.expired
		if version > log.oldest {
			oldest, err := t.snapshotAt(ctx, log, latest, version)
			if err != nil {
				return err
			}
			if err := t.writeCheckpoint(ctx, oldest); err != nil {
				return err
			}
			// Oldest first, which Refresh and Commit rely on. A checkpoint goes before the commits that follow it.
			for v := log.oldest; v < version; v++ {
				if log.checkpointFor(v) == v {
					expired = append(expired, t.versionName(v, checkpointSuffix))
				}
				expired = append(expired, t.commitName(v))
			}
		}
		if len(expired) == 0 {
			return nil
		}
		defer t.listing.Store(nil)
		t.history.Store(&knownHistory{table: latest.metadata.ID, commits: t.history.Load().between(latest, version)})
		return storageError("clean", t.name(logDir), t.lake.store.Delete(ctx, expired...))
	})
}

// TruncateHistory leaves only the newest version: it removes every other from the log, then every file that the
// newest does not need, whatever its age and whoever reads it, and their cached copies. Uploads that are not yet
// committed go too; their commit fails.
func (t *Table) TruncateHistory(ctx context.Context) error {
	if err := t.CleanLog(ctx, math.MaxInt64); err != nil {
		return err
	}
	if _, err := t.Vacuum(ctx, VacuumOptions{}); err != nil {
		return err
	}
	return t.Forget(t.Latest().Files)
}
