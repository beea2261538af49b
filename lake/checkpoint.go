package lake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"

	"github.com/parquet-go/parquet-go"
)

const (
	lastCheckpointName = "_last_checkpoint"
	checkpointInterval = 100

	checksumPrefix = "crc32:"
	checksumDigits = 8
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
	if err := t.upkeep.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.upkeep.Release(1)
	latest, err := t.Refresh(ctx)
	if err != nil || !latest.Exists() {
		return err
	}
	return job(latest)
}

// encodeCheckpoint leaves out the tombstones of removed files. A busy table makes a million a day, and their only
// use is vacuum, which reads them from the commits.
func encodeCheckpoint(s *Snapshot) (content []byte, rows int, err error) {
	actions := append([]action{{Protocol: s.Mode.protocol(s.PublishesChanges())}, {Metadata: s.metadata}}, txnActions(s.Txns)...)
	for _, f := range s.Files {
		actions = append(actions, action{Add: f.addAction()})
	}
	var buffer bytes.Buffer
	err = parquet.Write(&buffer, actions, parquet.Compression(&parquet.Snappy),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), parquet.DataPageStatistics(false),
		parquet.SkipPageBounds("add", "stats"), parquet.SkipPageBounds("metaData", "schemaString"),
		parquet.KeyValueMetadata("freshet.checksum", checksumPrefix+strings.Repeat("0", checksumDigits)))
	copy(checksum(buffer.Bytes()))
	return buffer.Bytes(), len(actions), err
}

// checksum returns the digits in a checkpoint's footer, and what they must be: the CRC-32 of every other byte.
// Parquet's own checksums cover neither the footer nor page headers, and a checkpoint that is misread as having
// fewer files would let vacuum delete them.
func checksum(content []byte) (stored []byte, computed string) {
	start := bytes.LastIndex(content, []byte(checksumPrefix)) + len(checksumPrefix)
	end := start + checksumDigits
	if start < len(checksumPrefix) || end > len(content) {
		return nil, ""
	}
	sum := crc32.Update(crc32.ChecksumIEEE(content[:start]), crc32.IEEETable, content[end:])
	return content[start:end], fmt.Sprintf("%0*x", checksumDigits, sum)
}

func decodeCheckpoint(content []byte) ([]action, error) {
	if stored, computed := checksum(content); stored == nil || string(stored) != computed {
		return nil, errors.New("its checksum is missing or wrong; delete it if the log has an earlier checkpoint or version 0")
	}
	return parquet.Read[action](bytes.NewReader(content), int64(len(content)))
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
