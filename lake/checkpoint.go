package lake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/parquet-go/parquet-go"
)

const (
	lastCheckpointName = "_last_checkpoint"
	checkpointInterval = 100
)

type lastCheckpoint struct {
	Version int64 `json:"version"`
	Actions int   `json:"size"`
}

// CheckpointDue reports whether so many commits follow the last checkpoint that readers would gain from another.
func (t *Table) CheckpointDue() bool {
	s := t.Latest()
	return s != nil && s.Version-t.checkpointed.Load() >= checkpointInterval
}

// Checkpoint writes the state of the newest version to one file, from which readers can start.
func (t *Table) Checkpoint(ctx context.Context) error {
	return t.maintain(ctx, func(latest *Snapshot) error { return t.writeCheckpoint(ctx, latest) })
}

// maintain runs one job of upkeep at a time, on the newest snapshot, if the table exists.
func (t *Table) maintain(ctx context.Context, job func(latest *Snapshot) error) error {
	if err := t.upkeep.acquire(ctx); err != nil {
		return err
	}
	defer t.upkeep.release()
	latest, err := t.Refresh(ctx)
	if err != nil || !latest.Exists() {
		return err
	}
	return job(latest)
}

// encodeCheckpoint leaves out the tombstones of removed files. A busy table makes a million a day, and their only
// use is vacuum, which reads them from the commits.
func encodeCheckpoint(s *Snapshot) (content []byte, rows int, err error) {
	actions := append([]action{{Protocol: s.Mode.protocol()}, {Metadata: s.metadata}}, txnActions(s.Txns)...)
	for _, f := range s.Files {
		actions = append(actions, action{Add: f.addAction()})
	}
	var buffer bytes.Buffer
	err = parquet.Write(&buffer, actions, parquet.Compression(&parquet.Snappy),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), parquet.DataPageStatistics(false),
		parquet.SkipPageBounds("add", "stats"), parquet.SkipPageBounds("metaData", "schemaString"))
	return buffer.Bytes(), len(actions), err
}

func decodeCheckpoint(content []byte) (actions []action, err error) {
	defer func() {
		if cause := recover(); cause != nil { // parquet-go panics on a schema that it cannot convert
			err = fmt.Errorf("%v", cause)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	// Row by row, since a damaged footer may claim any number of them.
	reader := parquet.NewGenericReader[action](file)
	defer reader.Close()
	for int64(len(actions)) < file.NumRows() {
		var row [1]action
		if n, err := reader.Read(row[:]); n == 0 {
			return nil, fmt.Errorf("row %d of %d: %w", len(actions), file.NumRows(), err)
		}
		actions = append(actions, row[0])
	}
	return actions, nil
}

func (t *Table) writeCheckpoint(ctx context.Context, s *Snapshot) error {
	content, rows, err := encodeCheckpoint(s)
	if err != nil {
		return fmt.Errorf("encode checkpoint %d: %w", s.Version, err)
	}
	name := t.versionName(s.Version, checkpointSuffix)
	if err := t.lake.store.Create(ctx, name, content); err != nil && !errors.Is(err, fs.ErrExist) {
		return storageError("create", name, err)
	}
	if err := t.advanceLastCheckpoint(ctx, lastCheckpoint{Version: s.Version, Actions: rows}); err != nil {
		return err
	}
	t.checkpointed.Store(max(t.checkpointed.Load(), s.Version))
	return nil
}

func (t *Table) advanceLastCheckpoint(ctx context.Context, next lastCheckpoint) error {
	name := t.logName(lastCheckpointName)
	content, err := readObject(ctx, t.lake.store, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var current lastCheckpoint
	if json.Unmarshal(content, &current) == nil && current.Version >= next.Version {
		return nil
	}
	if content, err = json.Marshal(next); err != nil {
		return err
	}
	return storageError("write", name, t.lake.store.Put(ctx, name, content))
}

func (t *Table) readCheckpoint(ctx context.Context, version int64) (*Snapshot, error) {
	name := t.versionName(version, checkpointSuffix)
	content, err := readObject(ctx, t.lake.store, name)
	if err != nil {
		return nil, err
	}
	actions, err := decodeCheckpoint(content)
	if err != nil {
		return nil, damaged(name, err)
	}
	s, err := emptySnapshot().apply(version, actions)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	s.CommitInfo, err = t.readInfo(ctx, version)
	return s, err
}
