package raft

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/wait"
)

// cluster is a group of nodes on loopback, between which a test can put a partition.
type cluster struct {
	t     *testing.T
	base  Config
	nodes []testNode

	mu        sync.Mutex
	places    map[string]int // by address
	separated []int
	links     []*link
}

func newCluster(t *testing.T, base Config, voters int) *cluster {
	base.Secret = []byte("the secret of " + t.Name())
	c := &cluster{t: t, base: base, places: map[string]int{}}
	c.open(Found)
	for len(c.nodes) < voters {
		joiner := c.join()
		c.persist(func(ctx context.Context) error { return joiner.Promote(ctx, joiner.ID()) })
	}
	return c
}

func (c *cluster) open(how Start) testNode {
	config, place := c.base, len(c.nodes)
	config.Start = how
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		return c.dial(ctx, place, network, address)
	}
	c.mu.Lock()
	c.nodes = append(c.nodes, testNode{})
	c.mu.Unlock()
	return c.put(place, start(c.t, config))
}

func (c *cluster) put(place int, n testNode) testNode {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes[place], c.places[n.Address()] = n, place
	return n
}

func (c *cluster) join() testNode {
	n := c.open(Join)
	c.persist(func(ctx context.Context) error { return c.nodes[0].AddNonvoter(ctx, n.ID(), n.Address()) })
	expect.Eventually(c.t, "the new node is ready", n.Ready)
	return n
}

// persist repeats a harmless request across the elections that a busy test machine may cause.
func (c *cluster) persist(request func(context.Context) error) {
	c.t.Helper()
	ctx := bounded(c.t)
	for err := request(ctx); err != nil; err = request(ctx) {
		if !wait.For(ctx, leaderRetry) {
			c.t.Fatal(err)
		}
	}
}

// leader waits until a node leads, other than those named, and returns its place.
func (c *cluster) leader(except ...int) (place int) {
	c.t.Helper()
	expect.Eventually(c.t, "there is a leader", func() bool {
		for place = range c.nodes {
			if !slices.Contains(except, place) && c.nodes[place].leads() {
				return true
			}
		}
		return false
	})
	return place
}

// separate silently drops all traffic between the named nodes and the rest. With none, it heals the network.
func (c *cluster) separate(places ...int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.separated = places
	c.links = slices.DeleteFunc(c.links, func(l *link) bool {
		if l.dead {
			_ = l.Close()
			return true
		}
		l.dead = c.apart(l.from, l.to)
		return false
	})
}

func (c *cluster) apart(a, b int) bool {
	return slices.Contains(c.separated, a) != slices.Contains(c.separated, b)
}

func (c *cluster) dial(ctx context.Context, from int, network, address string) (net.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	to, known := c.places[address]
	if !known || c.apart(from, to) || c.nodes[to].Address() != address || c.nodes[to].running.Err() != nil {
		return nil, errors.New("no route")
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	l := &link{Conn: conn, cluster: c, from: from, to: to}
	c.links = append(c.links, l)
	return l, nil
}

type link struct {
	net.Conn
	cluster  *cluster
	from, to int
	dead     bool
}

func (l *link) Write(p []byte) (int, error) {
	l.cluster.mu.Lock()
	dead := l.dead
	l.cluster.mu.Unlock()
	if dead {
		return len(p), nil
	}
	return l.Conn.Write(p)
}
