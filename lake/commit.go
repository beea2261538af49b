package lake

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"

	"github.com/freshetdb/freshet/internal/fault"
)

// ErrConflict says that the table has moved past the snapshot that a commit builds on. Nothing was committed:
// Refresh, and decide again.
var ErrConflict error = fault.New(fault.Conflict, "another commit to the table came first")

var errUndecided = fault.New(fault.OutcomeUnknown, "the lake may or may not have taken the commit")

// Commit is one atomic change to a table.
type Commit struct {
	Operation string            // such as WRITE, MERGE or OPTIMIZE
	Info      map[string]string // shown in the history, and in the snapshot of this version

	Schema     *Type             // nil keeps the schema; the first commit needs one
	Properties map[string]string // set over the table's properties; an empty value removes one
	Mode       Mode              // ModeRewrite needs every file that has a vector to be removed by now
	Txns       map[string]int64  // set over the table's positions

	Add    []*File // from Upload, or from a version that is still in the log
	Remove []*File
	// DeleteRows adds row numbers to the deletion vectors of files, by path: files of the table or in Add.
	// A file with no row left is removed.
	DeleteRows map[string]*roaring.Bitmap
	// Rearranges says that the table holds the same rows as before (dataChange is false), as after a compaction.
	Rearranges bool
	// Changes, from UploadChanges, is what the change data feed shows in place of the rows added and removed.
	Changes *File
}

// Commit makes the version after base and returns its snapshot. After any error but ErrConflict the commit may have
// been made, or may yet be; another try on the same base is safe, and Refresh shows which one won.
func (t *Table) Commit(ctx context.Context, base *Snapshot, c Commit) (*Snapshot, error) {
	if err := t.lake.probe(ctx); err != nil {
		return nil, err
	}
	if err := t.head.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.head.Release(1)
	if latest := t.Latest(); latest != nil && (latest.Version != base.Version || latest.Time != base.Time) {
		return nil, ErrConflict
	}
	if !base.Exists() {
		// No earlier commit fences a table's first.
		if err := t.lake.verifyAgain(ctx); err != nil {
			return nil, err
		}
		if err := t.finishDestroying(ctx); err != nil {
			return nil, err
		}
	}
	now := max(t.lake.now().UnixMicro(), base.Time+1)
	actions, err := c.tableActions(base, now)
	if err != nil {
		return nil, err
	}
	files, err := t.planFiles(ctx, base, c)
	if err != nil {
		return nil, err
	}
	actions = append(actions, files.actions(c, now)...)
	if c.Changes != nil {
		if err := t.require(ctx, t.name(c.Changes.Path)); err != nil {
			return nil, err
		}
		actions = append(actions, action{ChangeData: c.Changes.changeDataAction()})
	}
	next, err := base.apply(base.Version+1, actions)
	if err != nil {
		return nil, err
	}
	for _, f := range files.added {
		next.File(f.Path).Vector = f.Vector // with its bitmap, which then need not be read back
	}
	if next.Mode == ModeRewrite && slices.ContainsFunc(next.Files, func(f *File) bool { return f.Vector != nil }) {
		return nil, errors.New("a table in rewrite mode cannot have deletion vectors")
	}
	if content := files.vectors.content; len(content) > 0 {
		name := t.name(vectorFileName(files.vectors.id))
		if err := t.lake.store.Put(ctx, name, content); err != nil {
			return nil, storageError("write", name, err)
		}
	}
	if err := t.publish(ctx, base, actions); err != nil {
		return nil, err
	}
	t.latest.Store(next)
	return next, nil
}

// tableActions returns the commit's actions other than those on files.
func (c Commit) tableActions(base *Snapshot, now int64) ([]action, error) {
	info := map[string]string{}
	maps.Copy(info, c.Info)
	actions := []action{{CommitInfo: &commitInfoAction{
		Timestamp: now / 1000, TimestampMicros: now, Operation: cmp.Or(c.Operation, "WRITE"), Parameters: info,
		Engine: engineName, ID: uuid.NewString(),
	}}}
	mode := cmp.Or(c.Mode, base.Mode, ModeVectors)
	old := cmp.Or(base.metadata, &metadataAction{ID: uuid.NewString(), Created: now / 1000})
	metadata := &metadataAction{
		ID: old.ID, Created: old.Created, Schema: old.Schema, PartitionColumns: []string{},
		Format: fileFormat{Provider: "parquet", Options: map[string]string{}}, Configuration: map[string]string{},
	}
	maps.Copy(metadata.Configuration, old.Configuration)
	maps.Copy(metadata.Configuration, c.Properties)
	maps.DeleteFunc(metadata.Configuration, func(key, value string) bool { return value == "" || key == vectorsProperty })
	if mode == ModeVectors {
		metadata.Configuration[vectorsProperty] = "true"
	}
	if changeData := metadata.Configuration[ChangeDataProperty] == "true"; mode != base.Mode || changeData != base.PublishesChanges() {
		actions = append(actions, action{Protocol: mode.protocol(changeData)})
	}
	if c.Schema != nil {
		schema, err := json.Marshal(c.Schema)
		if err != nil {
			return nil, err
		}
		metadata.Schema = string(schema)
	}
	if metadata.Schema == "" {
		return nil, errors.New("a table's first commit needs a schema")
	}
	if metadata.Schema != old.Schema || !maps.Equal(metadata.Configuration, old.Configuration) {
		actions = append(actions, action{Metadata: metadata})
	}
	return append(actions, txnActions(c.Txns)...), nil
}

func txnActions(txns map[string]int64) []action {
	var actions []action
	for _, app := range slices.Sorted(maps.Keys(txns)) {
		actions = append(actions, action{Txn: &txnAction{App: app, Version: txns[app]}})
	}
	return actions
}

// publish writes the commit after base. Cleaning the log frees the names of old versions, so put-if-absent alone
// would let a writer that slept through a cleanup succeed: base must be in the log both before and after.
func (t *Table) publish(ctx context.Context, base *Snapshot, actions []action) error {
	content, err := encodeActions(actions)
	if err != nil {
		return err
	}
	if err := t.checkUncleaned(ctx, base); err != nil {
		return err
	}
	name, content := t.commitName(base.Version+1), sealCommit(content)
	if err := t.lake.store.Create(ctx, name, content); err != nil {
		// The answer may have been lost, and a client that then retries is told that its own object exists.
		stored, readErr := readObject(ctx, t.lake.store, name)
		if readErr != nil {
			return fmt.Errorf("%w: %w", errUndecided, storageError("create", name, err))
		}
		if !bytes.Equal(stored, content) {
			return ErrConflict
		}
	}
	if err := t.checkUncleaned(ctx, base); errors.Is(err, ErrConflict) {
		return fmt.Errorf("%w: the log was cleaned meanwhile", errUndecided)
	} else if err != nil {
		return fmt.Errorf("%w: %w", errUndecided, err)
	}
	return nil
}

// checkUncleaned returns ErrConflict if the log has been cleaned past base.
func (t *Table) checkUncleaned(ctx context.Context, base *Snapshot) error {
	if base.Exists() {
		err := t.requireInLog(ctx, base)
		if errors.Is(err, fs.ErrNotExist) {
			return ErrConflict
		}
		return err
	}
	name := t.logName(lastCheckpointName) // written before any cleanup
	cleaned, err := t.lake.store.Exists(ctx, name)
	if cleaned {
		return ErrConflict
	}
	return storageError("find", name, err)
}
