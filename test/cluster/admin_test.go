package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/version"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

func (s shop) remove(through, member *rig.Node) {
	s.t.Helper()
	suite.Eventually(s.t, "the member is removed", func() error {
		_, err := process.Output(through.Command(bounded(s.t), "cluster", "remove", member.ID))
		if err != nil && s.roles(through)[member.ID] == "" {
			return nil
		}
		return err
	})
}

func TestClusterCommandListsTransfersAndRemoves(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	a, b, c := s.Nodes[0], s.Nodes[1], s.Nodes[2]
	listed := func(node *rig.Node, role, lag string) error {
		line := regexp.MustCompile(node.ID + `\W+` + role + `\W+` + lag + `\W+` + regexp.QuoteMeta(version.Number) + `\W+` + node.URL())
		if table := s.cli(b, "cluster"); !line.MatchString(table) {
			return fmt.Errorf("no %s in\n%s", line, table)
		}
		return nil
	}
	suite.Eventually(t, "the chosen node leads", func() error {
		s.cli(b, "cluster", "transfer", c.ID)
		return errors.Join(listed(c, "leader", "0"), listed(a, "voter", "0"), listed(b, "voter", "0"))
	})
	_, err := process.Output(b.Command(bounded(t), "cluster", "remove", "nobody"))
	expect.Error(t, err, `no member "nobody"`)

	a.Kill()
	s.put(b, "1", "without a")
	suite.Eventually(t, "the dead node is listed as behind", func() error { return listed(a, `voter \(no answer\)`, `[1-9]\d*`) })
	_, err = process.Output(b.Command(bounded(t), "cluster", "remove", c.ID))
	expect.Error(t, err, "majority")
	a.Restart()

	removed := s.Leader()
	rest := s.Others(removed)
	s.remove(rest[0], removed)
	s.put(rest[0], "1", "after the removal")
	expect.NoError(t, removed.Stop())
	expect.NoError(t, removed.Launch()) // its flags do not bring it back
	suite.Eventually(t, "the removed node says so", func() error {
		var status wire.Status
		if err := removed.REST.Call(bounded(t), http.MethodGet, "/status", nil, &status); err != nil {
			return err
		}
		expect.Error(t, errors.New(fmt.Sprint(status.Problems)), "not a member")
		return nil
	})
	if err := s.Serves(removed); !errors.Is(err, fault.Unavailable) || len(s.roles(rest[1])) != 2 {
		t.Fatalf("the removed node answers %v, and the members are %v", err, s.roles(rest[1]))
	}
}

// keepWriting creates orders through the Go client and reads them back. stop returns how many there are.
func (s shop) keepWriting() (awaitMore func(), stop func() int64) {
	var created atomic.Int64
	var stopping atomic.Bool
	result := make(chan error, 1)
	write := func(ctx context.Context) error {
		for ; !stopping.Load(); created.Add(1) {
			id := fmt.Sprint(created.Load())
			if _, err := s.orders.Create(ctx, order{id, "new"}); err != nil {
				return err
			}
			if _, err := s.orders.Read(ctx, id); err != nil {
				return err
			}
		}
		return nil
	}
	go func() { result <- write(s.t.Context()) }()
	awaitMore = func() {
		s.t.Helper()
		target := created.Load() + 5
		suite.Eventually(s.t, "more orders are created", func() error {
			if len(result) == 0 && created.Load() < target {
				return errors.New("none was")
			}
			return nil
		})
	}
	return awaitMore, func() int64 {
		s.t.Helper()
		stopping.Store(true)
		expect.NoError(s.t, <-result)
		return created.Load()
	}
}

func TestRestartsFailNoRequestOfTheGoClient(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	// The client is told of one node, and has to learn of the others.
	told, err := client.Connect(t.Context(), client.Config{Addresses: s.GRPCAddresses()[:1], Key: s.Key})
	expect.NoError(t, err)
	defer told.Close()
	s.orders = client.ContainerOf[order](told, "shop", "orders")
	awaitMore, stop := s.keepWriting()
	for _, end := range []func(*rig.Node){func(node *rig.Node) { expect.NoError(t, node.Stop()) }, (*rig.Node).Kill} {
		for _, node := range s.Nodes {
			awaitMore()
			end(node)
			awaitMore()
			node.Restart()
		}
	}
	want := stop()
	if got, err := client.QueryOne[int64](t.Context(), told, "SELECT count(*) FROM shop.orders"); err != nil || got != want {
		t.Fatalf("%d orders were acknowledged, and SQL counts %d, %v", want, got, err)
	}
}

func TestStoppingLeaderHandsOverAndLogsStayQuiet(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	var stopped *rig.Node
	suite.Eventually(t, "a leader hands over", func() error {
		if stopped != nil {
			stopped.Restart()
		}
		stopped = s.Leader()
		expect.NoError(t, stopped.Stop())
		if !strings.Contains(stopped.Log(), "handed leadership over") {
			return errors.New("it did not")
		}
		return nil
	})
	heir := s.Leader(stopped)
	suite.Eventually(t, "the absent member is reported", func() error {
		s.put(heir, "1", "x")
		for _, node := range s.Others(stopped) {
			if strings.Contains(node.Log(), `a member does not answer" member=`+stopped.ID) {
				return nil
			}
		}
		return errors.New("no log names it")
	})
	for _, node := range s.Nodes {
		expect.NoError(t, node.Stop())
		if log := node.Log(); strings.Contains(log, "level=ERROR") || strings.Contains(log, `level=WARN msg="raft:`) {
			t.Errorf("the log of %s is noisy", node.URL())
		}
	}
}
