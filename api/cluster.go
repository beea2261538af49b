package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/raft"
)

// Format numbers the commands and files that a cluster's nodes exchange. A cluster keeps the format that it was
// founded with, and a node must know that format to be part of it.
const Format = 1

const (
	clusterRecord   = "cluster"
	handoverTimeout = 2 * time.Second
)

// clusterInfo is what the members know of each other beyond Raft's own list.
type clusterInfo struct {
	Format   int                `json:"format"`
	Profiles map[string]Profile `json:"profiles"` // by member id
}

// Profile is what a node tells the others about itself.
type Profile struct {
	URL         string `json:"url"`
	GRPCAddress string `json:"grpcAddress"`
	Analytics   bool   `json:"analytics,omitempty"` // it never votes
	HoldsLake   bool   `json:"holdsLake,omitempty"` // within its data folder
	Version     string `json:"version"`
}

// CheckFormat refuses a node that knows only formats up to known, if its cluster has a newer one.
func CheckFormat(cluster, known int) error {
	if known < cluster {
		return fault.New(fault.Invalid, "the cluster uses format %d, and this node knows only format %d: upgrade the node", cluster, known)
	}
	return nil
}

// ClusterID names the cluster, as the lake's marker does.
func (s *Service) ClusterID() string { return fmt.Sprintf("%016x", s.store.View().ClusterID) }

// settle takes the node's place in the cluster: it gets its vote, if it is to have one, and publishes its profile.
func (s *Service) settle(ctx context.Context) error {
	if s.settled.Load() || !s.raft.Ready() {
		return nil
	}
	profile := s.config.Profile
	profile.Version = version.Number
	if within, err := filepath.Rel(s.config.DataDir, s.config.LakeLocation); err == nil {
		profile.HoldsLake = filepath.IsLocal(within)
	}
	err := updateRecord(ctx, s, clusterRecord, func(info *clusterInfo) error {
		if info.Profiles == nil {
			*info = clusterInfo{Format: Format, Profiles: map[string]Profile{}}
		}
		members := s.raft.Members()
		maps.DeleteFunc(info.Profiles, func(id string, _ Profile) bool {
			return !slices.ContainsFunc(members, func(member raft.Member) bool { return member.ID == id })
		})
		info.Profiles[s.raft.ID()] = profile
		return nil
	})
	if err == nil && !profile.Analytics && s.raft.Status().Role == raft.RoleNonvoter {
		if err = s.raft.Promote(ctx, s.raft.ID()); err == nil {
			err = s.raft.Barrier(ctx) // a node stands for election only once it has heard of its own vote
		}
	}
	s.settled.Store(err == nil)
	return err
}

// Ready reports whether the node can serve: it has caught up, has its vote if it is to have one, and knows a leader.
func (s *Service) Ready() bool {
	return s.raft.Ready() && (s.settled.Load() || s.alone())
}

// HandOver gives leadership to another voter if this node has it. If none takes it, the others will elect one.
func (s *Service) HandOver() {
	if _, isLeader := s.raft.Leader(); isLeader {
		ctx, cancel := context.WithTimeout(context.Background(), handoverTimeout)
		defer cancel()
		if s.raft.TransferLeadership(ctx, "") == nil {
			s.logger.Info("handed leadership over")
		}
	}
}

// Members lists the cluster as this node knows it. Any valid key may learn it, so that clients can follow a failover.
func (s *Service) Members() []wire.Member { return s.describeMembers(s.raft.Members()) }

func (s *Service) describeMembers(members []raft.Member) []wire.Member {
	info, _ := readRecord[clusterInfo](s.store.View(), clusterRecord) // the profiles only add to the list
	described := make([]wire.Member, len(members))
	for i, member := range members {
		profile := info.Profiles[member.ID]
		described[i] = wire.Member{
			ID: member.ID, Role: roleName(member.Role, profile), URL: profile.URL, GRPCAddress: profile.GRPCAddress,
			RaftAddress: member.Address, Version: profile.Version, HoldsLake: profile.HoldsLake, Lag: member.Lag, Silent: member.Silent,
		}
	}
	return described
}

func roleName(role raft.Role, profile Profile) string {
	switch {
	case role == raft.RoleLeader:
		return wire.RoleLeader
	case role == raft.RoleVoter:
		return wire.RoleVoter
	case role == raft.RoleOutside:
		return wire.RoleOutside
	case profile.Analytics:
		return wire.RoleAnalytics
	}
	return wire.RoleJoining
}

// Cluster lists the members as the leader sees them or, if it cannot be asked, as this node does.
func (s *Service) Cluster(ctx context.Context) (wire.Cluster, error) {
	if err := s.allowAdmin(ctx); err != nil {
		return wire.Cluster{}, err
	}
	cluster := wire.Cluster{ID: s.ClusterID()}
	members, err := s.raft.Survey(ctx)
	if err != nil {
		members, cluster.Problem = s.raft.Members(), err.Error()
	} else if _, err := s.currentKeyring(ctx); err != nil {
		return wire.Cluster{}, err
	}
	cluster.Members = s.describeMembers(members)
	return cluster, nil
}

// Invite returns what a node needs in order to join, the secret of the Raft port among it.
func (s *Service) Invite(ctx context.Context) (wire.Invitation, error) {
	info, err := s.currentClusterInfo(ctx)
	if err != nil {
		return wire.Invitation{}, err
	}
	return wire.Invitation{Cluster: s.ClusterID(), Format: info.Format, Lake: s.config.LakeLocation, RaftSecret: s.config.RaftSecret}, nil
}

// Admit adds a node without a vote. It asks for the vote itself once it has caught up.
func (s *Service) Admit(ctx context.Context, applicant wire.Applicant) error {
	info, err := s.currentClusterInfo(ctx)
	if err != nil {
		return err
	}
	if err := CheckFormat(info.Format, applicant.Format); err != nil {
		return err
	}
	return s.raft.AddNonvoter(ctx, applicant.ID, applicant.RaftAddress)
}

func (s *Service) currentClusterInfo(ctx context.Context) (clusterInfo, error) {
	if _, err := s.currentKeyring(ctx); err != nil {
		return clusterInfo{}, err
	}
	info, err := readRecord[clusterInfo](s.store.View(), clusterRecord)
	info.Format = cmp.Or(info.Format, Format) // a founder serves a moment before it has written the record
	return info, err
}

// RemoveMember takes a node out of the cluster.
func (s *Service) RemoveMember(ctx context.Context, id string) error {
	if _, err := s.currentKeyring(ctx); err != nil {
		return err
	}
	return s.raft.Remove(ctx, id)
}

// TransferLeadership makes a voter the leader or, if id is empty, the one that is best placed.
func (s *Service) TransferLeadership(ctx context.Context, id string) error {
	if _, err := s.currentKeyring(ctx); err != nil {
		return err
	}
	return s.raft.TransferLeadership(ctx, id)
}

// alone reports whether this node is the whole cluster.
func (s *Service) alone() bool {
	members := s.raft.Members()
	return len(members) == 1 && members[0].ID == s.raft.ID()
}
