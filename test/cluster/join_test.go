package cluster

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/suite"
)

func TestNodesJoinThroughAnyMemberAndRestartWithTheSameFlags(t *testing.T) {
	t.Parallel()
	s := openShop(t, 1)
	first := s.Nodes[0]
	s.put(first, "1", "early")
	s.put(first, "2", "purged")
	s.cli(first, "purge", "shop.orders", "2") // the log is gone, so a newcomer needs a snapshot
	for range 2 {
		node := s.Join(s.Nodes[len(s.Nodes)-1])
		if role := s.Status(node).Role; role != wire.RoleVoter && role != wire.RoleLeader {
			t.Fatalf("a healthy node's role is %s", role)
		}
		s.want(node, "1", "early")
	}
	second, third := s.Nodes[1], s.Nodes[2]
	for _, member := range s.Status(third).Members {
		advertised := func(node *rig.Node) bool {
			return member.ID == node.ID && member.RaftAddress == node.Flags[1] && member.URL == node.URL()
		}
		if !slices.ContainsFunc(s.Nodes, advertised) {
			t.Fatalf("%+v is not listed as it advertises itself", member)
		}
	}

	third.Restart()
	second.Kill() // through which the third joined
	third.Restart()
	second.Restart()
	s.put(third, "1", "late")
	s.want(second, "1", "late")
	if roles := s.roles(first); len(roles) != 3 || roles[second.ID] == "" || roles[third.ID] == "" {
		t.Fatalf("after restarts the members are %v", roles)
	}
}

func TestNodeIsUnhealthyUntilItHasJoined(t *testing.T) {
	t.Parallel()
	s := openShop(t, 1)
	first := s.Nodes[0]
	s.put(first, "1", "x")
	joiner := &rig.Node{Node: &suite.Node{Node: s.Describe("--join", first.URL())}}
	joiner.REST = joiner.Client()
	// The leader's calls arrive, so the node is admitted and catches up. It cannot ask for its vote.
	s.Pause(first)
	expect.NoError(t, joiner.Launch())
	t.Cleanup(joiner.Kill)
	s.Network.Cut(joiner, first, rig.Requests)
	s.Resume(first)
	health := func() error { return joiner.REST.Call(bounded(t), http.MethodGet, "/healthz", nil, nil) }
	suite.Eventually(t, "the node has the data", func() error {
		_, err := askers["a read"](bounded(t), joiner, "1", suite.Header(wire.HeaderConsistency, "Eventual"))
		return err
	})
	expect.Error(t, health(), "catching up")
	self := s.Status(joiner).Node
	if role := s.roles(first)[self]; role != wire.RoleJoining {
		t.Fatalf("the node's role is %s", role)
	}
	s.Network.Reset()
	suite.Eventually(t, "the node is healthy", health)
	if role := s.roles(first)[self]; role != wire.RoleVoter && role != wire.RoleLeader {
		t.Fatalf("a healthy node's role is %s", role)
	}
}

func TestNodesThatDoNotBelongAreRefused(t *testing.T) {
	t.Parallel()
	s := openShop(t, 1)
	first := s.Nodes[0]

	t.Run("another lake", func(t *testing.T) {
		wantRefusal(t, s.Describe("--join", first.URL(), "--lake", t.TempDir()), "sees another lake", "leave --lake out")
	})
	t.Run("another key", func(t *testing.T) {
		stranger := s.Describe("--join", first.URL())
		stranger.Env = []string{"FRESHET_KEY=" + string(auth.NewSecret())}
		wantRefusal(t, stranger, "join through", "key")
	})
	t.Run("another cluster's folder", func(t *testing.T) {
		founder := s.Describe("--lake", filepath.Join(t.TempDir(), "lake"))
		expect.NoError(t, suite.Run(t, founder).Stop())
		founder.Flags = append(founder.Flags, "--join", first.URL())
		wantRefusal(t, founder, "belongs to another cluster")
	})
	t.Run("too old for the invitation", func(t *testing.T) {
		newer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(wire.Invitation{Format: api.Format + 1, Lake: s.Lake.Location})
		}))
		defer newer.Close()
		wantRefusal(t, s.Describe("--join", newer.URL), "upgrade the node")
	})
	t.Run("too old for the member", func(t *testing.T) {
		applicant := wire.Applicant{ID: "old", RaftAddress: first.Addresses["raft"], Format: api.Format - 1}
		expect.Error(t, first.REST.Call(bounded(t), http.MethodPost, "/members", applicant, nil), "upgrade the node")
	})
	if roles := s.roles(first); len(roles) != 1 {
		t.Fatalf("the members are %v", roles)
	}
}

func TestFirstNodeWithAnEmptyDiskCannotFoundAgain(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	first, second := s.Nodes[0], s.Nodes[1]
	s.put(first, "1", "kept")
	s.Forget(first)
	expect.NoError(t, os.RemoveAll(first.Data))
	reborn := first.Node.Node
	wantRefusal(t, reborn, "belongs to a cluster that already exists", "--join")

	s.Settle()
	reborn.Flags = append(reborn.Flags, "--join", second.URL())
	wantRefusal(t, reborn, "member "+first.ID+" has the address", "freshet cluster remove")
	s.remove(second, first)
	s.want(s.Run(reborn), "1", "kept")
}
