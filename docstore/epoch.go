package docstore

import (
	"fmt"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/groups"
)

// Identity names a cluster and its history.
type Identity struct {
	ClusterID uint64 `json:"clusterId"`
	Epoch     uint64 `json:"epoch"`
}

// NewIdentity returns an identity that no store has had.
func NewIdentity() Identity { return Identity{randomID(), randomID()} }

// Identity returns whose history the view shows.
func (v *View) Identity() Identity { return Identity{v.ClusterID, v.Epoch} }

// An LSN is a seq for Cosmos DB's clients, which take only numbers that JavaScript holds exactly. Its upper bits stand
// in for the epoch.
const (
	lsnsPerEpoch = 1 << 40
	lsnEpochs    = 1 << 13
)

// LSNBase returns what is added to a seq of the container to make an LSN.
func (v *View) LSNBase(c *Container) uint64 { return v.catalog.LSNBase + c.LSNOffset }

// InEpoch reports whether an LSN is of this epoch.
func (v *View) InEpoch(lsn uint64) bool { return lsn-lsn%lsnsPerEpoch == v.catalog.LSNBase }

// nextLSNBase is neither 0 nor the current base. Two restores of one backup are unlikely to get the same.
func nextLSNBase(current, epoch uint64) uint64 {
	number := 1 + epoch%(lsnEpochs-2)
	if number == current/lsnsPerEpoch {
		number++
	}
	return number * lsnsPerEpoch
}

// BeginEpoch durably gives a store that no log feeds a new identity, as one more entry. Every etag and token from
// before is then refused, and so is every consumer group until it is reset.
func (s *Store) BeginEpoch(identity Identity) error {
	if err := s.changeIdentity(identity); err != nil {
		return fmt.Errorf("begin a new epoch: %w", err)
	}
	return s.Checkpoint()
}

func (s *Store) changeIdentity(identity Identity) (err error) {
	s.applyMu.Lock()
	defer s.applyMu.Unlock()
	v := s.View()
	if s.torn {
		return errTorn
	}
	forked := map[string]string{}
	for _, c := range v.catalog.byID {
		all, err := s.Groups(c)
		if err != nil {
			return err
		}
		for _, g := range all {
			forked[groupKey(c.ID, g.Name)] = string(marshal(&groups.Group{Base: g.Base, Positions: g.Positions, Forked: true}))
		}
	}
	a := &applier{store: s, before: v, now: v.Time, catalog: v.catalog, progress: v.progress, written: map[uint64]*changefeed.Feed{}}
	if a.batch, err = v.index.Begin(); err != nil {
		return err
	}
	defer a.batch.Close()
	for key, group := range forked {
		a.batch.Set(key, group)
	}
	a.changeCatalog(func(cat *catalog) {
		cat.ClusterID, cat.Epoch = identity.ClusterID, identity.Epoch
		cat.LSNBase = nextLSNBase(cat.LSNBase, identity.Epoch)
		for i, db := range cat.Databases {
			cat.Databases[i] = new(*db)
			cat.Databases[i].Epoch = identity.Epoch
		}
		for _, containers := range [][]*Container{cat.Containers, cat.Dropped} {
			for i, c := range containers {
				containers[i] = new(*c)
				containers[i].Epoch = identity.Epoch
			}
		}
	})
	a.publish(v.Index + 1)
	return nil
}
