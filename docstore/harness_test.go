package docstore_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/storetest"
	"github.com/freshetdb/freshet/internal/expect"
)

const (
	second = int64(1_000_000)
	start  = 1_800_000_000 * second
)

// node is a store with the log and the clock that would surround it.
type node struct {
	*docstore.Store
	t       testing.TB
	dir     string
	options docstore.Options
	now     *atomic.Int64
	log     storetest.Log
}

func blankNode(t testing.TB, options docstore.Options) *node {
	n := &node{t: t, dir: t.TempDir(), options: options, now: new(atomic.Int64)}
	n.now.Store(start)
	n.options.CheckpointInterval = time.Hour
	n.open()
	return n
}

// newNode has the database "db".
func newNode(t testing.TB, options docstore.Options) *node {
	n := blankNode(t, options)
	n.apply(docstore.InitCommand())
	expect.NoError(t, n.createDatabase("db"))
	return n
}

func (n *node) open() { n.Store = storetest.Open(n.t, n.dir, n.options, n.now) }

// crash goes on from a copy of the files as they are, and replays the log.
func (n *node) crash() {
	n.t.Helper()
	copied := n.t.TempDir()
	expect.NoError(n.t, os.CopyFS(copied, os.DirFS(n.dir)))
	expect.NoError(n.t, n.Close())
	expect.NoError(n.t, os.RemoveAll(n.dir))
	n.dir = copied
	n.open()
	n.replay()
}

func (n *node) replay() { n.log.Replay(n.Store) }

func (n *node) snapshot() []byte {
	n.t.Helper()
	stream, size, err := n.OpenSnapshot()
	expect.NoError(n.t, err)
	content, err := io.ReadAll(stream)
	expect.NoError(n.t, errors.Join(err, stream.Close()))
	if int64(len(content)) != size {
		n.t.Fatalf("a snapshot of %d bytes was announced as %d", len(content), size)
	}
	return content
}

func (n *node) applyAll(commands ...[]byte) []*docstore.Outcome {
	n.log.Append(n.now.Load(), commands...)
	return n.log[len(n.log)-1].Apply(n.Store, uint64(len(n.log)))
}

func (n *node) apply(command []byte) *docstore.Outcome { return n.applyAll(command)[0] }

func (n *node) createDatabase(name string) error {
	command, err := docstore.CreateDatabaseCommand(name, nil)
	if err != nil {
		return err
	}
	return n.apply(command).Err
}

func (n *node) tryCreate(database, definition string) (*docstore.Container, error) {
	command, err := storetest.CreateContainer(database, definition)
	if err != nil {
		return nil, err
	}
	outcome := n.apply(command)
	return outcome.Container, outcome.Err
}

func (n *node) create(definition string) *docstore.Container {
	n.t.Helper()
	c, err := n.tryCreate("db", definition)
	expect.NoError(n.t, err)
	return c
}

// fresh returns c as the store has it now.
func (n *node) fresh(c *docstore.Container) *docstore.Container {
	n.t.Helper()
	c, err := n.View().ContainerByID(c.ID)
	expect.NoError(n.t, err)
	return c
}

func (n *node) redefine(c *docstore.Container, definition string, guard docstore.Guard) error {
	revised, err := c.Definition.Revise([]byte(definition))
	if err != nil {
		return err
	}
	command, err := docstore.ReplaceContainerCommand(c, revised, nil, guard)
	if err != nil {
		return err
	}
	return n.apply(command).Err
}

func (n *node) command(c *docstore.Container, w docstore.Write) []byte {
	n.t.Helper()
	command, err := docstore.WriteCommand(c, w)
	expect.NoError(n.t, err)
	return command
}

func (n *node) write(c *docstore.Container, mode docstore.Mode, operations ...docstore.Operation) *docstore.Outcome {
	n.t.Helper()
	return n.apply(n.command(c, docstore.Write{Mode: mode, Operations: operations}))
}

func op(kind docstore.OperationKind, body string) docstore.Operation {
	return docstore.Operation{Kind: kind, Body: []byte(body)}
}

func (n *node) upsert(c *docstore.Container, bodies ...string) (last docstore.Document) {
	n.t.Helper()
	for _, body := range bodies {
		outcome := n.write(c, docstore.Atomic, op(docstore.Upsert, body))
		expect.NoError(n.t, outcome.FirstError())
		last = outcome.Results[0].Document
	}
	return last
}

// sweep applies what is due, as a leader would.
func (n *node) sweep() {
	n.t.Helper()
	for range 100 {
		commands, err := n.DueCommands(n.now.Load())
		expect.NoError(n.t, err)
		if len(commands) == 0 {
			return
		}
		n.applyAll(commands...)
	}
	n.t.Fatal("commands stay due")
}

func lakeHasAll(uint64) uint64 { return math.MaxUint64 }

func (n *node) list(c *docstore.Container, key docstore.PartitionKey, pageSize int) (all []docstore.Document) {
	n.t.Helper()
	for continuation := ""; ; {
		page, err := n.List(c, key, continuation, pageSize)
		expect.NoError(n.t, err)
		all = append(all, page.Documents...)
		if continuation = page.Continuation; continuation == "" {
			return all
		}
	}
}

func (n *node) wantIDs(c *docstore.Container, want string) {
	n.t.Helper()
	var ids []string
	for _, d := range n.list(c, "", 2) {
		ids = append(ids, d.ID)
	}
	if got := strings.Join(ids, " "); got != want {
		n.t.Fatalf("the documents are %q; want %q", got, want)
	}
}

func (n *node) changes(c *docstore.Container, after uint64) (all []changefeed.Change) {
	n.t.Helper()
	for change, err := range n.fresh(c).Feed.Scan(after, n.View().Position(c.ID)) {
		expect.NoError(n.t, err)
		owned := *change
		owned.PartitionKey, owned.ID, owned.Doc = bytes.Clone(change.PartitionKey), bytes.Clone(change.ID), bytes.Clone(change.Doc)
		all = append(all, owned)
	}
	return all
}

// files returns the content of every file of the store, by path.
func (n *node) files() map[string][]byte {
	n.t.Helper()
	files := map[string][]byte{}
	expect.NoError(n.t, filepath.WalkDir(n.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

func (n *node) holds(text string) bool {
	for _, content := range n.files() {
		if bytes.Contains(content, []byte(text)) {
			return true
		}
	}
	return false
}
