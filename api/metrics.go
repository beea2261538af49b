package api

import (
	"bytes"
	"context"
	"errors"

	"github.com/freshetdb/freshet/api/metrics"
	"github.com/freshetdb/freshet/internal/disk"
	"github.com/freshetdb/freshet/query"
)

// Metrics describes this node in Prometheus's text format. Like Status, it needs neither the cluster nor the lake.
func (s *Service) Metrics(ctx context.Context) ([]byte, error) {
	if key, err := s.caller(ctx); err != nil {
		return nil, err
	} else if key.Database != "" {
		return nil, errOtherDatabase(key)
	}
	state := metrics.State{
		Raft: s.raft.Status(), Queries: s.runner.Queries(query.Caller{Admin: true}),
		ResultCacheBytes: s.runner.CachedBytes(), LakeCacheBytes: s.lake.CachedBytes(),
	}
	var errs [4]error
	state.Status, errs[0] = s.Status(ctx)
	state.Budget, errs[1] = s.meter.Report()
	state.DiskFree, errs[2] = disk.Free(s.config.DataDir)
	state.DiskCapacity, errs[3] = disk.Capacity(s.config.DataDir)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	view := s.store.View()
	for _, c := range view.Containers() {
		state.Feeds = append(state.Feeds, metrics.Feed{Database: c.Database, Container: c.Name, Position: view.Position(c.ID)})
		groups, _ := s.feeds.Groups(c) // none of a container that is being dropped
		for _, group := range groups {
			state.Groups = append(state.Groups, metrics.ContainerGroup{Database: c.Database, Container: c.Name, Group: group})
		}
	}
	var text bytes.Buffer
	err := s.metrics.WriteText(&text, state)
	return text.Bytes(), err
}
