package analytical

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// Backup is the newest lake version of each container, dropped ones too. It holds no file back from vacuum, which
// spares them for as long as time travel could show that version.
type Backup struct{ versions []backedUp }

type backedUp struct {
	container Container
	table     *lake.Table
	version   *lake.Snapshot
}

// allContainers lists the dropped containers first.
func allContainers(view View) []Container { return slices.Concat(view.Dropped(), view.Containers()) }

func backupDir(c Container) string { return strconv.FormatUint(c.ID, 10) }

// PinBackup fixes the versions. The store must be pinned afterwards, with its horizons held in between.
func (ts *Tables) PinBackup(ctx context.Context) (*Backup, error) {
	view, backup := ts.config.Source.View(), new(Backup)
	for _, c := range allContainers(view) {
		d := ts.table(c).folder
		version, err := d.lake.Refresh(ctx)
		if err != nil {
			return nil, fmt.Errorf("read the table of %s: %w", c, err)
		}
		r, err := d.readRecord(version, view.Epoch())
		if parked, ok := r.Parked[c.ID]; err == nil && ok {
			if version, err = d.lake.At(ctx, parked.Version); errors.Is(err, fault.Gone) {
				continue
			}
		} else if err == nil && !r.holds(c.ID) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read the table of %s: %w", c, err)
		}
		backup.versions = append(backup.versions, backedUp{c, d.lake, version})
	}
	return backup, nil
}

// Export hands put the files of a lake that has a table for each container, named by the container's id.
func (b *Backup) Export(ctx context.Context, put func(name string, write func(io.Writer) error) error) error {
	for _, v := range b.versions {
		err := v.table.Export(ctx, v.version, func(name string, write func(io.Writer) error) error {
			return put(backupDir(v.container)+"/"+name, write)
		})
		if errors.Is(err, fs.ErrNotExist) {
			return fault.New(fault.Unavailable, "a file of %s has left the lake during the backup (%v): run it again. A purge does that, "+
				"and so does vacuum if a backup takes longer than the container's lake.timeTravelSeconds", v.container, err)
		} else if err != nil {
			return fmt.Errorf("copy the table of %s: %w", v.container, err)
		}
	}
	return nil
}

// Import fills an empty lake from one that Export made. BeginEpoch must follow, which sorts out the containers that
// share a table.
func (ts *Tables) Import(ctx context.Context, exported *lake.Lake, formerEpoch uint64) error {
	for _, c := range allContainers(ts.config.Source.View()) {
		if err := ts.table(c).importFrom(ctx, exported.Table(backupDir(c)), formerEpoch); err != nil {
			return fmt.Errorf("restore the table of %s: %w", c, err)
		}
	}
	return nil
}

func (t *table) importFrom(ctx context.Context, from *lake.Table, formerEpoch uint64) error {
	version, err := from.Refresh(ctx)
	if err != nil || !version.Exists() {
		return err
	}
	r, err := t.folder.parseRecord(version)
	if err != nil {
		return err
	}
	newest, err := t.folder.lake.Refresh(ctx)
	if err != nil {
		return err
	}
	if err := t.folder.lake.Import(ctx, from, version.Files, t.all.scratch.dir); err != nil {
		return err
	}
	commit := version.Replica()
	commit.Operation, commit.Properties, commit.Remove = operationRestore, map[string]string{schemaProperty: version.Properties[schemaProperty]}, newest.Files
	r.Epoch, r.Parked = formerEpoch, nil
	if err := r.stamp(&commit); err != nil {
		return err
	}
	_, err = t.folder.lake.Commit(ctx, newest, commit)
	return err
}
