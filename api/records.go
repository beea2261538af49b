package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

// readRecord decodes one of the store's named records. One that is not there gives the zero value.
func readRecord[T any](view *docstore.View, name string) (value T, err error) {
	if record := view.Record(name); record.Value != nil {
		if err := json.Unmarshal(record.Value, &value); err != nil {
			return value, fmt.Errorf("read the record %q: %w", name, err)
		}
	}
	return value, nil
}

// cachedRecord spares each request the decoding of a record that seldom changes.
type cachedRecord[T any] struct {
	last atomic.Pointer[decodedRecord[T]]
}

type decodedRecord[T any] struct {
	version uint64
	value   T
}

// read is readRecord for a value that is shared, and so must not be changed.
func (c *cachedRecord[T]) read(view *docstore.View, name string) (*T, error) {
	version := view.Record(name).Version
	if last := c.last.Load(); last != nil && last.version == version {
		return &last.value, nil
	}
	value, err := readRecord[T](view, name)
	if err != nil {
		return nil, err
	}
	decoded := &decodedRecord[T]{version, value}
	c.last.Store(decoded)
	return &decoded.value, nil
}

// updateRecord changes a record atomically. change may be called again if another update came first.
func updateRecord[T any](ctx context.Context, s *Service, name string, change func(*T) error) error {
	for {
		if err := s.raft.Barrier(ctx); err != nil {
			return err
		}
		view := s.store.View()
		value, err := readRecord[T](view, name)
		if err != nil {
			return err
		}
		if err := change(&value); err != nil {
			return err
		}
		encoded, err := json.Marshal(value)
		if err != nil || bytes.Equal(encoded, view.Record(name).Value) {
			return err
		}
		if _, err = s.change(ctx, docstore.SetRecordCommand(name, view.Record(name), encoded)); !errors.Is(err, fault.PreconditionFailed) {
			return err
		}
	}
}
