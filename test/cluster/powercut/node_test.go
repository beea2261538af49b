package powercut

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/raft"
	"github.com/freshetdb/freshet/raft/logstore/faultfs"
)

// disk is what a machine keeps without power.
type disk struct {
	address string
	log     *faultfs.FS
	store   string
}

// node is Raft on a file system in memory, and a store in a folder whose synced lengths are known.
type node struct {
	disk
	raft  *raft.Node
	store *machine
	close func()
}

func boot(t *testing.T, d disk, start raft.Start) *node {
	t.Helper()
	m := &machine{dir: d.store}
	var err error
	// Raft alone asks for checkpoints, and often, so that the log is trimmed between cuts.
	m.Store, err = docstore.Open(d.store, docstore.Options{CheckpointInterval: time.Hour, SegmentBytes: 64 << 10, SyncFile: m.syncFile})
	if err != nil {
		t.Fatalf("an acknowledged write is lost, or the store cannot start: %v", err)
	}
	expect.NoError(t, m.noteAllSynced())
	n := &node{disk: d, store: m}
	n.raft, err = raft.Open(raft.Config{
		Dir: "raft", Files: d.log, Machine: m, Start: start, Address: d.address, Secret: []byte("secret"),
		LogBytes: 128 << 10, LogAge: time.Second, ElectionTimeout: 200 * time.Millisecond,
	})
	if err != nil {
		t.Fatalf("an acknowledged write is lost, or the node cannot start: %v", errors.Join(err, m.Close()))
	}
	n.close = sync.OnceFunc(func() { _ = errors.Join(n.raft.Close(), m.Close()) }) // this disk is thrown away
	t.Cleanup(n.close)
	return n
}

func (n *node) propose(command []byte) error {
	result, err := n.raft.Propose(context.Background(), command)
	if err != nil {
		return err
	}
	return result.(*docstore.Outcome).FirstError()
}

func (n *node) upsert(ids []string) error {
	container, err := n.store.View().Container("db", "steps")
	if err != nil {
		return err
	}
	var write docstore.Write
	for _, id := range ids {
		write.Operations = append(write.Operations, docstore.Operation{Kind: docstore.Upsert, Body: []byte(body(id))})
	}
	command, err := docstore.WriteCommand(container, write)
	if err != nil {
		return err
	}
	return n.propose(command)
}

func (n *node) freeze() {
	n.store.power.Lock()
	n.log.Fail(func(faultfs.Op, string) error { return errors.New("no power") })
}

func (n *node) thaw() {
	n.log.Fail(nil)
	n.store.power.Unlock()
}

// afterPowerCut copies a frozen node's disk. Of what a feed has not synced, a file keeps a random part with holes.
func (n *node) afterPowerCut(t *testing.T, random *rand.Rand, dropped *int64) disk {
	after := disk{address: n.address, log: n.log.PowerCut(random), store: t.TempDir()}
	expect.NoError(t, os.CopyFS(after.store, os.DirFS(n.store.dir)))
	expect.NoError(t, eachFeedFile(after.store, func(name string, size int64) error {
		path := filepath.Join(after.store, name)
		synced, everSynced := n.store.synced[name]
		if !everSynced && random.IntN(2) == 0 {
			*dropped += size
			return os.Remove(path)
		}
		kept := synced + random.Int64N(size-synced+1)
		*dropped += size - kept
		return errors.Join(os.Truncate(path, kept), os.Truncate(path, kept+random.Int64N(size-kept+1)))
	}))
	return after
}

// machine is a store that can be frozen. Its index is written only by checkpoints, which bbolt makes atomic.
type machine struct {
	*docstore.Store
	dir    string
	power  sync.Mutex
	synced map[string]int64 // the durable length of each feed file
}

func (m *machine) Apply(index uint64, now int64, commands [][]byte) []any {
	m.power.Lock()
	defer m.power.Unlock()
	return m.Store.Apply(index, now, commands)
}

func (m *machine) Checkpoint() error {
	m.power.Lock()
	defer m.power.Unlock()
	return m.Store.Checkpoint()
}

func (m *machine) syncFile(file *os.File) error {
	info, err := file.Stat()
	if err == nil {
		m.synced[strings.TrimPrefix(file.Name(), m.dir+"/")] = info.Size()
	}
	return err
}

func (m *machine) Restore(r io.Reader) error {
	m.power.Lock()
	defer m.power.Unlock()
	if err := m.Store.Restore(r); err != nil {
		return err
	}
	return m.noteAllSynced()
}

// noteAllSynced takes a store that was just opened or restored as durable.
func (m *machine) noteAllSynced() error {
	m.synced = map[string]int64{}
	return eachFeedFile(m.dir, func(name string, size int64) error {
		m.synced[name] = size
		return nil
	})
}

func eachFeedFile(dir string, visit func(name string, size int64) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.Contains(name, "/feeds/") {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(name, info.Size())
	})
}
