package raft

import (
	"cmp"
	"crypto/rand"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/freshetdb/freshet/raft/logstore"
	"github.com/freshetdb/freshet/raft/transport"
)

// MaxCommandBytes is the size of the largest command.
const MaxCommandBytes = 16 << 20

// StateMachine is what the log is applied to.
type StateMachine interface {
	// Apply is called once for each entry that holds commands, in order, and returns a result for each command.
	// Indexes have gaps. now is the leader's clock in Unix microseconds. On an I/O error Apply blocks and retries;
	// it returns nil only once the machine is closing. It must neither keep nor change the commands.
	Apply(index uint64, now int64, commands [][]byte) []any
	// AppliedIndex is the last index given to Apply or, after a restart or Restore, that of the checkpoint.
	AppliedIndex() uint64
	// Checkpoint makes everything applied before the call durable. It may run beside Apply.
	Checkpoint() error
	// OpenSnapshot pins and streams the newest checkpoint. It may run beside any other method.
	OpenSnapshot() (r io.ReadCloser, size int64, err error)
	// Restore replaces the state with a stream from OpenSnapshot. If it fails, the old state remains.
	Restore(r io.Reader) error
}

// Start says what a node does when its folder holds no log yet. Afterwards it makes no difference.
type Start uint8

// The ways to start.
const (
	Found Start = iota // become the only voter of a new, empty cluster
	Join               // wait until a cluster adds this node
	Adopt              // found a cluster on the state that the machine already holds, as from a backup
)

// Config describes a node. Only Dir and Machine are required.
type Config struct {
	Dir     string
	Machine StateMachine
	Start   Start
	Logger  *slog.Logger

	// Address is where the node listens for its peers: by default, a free port on loopback.
	Address string
	// Advertise is the HOST or HOST:PORT by which peers reach Address, if that differs.
	Advertise string
	// Secret is shared by the cluster and authenticates its members. Without one, no peer can connect.
	Secret []byte

	// ElectionTimeout is how long a leader may stay silent before it is replaced: by default, 400 ms.
	ElectionTimeout time.Duration
	// QueueBytes bounds the commands that wait for the log: by default, 64 MiB.
	QueueBytes int
	// LogBytes is how much log is written between checkpoints under load: by default, 192 MiB.
	LogBytes int64
	// LogAge is the longest that an entry waits for a checkpoint: by default, ten minutes.
	// An idle node takes a checkpoint after a twentieth of that.
	LogAge time.Duration
	// Files is the file system under the log: by default, the real one.
	Files logstore.FS
	// Dial opens the connections that TLS then runs over: by default, with TCP.
	Dial transport.DialFunc
}

func (c Config) withDefaults() Config {
	c.Address = cmp.Or(c.Address, "127.0.0.1:0")
	c.ElectionTimeout = cmp.Or(c.ElectionTimeout, 400*time.Millisecond)
	c.QueueBytes = cmp.Or(c.QueueBytes, 64<<20)
	c.LogBytes = cmp.Or(c.LogBytes, 192<<20)
	c.LogAge = cmp.Or(c.LogAge, 10*time.Minute)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	if c.Files == nil {
		c.Files = logstore.OS{}
	}
	if c.Dial == nil {
		c.Dial = new(net.Dialer).DialContext
	}
	if len(c.Secret) == 0 {
		c.Secret = []byte(rand.Text())
	}
	return c
}

// patience is how long a request waits for a leader: long enough for an election that splits once.
func (c Config) patience() time.Duration { return 5 * c.ElectionTimeout }
