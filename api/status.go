package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/raft"
)

// Status describes this node as it is now, and the containers that the caller may read. It waits for neither the
// cluster nor the lake, so it answers when they do not.
func (s *Service) Status(ctx context.Context) (wire.Status, error) {
	key, err := s.caller(ctx)
	if err != nil {
		return wire.Status{}, err
	}
	view, self := s.store.View(), s.raft.Status()
	status := wire.Status{
		Version: version.Number, Node: self.ID, Role: roleName(self.Role, s.config.Profile), Lake: s.lake.Location(),
		Members: s.Members(), Containers: []wire.ContainerStatus{}, Purges: len(view.Purges()),
	}
	lakeProblem := s.claim.problem()
	problems := []error{s.gate.admitGrowth(), self.Problem, membershipProblem(self, status.Members), lakeProblem}
	if key.Database == "" {
		problems = append(problems, s.purges.problem())
	}
	for _, table := range s.tables.Status() {
		if !key.Sees(table.Database) {
			continue
		}
		status.Containers = append(status.Containers, containerStatus(view, table))
		if table.Failing && lakeProblem == nil {
			problems = append(problems, fmt.Errorf("the sync of %s.%s is failing: %s", table.Database, table.Container, table.Cause))
		}
	}
	for _, c := range view.Containers() {
		if damage := c.Feed.Damage(); damage != nil && key.Sees(c.Database) {
			problems = append(problems, fmt.Errorf("replace this node from its peers or a backup: %w", damage))
		}
	}
	for _, problem := range problems {
		if problem != nil {
			status.Problems = append(status.Problems, problem.Error())
		}
	}
	for _, c := range view.Dropped() {
		if key.Sees(c.Database) {
			until := time.UnixMicro(c.RecoverableUntil()).UTC().Truncate(time.Second)
			status.Dropped = append(status.Dropped, wire.DroppedContainer{Database: c.Database, Container: c.Name, RecoverableUntil: until})
		}
	}
	return status, nil
}

func membershipProblem(self raft.Status, members []wire.Member) error {
	switch {
	case self.Role == raft.RoleOutside:
		return errors.New("this node is not a member: to join again, start it on an empty data folder with --join")
	case self.Leader == "" && len(members) > 1:
		return errors.New("this node knows no leader: it is cut off, or most voters are down. `freshet cluster` lists them")
	}
	for _, member := range members {
		if member.Silent {
			return fmt.Errorf("member %s at %s does not answer: start it, or take it out with `freshet cluster remove %[1]s`", member.ID, member.RaftAddress)
		}
	}
	return nil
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
