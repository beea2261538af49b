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

const (
	// surveyWait is how long a follower waits for the leader's word on the members.
	surveyWait = time.Second
	// stalledSync is the lag, past the sync interval, at which a follower takes the leader's sync to be failing.
	stalledSync = 5 * time.Minute
)

// Status describes this node as it is now, and the containers that the caller may read. It answers even when the
// cluster and the lake do not.
func (s *Service) Status(ctx context.Context) (wire.Status, error) {
	key, err := s.caller(ctx)
	if err != nil {
		return wire.Status{}, err
	}
	view, self := s.store.View(), s.raft.Status()
	status := wire.Status{
		Version: version.Number, Node: self.ID, Role: roleName(self.Role, s.config.Profile), Lake: s.lake.Location(),
		Members: s.surveyedMembers(ctx, self), Containers: []wire.ContainerStatus{}, Purges: len(view.Purges()),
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
		if lakeProblem == nil {
			problems = append(problems, syncProblem(table, self.Role == raft.RoleLeader, s.config.SyncInterval))
		}
	}
	for _, c := range view.Containers() {
		if key.Sees(c.Database) {
			problems = append(problems, s.feedProblems(c)...)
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

// surveyedMembers asks the leader, which alone knows who lags or is silent.
func (s *Service) surveyedMembers(ctx context.Context, self raft.Status) []wire.Member {
	if self.Leader != "" && self.Role != raft.RoleLeader {
		ctx, cancel := context.WithTimeout(ctx, surveyWait)
		defer cancel()
		if members, err := s.raft.Survey(ctx); err == nil {
			return s.describeMembers(members)
		}
	}
	return s.Members()
}

// syncProblem goes by the lag on a follower, since only the leader meets the errors of writing the lake.
func syncProblem(table analytical.TableStatus, leads bool, interval time.Duration) error {
	switch {
	case table.Failing:
		return fmt.Errorf("the sync of %s.%s is failing: %s", table.Database, table.Container, table.Cause)
	case !leads && table.Lag > stalledSync+2*interval:
		return fmt.Errorf("the lake's table of %s.%s is %v behind: run `freshet status` on the leader, which writes it",
			table.Database, table.Container, table.Lag.Round(time.Second))
	}
	return nil
}

func (s *Service) feedProblems(c *docstore.Container) (problems []error) {
	if damage := c.Feed.Damage(); damage != nil {
		problems = append(problems, fmt.Errorf("replace this node from its peers or a backup: %w", damage))
	}
	groups, _ := s.feeds.Groups(c) // none of a container that is being dropped
	for _, group := range groups {
		if group.OutOfRetention {
			problems = append(problems, fmt.Errorf("the consumer group %s of %s.%s cannot go on, since the feed no longer has its place: "+
				"reset or delete it with `freshet groups`", group.Name, c.Database, c.Name))
		}
	}
	return problems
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
