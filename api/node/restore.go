package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/freshetdb/freshet/api/backup"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// Restore makes config.Data and config.Lake, which must be empty, a new cluster of one with a backup's content.
// After an error both are empty again; after a crash, the node does not start until Restore has been repeated.
func Restore(ctx context.Context, backupDir string, config Config) (manifest backup.Manifest, err error) {
	if manifest, err = backup.Verify(ctx, backupDir); err != nil {
		return manifest, err
	}
	_, missing := os.Stat(config.Data)
	n, err := openStopped(config)
	if err != nil {
		return manifest, err
	}
	if err = errors.Join(n.restore(ctx, backupDir), n.Close()); err != nil && errors.Is(missing, fs.ErrNotExist) {
		_ = os.Remove(config.Data) // it stays only if the lake could not be emptied
	}
	return manifest, err
}

func (n *Node) restore(ctx context.Context, backupDir string) error {
	t, err := n.data.unfinished()
	if err != nil {
		return err
	}
	touchedLake := t != nil && t.Command == restoreCommand
	if !touchedLake {
		entries, err := os.ReadDir(n.data.dir)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != "lost+found" && e.Name() != transitionFile+".new" }) {
			return fmt.Errorf("%s is not empty, and a restore replaces nothing: give --data an empty or new folder", n.data.dir)
		}
		t = &transition{Command: restoreCommand, Next: docstore.NewIdentity()}
	}
	if err := n.data.begin(t); err != nil {
		return err
	}
	if err = n.openUnusedLake(ctx, clusterName(t.Next)); err == nil {
		if touchedLake, err = true, n.fill(ctx, backupDir, t); err == nil {
			return nil
		}
	}
	if n.parts.Store != nil {
		_ = n.parts.Store.Close() // Close reports it
	}
	if touchedLake && n.Lake != "" {
		if abandonErr := n.parts.Lake.Abandon(context.WithoutCancel(ctx), clusterName(t.Next)); abandonErr != nil {
			return errors.Join(err, fmt.Errorf("the lake could not be emptied, so run the same restore again: %w", abandonErr))
		}
	}
	return errors.Join(err, n.data.remove("raft", "store", "cache", "lake", "freshet.json", transitionFile))
}

func (f *folder) remove(names ...string) error {
	for _, name := range names {
		if err := os.RemoveAll(f.path(name)); err != nil {
			return err
		}
	}
	return nil
}

// openUnusedLake first removes what an interrupted attempt left.
func (n *Node) openUnusedLake(ctx context.Context, cluster string) error {
	location, err := n.data.lakeLocation(n.config.Lake)
	if err != nil {
		return err
	}
	if err := errors.Join(n.data.remove("raft", "store"), n.openLake(ctx, location)); err != nil {
		return err
	}
	if err := n.parts.Lake.Abandon(ctx, cluster); err != nil {
		return err
	}
	dirs, err := n.parts.Lake.TableDirs(ctx)
	if err != nil {
		return err
	}
	if err = n.parts.Lake.Verify(ctx, cluster); len(dirs) > 0 || errors.Is(err, fault.Conflict) {
		return fmt.Errorf("the lake %s is in use, and a restore replaces nothing: give --lake an empty location", n.Lake)
	} else if !errors.Is(err, fault.NotFound) {
		return err
	}
	// A folder with a store must have a freshet.json, which is written only when something in it changes.
	return n.data.update(func(info *folderInfo) { info.Lake, info.Joining = n.data.lakeToRemember(location), true })
}

func (n *Node) fill(ctx context.Context, backupDir string, t *transition) error {
	if err := n.parts.Lake.Claim(ctx, clusterName(t.Next)); err != nil {
		return err
	}
	snapshot, err := os.Open(filepath.Join(backupDir, backup.StoreName))
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if err := n.openProvisionally(); err != nil {
		return err
	}
	if err := n.parts.Store.Restore(snapshot); err != nil {
		return err
	}
	former := n.parts.Store.View().Epoch
	if err := n.parts.Store.BeginEpoch(t.Next); err != nil {
		return err
	}
	if err := n.restoreTables(ctx, filepath.Join(backupDir, backup.LakeDir), former); err != nil {
		return err
	}
	return n.finish()
}

func (n *Node) restoreTables(ctx context.Context, exportedDir string, formerEpoch uint64) error {
	if _, err := os.Stat(exportedDir); errors.Is(err, fs.ErrNotExist) { // a copy of a backup may lack an empty folder
		return nil
	}
	exported, err := lake.Open(ctx, exportedDir, lake.Options{})
	if err != nil {
		return err
	}
	defer exported.Close()
	tables, err := n.openIdleTables()
	if err != nil {
		return err
	}
	if err := tables.Import(ctx, exported, formerEpoch); err != nil {
		return err
	}
	_, err = tables.BeginEpoch(ctx, formerEpoch)
	return err
}
