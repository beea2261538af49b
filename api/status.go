package api

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/version"
)

// Status describes this node as it is now. It waits for neither the cluster nor the lake, so it answers when they do not.
func (s *Service) Status() wire.Status {
	view, member := s.store.View(), s.raft.Status()
	status := wire.Status{
		Version: version.Number, Node: member.ID, Role: string(member.Role), Lake: s.lake.Location(),
		Containers: []wire.ContainerStatus{},
	}
	lakeProblem := s.claim.problem()
	for _, problem := range []error{s.gate.admitGrowth(), member.Problem, lakeProblem, s.purges.problem()} {
		if problem != nil {
			status.Problems = append(status.Problems, problem.Error())
		}
	}
	for _, table := range s.tables.Status() {
		status.Containers = append(status.Containers, containerStatus(view, table))
		if table.Failing && lakeProblem == nil {
			status.Problems = append(status.Problems, fmt.Sprintf("the sync of %s.%s is failing: %s", table.Database, table.Container, table.Cause))
		}
	}
	for _, c := range view.Dropped() {
		status.Dropped = append(status.Dropped, wire.DroppedContainer{
			Database: c.Database, Container: c.Name, RecoverableUntil: time.UnixMicro(c.RecoverableUntil()).UTC().Truncate(time.Second),
		})
	}
	return status
}

func containerStatus(view *docstore.View, table analytical.TableStatus) wire.ContainerStatus {
	progress := view.Progress(table.ContainerID)
	return wire.ContainerStatus{
		Database: table.Database, Container: table.Container, Documents: progress.Documents, Archived: progress.Archived,
		Sync: table.Sync, Location: table.Location, LakeVersion: table.Version, LakeFiles: table.Files, LakeBytes: table.Bytes,
		LagChanges: table.LagChanges, LagSeconds: table.Lag.Seconds(), Cause: table.Cause,
		WidenedToText: describeColumns(table.ToText),
	}
}

// Flush returns once the lake holds every write acknowledged before the call, to the named containers or else to all.
func (s *Service) Flush(ctx context.Context, names ...Name) (wire.Flushed, error) {
	var ids []uint64
	for _, name := range names {
		c, err := s.Container(ctx, name)
		if err != nil {
			return wire.Flushed{}, err
		}
		ids = append(ids, c.ID)
	}
	if err := s.claim.attempt(ctx); err != nil {
		return wire.Flushed{}, err
	}
	if err := s.tables.Flush(ctx, ids...); err != nil {
		return wire.Flushed{}, err
	}
	flushed, view := wire.Flushed{Containers: []wire.ContainerStatus{}}, s.store.View()
	for _, table := range s.tables.Status() {
		if table.Sync && (len(ids) == 0 || slices.Contains(ids, table.ContainerID)) {
			flushed.Containers = append(flushed.Containers, containerStatus(view, table))
		}
	}
	return flushed, nil
}
