package lake

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"

	"github.com/freshetdb/freshet/internal/fault"
)

// successorPrefix and a cluster's id name the file that says which cluster took the lake over from it.
const successorPrefix = "_freshet.successor-"

// TakeOver makes the lake of one cluster that of its successor. Of several successors only the first gets it; the
// others get fault.Conflict. It can be repeated. The former cluster can then begin no table, nor start on the lake.
func (l *Lake) TakeOver(ctx context.Context, former, successor string) error {
	if l.Verify(ctx, successor) == nil {
		return nil
	}
	if err := errors.Join(l.Verify(ctx, former), l.probe(ctx)); err != nil {
		return err
	}
	name := successorPrefix + former
	if err := l.store.Create(ctx, name, []byte(successor)); err != nil && !errors.Is(err, fs.ErrExist) {
		return storageError("create", name, err)
	}
	if first, err := readObject(ctx, l.store, name); err != nil {
		return err
	} else if string(first) != successor {
		return fault.New(fault.Conflict, "another node has begun to take over the lake %s: finish the recovery there, and join it on an empty data folder", l.location)
	}
	content, err := json.Marshal(marker{Version: markerVersion, Cluster: successor})
	if err != nil {
		return err
	}
	if err := l.store.Put(ctx, markerName, content); err != nil {
		return storageError("write", markerName, err)
	}
	return l.Verify(ctx, successor)
}

// verifyAgain refuses a lake that has been taken over since Verify.
func (l *Lake) verifyAgain(ctx context.Context) error {
	if cluster := l.cluster.Load(); cluster != nil {
		return l.Verify(ctx, *cluster)
	}
	return nil
}

// TableDirs lists the folders that are at the depth of tables, whoever made them.
func (l *Lake) TableDirs(ctx context.Context) ([]string, error) {
	databases, err := l.store.Folders(ctx, "")
	if err != nil {
		return nil, storageError("list", l.location, err)
	}
	var dirs []string
	for _, database := range databases {
		containers, err := l.store.Folders(ctx, database+"/")
		if errors.Is(err, fs.ErrPermission) { // such as lost+found
			continue
		} else if err != nil {
			return nil, storageError("list", database, err)
		}
		for _, container := range containers {
			dirs = append(dirs, database+"/"+container)
		}
	}
	slices.Sort(dirs)
	return dirs, nil
}

// Abandon deletes every table of a cluster's lake and then its marker, which leaves the location free for another.
// It does nothing to a lake that is not that cluster's. It is for a lake that no node has yet used.
func (l *Lake) Abandon(ctx context.Context, cluster string) error {
	if err := l.Verify(ctx, cluster); errors.Is(err, fault.NotFound) || errors.Is(err, fault.Conflict) {
		return nil
	} else if err != nil {
		return err
	}
	dirs, err := l.TableDirs(ctx)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := l.Table(dir).Destroy(ctx); err != nil {
			return err
		}
	}
	return storageError("remove", markerName, l.store.Delete(ctx, probeName, markerName))
}
