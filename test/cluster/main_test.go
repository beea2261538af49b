// Package cluster tests clusters of real processes: a scenario for each promise, and histories recorded under faults.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/cluster/traffic"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

const (
	orders = "/dbs/shop/colls/orders"
	// patience bounds what must not hang. It is generous because the machine may be busy.
	patience = time.Minute
)

type order struct {
	ID    string `json:"id"`
	Value string `json:"value"`
}

// shop is a cluster with the container shop.orders. Its calls retry, since a busy machine causes elections.
type shop struct {
	*rig.Cluster
	t      *testing.T
	client *client.Client
	orders *client.Container[order]
}

func openShop(t *testing.T, voters int, flags ...string) shop {
	t.Helper()
	s := shop{Cluster: rig.Start(t, binary, voters, flags...), t: t}
	s.client = traffic.Connect(t, s.Cluster)
	traffic.Create(t, s.client, "shop", client.ContainerDefinition{ID: "orders"})
	s.orders = client.ContainerOf[order](s.client, "shop", "orders")
	return s
}

// retry repeats a request while the cluster says that it cannot serve it now.
func (s shop) retry(request func() error) {
	s.t.Helper()
	var err error
	suite.Eventually(s.t, "the cluster serves", func() error {
		if err = request(); errors.Is(err, fault.Unavailable) || errors.Is(err, fault.OutcomeUnknown) {
			return err
		}
		return nil
	})
	expect.NoError(s.t, err)
}

// put upserts an order through a node, and returns the session token.
func (s shop) put(node *rig.Node, id, value string) (token string) {
	s.t.Helper()
	s.retry(func() (err error) {
		token, err = s.tryPut(node, id, value)
		return err
	})
	return token
}

func (s shop) tryPut(node *rig.Node, id, value string) (token string, err error) {
	response, err := node.REST.Do(bounded(s.t), http.MethodPost, orders+"/docs", suite.Header(wire.HeaderIsUpsert, "true"),
		strings.NewReader(fmt.Sprintf(`{"id":%q,"value":%q}`, id, value)))
	if err != nil {
		return "", err
	}
	return response.Header.Get(wire.HeaderSessionToken), response.Body.Close()
}

// want checks an order through one node: by a read, by SQL and in the feed.
func (s shop) want(node *rig.Node, id, value string) {
	s.t.Helper()
	for name, ask := range askers {
		var got string
		s.retry(func() (err error) {
			got, err = ask(bounded(s.t), node, id, nil)
			return err
		})
		if got != value {
			s.t.Fatalf("%s through %s gives %q for order %s, want %q", name, node.URL(), got, id, value)
		}
	}
}

// cli runs a client command through a node until it succeeds.
func (s shop) cli(node *rig.Node, args ...string) (output string) {
	s.t.Helper()
	suite.Eventually(s.t, "the command succeeds", func() (err error) {
		output, err = process.Output(node.Command(bounded(s.t), args...))
		return err
	})
	return output
}

// roles returns the members' roles by id, as the leader has them.
func (s shop) roles(through *rig.Node) map[string]string {
	s.t.Helper()
	var cluster wire.Cluster
	suite.Eventually(s.t, "the leader lists the members", func() error {
		cluster = wire.Cluster{}
		if err := through.REST.Call(bounded(s.t), http.MethodGet, "/cluster", nil, &cluster); err != nil || cluster.Problem == "" {
			return err
		}
		return errors.New(cluster.Problem)
	})
	roles := map[string]string{}
	for _, member := range cluster.Members {
		roles[member.ID] = member.Role
	}
	return roles
}

func (s shop) isolate(nodes ...*rig.Node) { s.Network.Split(nodes, s.Others(nodes...)) }

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// wantRefusal checks that a node exits instead of serving, and says why.
func wantRefusal(t *testing.T, node *process.Node, phrases ...string) {
	t.Helper()
	defer node.Kill()
	expect.Error(t, node.Start(t.Context()), append(phrases, "the node exited")...)
}
