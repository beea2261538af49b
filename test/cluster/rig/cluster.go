package rig

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

const firstPort = 18081

// Cluster is a set of nodes that share a key and a lake.
type Cluster struct {
	Nodes   []*Node // the members, running or not
	Key     string
	Lake    *Lake
	Network *Network

	t         *testing.T
	binary    process.Binary
	dir       string
	flags     []string
	described int
	endpoints atomic.Pointer[[]Endpoint]
}

// Node is a member.
type Node struct {
	*suite.Node
	ID string
}

// Endpoint is how clients reach a member.
type Endpoint struct {
	REST *restclient.Client
	GRPC string
}

// Start runs a cluster of so many voters. Every node gets the flags.
func Start(t *testing.T, binary process.Binary, voters int, flags ...string) *Cluster {
	t.Helper()
	c := &Cluster{t: t, binary: binary, dir: t.TempDir(), flags: flags, Key: string(auth.NewSecret())}
	c.Lake, c.Network = newLake(t, c.dir), newNetwork(t)
	c.Run(c.Describe("--lake", c.Lake.Location))
	for len(c.Nodes) < voters {
		c.Join(c.Nodes[len(c.Nodes)-1])
	}
	return c
}

// Host returns a loopback address that nothing else uses, so that a port stays free while its node is down.
func Host(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux: all of 127.0.0.0/8, and /proc")
	}
	var random [3]byte
	rand.Read(random[:])
	return net.IPv4(127, 1+random[0]%250, random[1], 1+random[2]%250).String()
}

// Describe prepares a node with an empty data folder. It is not yet running.
func (c *Cluster) Describe(flags ...string) *process.Node {
	host, addresses := Host(c.t), map[string]string{}
	for i, flag := range process.ListenerFlags {
		addresses[flag] = net.JoinHostPort(host, strconv.Itoa(firstPort+i))
	}
	c.described++
	return &process.Node{
		Binary: c.binary, Data: filepath.Join(c.dir, fmt.Sprint("node", c.described)), Addresses: addresses,
		Key: c.Key, Env: []string{"FRESHET_KEY=" + c.Key},
		Flags: slices.Concat([]string{"--advertise", c.Network.front(host, addresses["raft"])}, c.flags, flags),
	}
}

// Run starts a described node, waits until it is healthy, and counts it as a member.
func (c *Cluster) Run(described *process.Node) *Node {
	c.t.Helper()
	node := &Node{Node: suite.Run(c.t, described)}
	node.ID = c.Status(node).Node
	c.setNodes(append(c.Nodes, node))
	return node
}

// Join adds a new node through a member.
func (c *Cluster) Join(through *Node, flags ...string) *Node {
	c.t.Helper()
	return c.Run(c.Describe(append(flags, "--join", through.URL())...))
}

// Forget kills a node and no longer counts it as a member.
func (c *Cluster) Forget(node *Node) {
	node.Kill()
	c.setNodes(c.Others(node))
}

func (c *Cluster) setNodes(nodes []*Node) {
	endpoints := make([]Endpoint, len(nodes))
	for i, node := range nodes {
		endpoints[i] = Endpoint{REST: node.REST, GRPC: node.Addresses["grpc"]}
	}
	c.Nodes = nodes
	c.endpoints.Store(&endpoints)
}

// Endpoints lists the present members.
func (c *Cluster) Endpoints() []Endpoint { return *c.endpoints.Load() }

// GRPCAddresses lists the gRPC address of every member.
func (c *Cluster) GRPCAddresses() (addresses []string) {
	for _, endpoint := range c.Endpoints() {
		addresses = append(addresses, endpoint.GRPC)
	}
	return addresses
}

// Others returns the members but for these.
func (c *Cluster) Others(except ...*Node) []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(node *Node) bool { return slices.Contains(except, node) })
}

// Status returns what a node says of itself.
func (c *Cluster) Status(node *Node) (status wire.Status) {
	c.t.Helper()
	expect.NoError(c.t, node.REST.Call(c.t.Context(), http.MethodGet, "/status", nil, &status))
	return status
}

// Leader waits until one of the members leads and can serve. Members that are down or paused must be excepted.
func (c *Cluster) Leader(except ...*Node) (leader *Node) {
	c.t.Helper()
	suite.Eventually(c.t, "a node leads", func() error {
		for _, leader = range c.Others(except...) {
			if c.Status(leader).Role == wire.RoleLeader {
				return c.Serves(leader)
			}
		}
		return errors.New("none does")
	})
	return leader
}

// Serves returns nil if a node can answer a linearizable read.
func (c *Cluster) Serves(node *Node) error {
	return node.REST.Call(c.t.Context(), http.MethodGet, "/dbs", nil, nil)
}

// Settle waits until every member serves.
func (c *Cluster) Settle() {
	c.t.Helper()
	for _, node := range c.Nodes {
		suite.Eventually(c.t, node.URL()+" serves", func() error { return c.Serves(node) })
	}
}

// Flush brings the lake up to date, through a node.
func (c *Cluster) Flush(through *Node) {
	c.t.Helper()
	suite.Eventually(c.t, "the lake is flushed", func() error { return through.REST.Call(c.t.Context(), http.MethodPost, "/flush", nil, nil) })
}
