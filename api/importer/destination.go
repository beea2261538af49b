package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

// Target is a container, which may not exist yet.
type Target interface {
	// Definition fails with fault.NotFound if the container or its database is missing.
	Definition(ctx context.Context) (map[string]json.RawMessage, error)
	// Create creates the container, and its database if that is missing.
	Create(ctx context.Context, definition map[string]json.RawMessage) error
	Drop(ctx context.Context) error
	// Read returns a document, given its partition key as a JSON array.
	Read(ctx context.Context, key, id string) ([]byte, error)
	// Import stores JSON Lines in order, and does not keep the slice.
	Import(ctx context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error)
}

// destination creates its target only once there is something to store.
type destination struct {
	target     Target
	definition map[string]json.RawMessage
	keyPaths   []string
	key        document.KeySpec

	missing, stale bool // still to create; still to drop first
	created        bool
}

type partitionKey struct {
	Paths   []string `json:"paths"`
	Kind    string   `json:"kind"`
	Version int      `json:"version"`
}

// inspect learns the container's partition key, and changes nothing.
func (d *destination) inspect(ctx context.Context, options Options) error {
	var err error
	existing := partitionKey{Paths: []string{"/id"}}
	d.definition, err = d.target.Definition(ctx)
	if d.missing = errors.Is(err, fault.NotFound); d.missing {
		d.definition, err = map[string]json.RawMessage{}, nil
	} else if err == nil {
		err = json.Unmarshal(d.definition["partitionKey"], &existing)
	}
	if err != nil {
		return err
	}
	d.stale, d.keyPaths = options.Recreate && !d.missing, existing.Paths
	if d.key, err = document.NewKeySpec(d.keyPaths...); err != nil || len(options.PartitionKey) == 0 {
		return err
	}
	wanted := partitionKey{Kind: "Hash", Version: 2}
	for _, path := range options.PartitionKey {
		wanted.Paths = append(wanted.Paths, "/"+strings.TrimPrefix(path, "/"))
	}
	key, err := document.NewKeySpec(wanted.Paths...)
	switch {
	case err != nil:
		return fmt.Errorf("--partition-key: %w", err)
	case key.Equal(d.key):
		return nil
	case !d.missing && !d.stale:
		return fault.New(fault.Invalid, "the container exists with the partition key %s, which cannot change to %s: import under another name, "+
			"or add --recreate, which first deletes the container and its documents", strings.Join(d.keyPaths, ", "), strings.Join(wanted.Paths, ", "))
	case len(wanted.Paths) > 1:
		wanted.Kind = "MultiHash"
	}
	d.key, d.keyPaths = key, wanted.Paths
	d.definition["partitionKey"], err = json.Marshal(wanted)
	return err
}

// prepare makes the container exist.
func (d *destination) prepare(ctx context.Context) error {
	if d.stale {
		if err := d.target.Drop(ctx); err != nil {
			return err
		}
		d.stale, d.missing = false, true
	}
	if !d.missing {
		return nil
	}
	err := d.target.Create(ctx, d.definition)
	d.missing, d.created = false, err == nil
	if errors.Is(err, fault.Conflict) {
		// Another import may have been faster. Its container will do if the key is the same.
		other := destination{target: d.target}
		if other.inspect(ctx, Options{}) == nil && !other.missing && other.key.Equal(d.key) {
			return nil
		}
	}
	return err
}
