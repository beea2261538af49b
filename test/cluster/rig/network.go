package rig

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

// Loss says which part of a call does not get through.
type Loss uint8

// The losses.
const (
	Requests Loss = 1 << iota
	Replies       // the callee acts, and the caller never hears of it
)

// Network carries the traffic between Raft ports. Bytes that cannot pass are held, as TCP would hold them.
type Network struct {
	t           *testing.T
	identifying sync.Mutex

	mu      sync.Mutex
	changed *sync.Cond
	cuts    map[string]map[int]Loss // by the callee's address and the caller's process
	calls   map[*call]bool
}

// call is a connection through a proxy.
type call struct {
	callee  string
	in, out net.Conn
	socket  string       // the caller's, once identified
	madeBy  map[int]bool // the processes that have been looked at
}

func newNetwork(t *testing.T) *Network {
	n := &Network{t: t, cuts: map[string]map[int]Loss{}, calls: map[*call]bool{}}
	n.changed = sync.NewCond(&n.mu)
	t.Cleanup(n.Reset)
	return n
}

// Cut breaks the calls that one node makes to another, until the network heals or the caller restarts.
// Calls the other way are not affected.
func (n *Network) Cut(caller, callee *Node, loss Loss) {
	n.mu.Lock()
	defer n.mu.Unlock()
	address := callee.Addresses["raft"]
	if n.cuts[address] == nil {
		n.cuts[address] = map[int]Loss{}
	}
	n.cuts[address][caller.PID()] |= loss
}

// Split cuts two groups of nodes off from each other.
func (n *Network) Split(some, others []*Node) {
	for _, a := range some {
		for _, b := range others {
			n.Cut(a, b, Requests|Replies)
			n.Cut(b, a, Requests|Replies)
		}
	}
}

// Heal ends all cuts, and delivers late what they held.
func (n *Network) Heal() {
	n.mu.Lock()
	defer n.mu.Unlock()
	clear(n.cuts)
	n.changed.Broadcast()
}

// Reset breaks every connection, so that what was held is lost, and ends all cuts.
func (n *Network) Reset() {
	n.mu.Lock()
	for c := range n.calls {
		c.close()
	}
	n.mu.Unlock()
	n.Heal()
}

// front starts a proxy on a host, and returns its address.
func (n *Network) front(host, callee string) string {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	expect.NoError(n.t, err)
	n.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			go n.carry(in, callee)
		}
	}()
	return listener.Addr().String()
}

func (n *Network) carry(in net.Conn, callee string) {
	out, err := net.Dial("tcp", callee)
	if err != nil {
		_ = in.Close()
		return
	}
	c := &call{callee: callee, in: in, out: out, madeBy: map[int]bool{}}
	n.mu.Lock()
	n.calls[c] = true
	n.mu.Unlock()
	go n.pump(c, out, in, Requests)
	n.pump(c, in, out, Replies)
	n.mu.Lock()
	delete(n.calls, c)
	n.mu.Unlock()
}

func (n *Network) pump(c *call, to, from net.Conn, part Loss) {
	defer c.close()
	buffer := make([]byte, 32<<10)
	for {
		size, readErr := from.Read(buffer)
		n.awaitPassage(c, part)
		if _, err := to.Write(buffer[:size]); err != nil || readErr != nil {
			return
		}
	}
}

func (n *Network) awaitPassage(c *call, part Loss) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for len(n.cuts[c.callee]) > 0 {
		switch {
		case c.socket == "":
			n.mu.Unlock()
			n.identify(c)
			n.mu.Lock()
		case n.holds(c, part):
			n.changed.Wait()
		default:
			return
		}
	}
}

// identify finds the socket of a call. Reading the table is slow, so one reading serves all calls and holds up no other.
func (n *Network) identify(wanted *call) {
	n.identifying.Lock()
	defer n.identifying.Unlock()
	if wanted.socket != "" {
		return
	}
	n.mu.Lock()
	calls := append(slices.Collect(maps.Keys(n.calls)), wanted)
	n.mu.Unlock()
	table := readSocketTable()
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, c := range calls {
		c.socket = cmp.Or(c.socket, table.otherEnd(c.in))
	}
}

func (n *Network) holds(c *call, part Loss) bool {
	for pid, loss := range n.cuts[c.callee] {
		if _, known := c.madeBy[pid]; !known {
			c.madeBy[pid] = ownsSocket(pid, c.socket)
		}
		if c.madeBy[pid] && loss&part != 0 {
			return true
		}
	}
	return false
}

func (c *call) close() {
	_ = c.in.Close()
	_ = c.out.Close()
}
