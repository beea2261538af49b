package api

import (
	"context"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/docstore"
)

// tableSource shows the store to the analytical tables.
type tableSource struct{ service *Service }

// Barrier also waits for the expiries that are due, so that SQL shows no document that a read would not find.
func (t tableSource) Barrier(ctx context.Context) error {
	if _, err := t.service.View(ctx); err != nil {
		return err
	}
	t.service.expireBeforeQuery(ctx)
	return nil
}

// Leader lets the tables write only to a lake that is known to be this cluster's.
func (t tableSource) Leader() (term uint64, isLeader bool) {
	term, isLeader = t.service.raft.Leader()
	return term, isLeader && t.service.claim.problem() == nil
}

func (t tableSource) View() analytical.View { return tableView{t.service.store.View()} }

func (t tableSource) PinLive(containerID uint64) (*analytical.Live, error) {
	live, err := t.service.store.PinLive(containerID)
	if err != nil {
		return nil, err
	}
	return &analytical.Live{Position: live.Position, Seqs: live.Seqs, Archived: live.Archived, Release: live.Release}, nil
}

type tableView struct{ view *docstore.View }

func (v tableView) Epoch() uint64                      { return v.view.Epoch }
func (v tableView) Containers() []analytical.Container { return v.describeAll(v.view.Containers()) }
func (v tableView) Dropped() []analytical.Container    { return v.describeAll(v.view.Dropped()) }

func (v tableView) Container(id uint64) (analytical.Container, bool) {
	c, err := v.view.ContainerByID(id)
	if err != nil {
		return analytical.Container{}, false
	}
	return v.describe(c), true
}

func (v tableView) describeAll(containers []*docstore.Container) []analytical.Container {
	described := make([]analytical.Container, len(containers))
	for i, c := range containers {
		described[i] = v.describe(c)
	}
	return described
}

func (v tableView) describe(c *docstore.Container) analytical.Container {
	return analytical.Container{
		ID: c.ID, Database: c.Database, Name: c.Name, Feed: c.Feed, Position: v.view.Position(c.ID), Lake: c.Definition.Lake,
	}
}
