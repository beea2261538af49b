package lake

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/freshetdb/freshet/internal/fault"
)

// TableDir escapes a leading underscore, so no database can take these names.
const (
	markerName = "_freshet.json"
	probeName  = "_freshet.probe"
)

const markerVersion = 1

type marker struct {
	Version int    `json:"version"`
	Cluster string `json:"cluster"`
}

// Claim marks an unmarked lake as the cluster's, and is Verify on a marked one. A store that ignores put-if-absent
// is refused with fault.Invalid. After fault.Unavailable, try again.
func (l *Lake) Claim(ctx context.Context, cluster string) (err error) {
	defer func() { l.claimFailure.Store(&err) }()
	err = l.Verify(ctx, cluster)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return err
	}
	if err != nil && l.established {
		return fault.New(fault.Unavailable, "the lake at %s is away: the place is empty. Bring it back; or, if it is lost, "+
			"give --lake a new location to have the tables built again, without their history and archived rows", l.location)
	}
	if probeErr := l.probe(ctx); probeErr != nil || err == nil {
		return probeErr
	}
	content, err := json.Marshal(marker{Version: markerVersion, Cluster: cluster})
	if err != nil {
		return err
	}
	if err := l.store.Create(ctx, markerName, content); err != nil && !errors.Is(err, fs.ErrExist) {
		return storageError("create", markerName, err)
	}
	return l.Verify(ctx, cluster)
}

// ClaimFailure returns the error of the last Claim, or nil.
func (l *Lake) ClaimFailure() error {
	if failure := l.claimFailure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Verify proves that this is the lake which the cluster claimed. It returns fault.NotFound for an unmarked lake,
// fault.Conflict for another cluster's, and fault.Invalid for one in a newer format.
func (l *Lake) Verify(ctx context.Context, cluster string) error {
	content, err := readObject(ctx, l.store, markerName)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.NotFound, "%s is not this cluster's lake: it has no %s. "+
			"Give every node the same --lake, on storage that they all reach", l.location, markerName)
	} else if err != nil {
		return err
	}
	var found marker
	if err := json.Unmarshal(content, &found); err != nil {
		return damaged(markerName, err)
	}
	if found.Version > markerVersion {
		return fault.New(fault.Invalid, "the lake %s has format %d and this program knows %d: upgrade Freshet",
			l.location, found.Version, markerVersion)
	}
	if found.Cluster != cluster {
		return fault.New(fault.Conflict, "the lake %s belongs to cluster %s, and this node to %s: "+
			"to be part of that cluster, join it on an empty data folder; otherwise give --lake this node's own lake", l.location, found.Cluster, cluster)
	}
	l.cluster.Store(&cluster)
	return nil
}

// probe makes sure, once, that the store refuses to create an object that exists. Commits rest on that.
func (l *Lake) probe(ctx context.Context) error {
	if l.probed.Load() {
		return nil
	}
	for range 2 {
		err := l.store.Create(ctx, probeName, []byte("Freshet tests put-if-absent on this file.\n"))
		if errors.Is(err, fs.ErrExist) {
			l.probed.Store(true)
			return nil
		} else if err != nil {
			return storageError("create", probeName, err)
		}
	}
	return fault.New(fault.Invalid, "the store at %s ignores put-if-absent (If-None-Match), so commits could overwrite "+
		"each other: upgrade it, or give --lake a store with conditional writes", l.location)
}
