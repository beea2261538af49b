package find_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/find"
	"github.com/freshetdb/freshet/docstore/storetest"
	"github.com/freshetdb/freshet/internal/expect"
)

// cluster is a log and a clock, and the one container of the nodes that apply them.
type cluster struct {
	t     testing.TB
	log   storetest.Log
	now   atomic.Int64
	nodes []*node
	id    uint64
}

type node struct {
	*docstore.Store
	cluster *cluster
	dir     string
	options docstore.Options
	finders *sync.Map // by options, so that they remember earlier pages
}

func newCluster(t testing.TB, size int, definition string) *cluster {
	c := &cluster{t: t}
	c.now.Store(time.Now().Truncate(time.Second).UnixMicro())
	for range size {
		n := &node{cluster: c, dir: t.TempDir(), options: docstore.Options{SegmentBytes: 64 << 10, IndexMemoryBytes: 1 << 10}}
		n.open()
		c.nodes = append(c.nodes, n)
	}
	c.apply(docstore.InitCommand(), nil)
	c.apply(docstore.CreateDatabaseCommand("db", nil))
	c.id = c.apply(storetest.CreateContainer("db", definition)).Container.ID
	return c
}

func (n *node) open() {
	n.Store, n.finders = storetest.Open(n.cluster.t, n.dir, n.options, &n.cluster.now), new(sync.Map)
}

func (n *node) restart() {
	expect.NoError(n.cluster.t, n.Close())
	n.open()
}

// crash goes on from the store's last checkpoint, with index files that are ahead of it.
func (n *node) crash() {
	t, copied := n.cluster.t, n.cluster.t.TempDir()
	snapshot, _, err := n.OpenSnapshot()
	expect.NoError(t, errors.Join(err, n.Close()))
	indexes := filepath.Join(n.dir, "current", "indexes")
	n.dir = copied
	n.open()
	expect.NoError(t, errors.Join(n.Restore(snapshot), snapshot.Close()))
	if err := os.Rename(indexes, filepath.Join(copied, "current", "indexes")); !errors.Is(err, fs.ErrNotExist) {
		expect.NoError(t, err)
	}
	expect.NoError(t, n.TendIndexes())
	n.cluster.log.Replay(n.Store)
}

func (n *node) compact() {
	expect.NoError(n.cluster.t, n.Compact(n.cluster.now.Load(), func(uint64) uint64 { return math.MaxUint64 }))
}

func (n *node) container() *docstore.Container {
	c, err := n.View().ContainerByID(n.cluster.id)
	expect.NoError(n.cluster.t, err)
	return c
}

// indexFiles returns the paths that match a pattern in the folders of the indexes.
func (n *node) indexFiles(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(n.dir, "current", "indexes", "*", "*", pattern))
	expect.NoError(n.cluster.t, err)
	return paths
}

func anyHolds(paths []string, text string) bool {
	for _, path := range paths {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			return true
		}
	}
	return false
}

func (c *cluster) apply(command []byte, err error) (outcome *docstore.Outcome) {
	c.t.Helper()
	expect.NoError(c.t, err)
	c.log.Append(c.now.Load(), command)
	for _, n := range c.nodes {
		outcome = c.log.Replay(n.Store)[0]
	}
	expect.NoError(c.t, outcome.Err)
	return outcome
}

func (c *cluster) pass(d time.Duration) { c.now.Add(d.Microseconds()) }

func (c *cluster) write(operations ...docstore.Operation) *docstore.Outcome {
	c.t.Helper()
	return c.apply(docstore.WriteCommand(c.nodes[0].container(), docstore.Write{Mode: docstore.Independent, Operations: operations}))
}

func (c *cluster) upsert(format string, args ...any) {
	c.t.Helper()
	expect.NoError(c.t, c.write(docstore.Operation{Kind: docstore.Upsert, Body: fmt.Appendf(nil, format, args...)}).FirstError())
}

// fill writes documents 0 to count-1.
func (c *cluster) fill(count int, document func(i int) string) {
	var batch []docstore.Operation
	for i := range count {
		if batch = append(batch, docstore.Operation{Kind: docstore.Upsert, Body: []byte(document(i))}); len(batch) == 100 || i == count-1 {
			expect.NoError(c.t, c.write(batch...).FirstError())
			batch = nil
		}
	}
}

func (c *cluster) redefine(definition string) {
	container := c.nodes[0].container()
	revised, err := container.Definition.Revise([]byte(definition))
	expect.NoError(c.t, err)
	c.apply(docstore.ReplaceContainerCommand(container, revised, nil, docstore.Guard{}))
}

func (n *node) page(options find.Options, request find.Request) (find.Page, error) {
	if options.IndexWait == 0 {
		options.IndexWait = time.Minute
	}
	finder, _ := n.finders.LoadOrStore(options, find.New(n.Store, options))
	page, err := finder.(*find.Finder).Find(n.cluster.t.Context(), n.container(), request)
	if len(page.Continuation) > 1024 || request.Limit > 0 && len(page.Rows) > request.Limit {
		n.cluster.t.Fatalf("%s: a page of %d rows with a continuation of %d bytes", request.Text, len(page.Rows), len(page.Continuation))
	}
	return page, err
}

// all returns the rows of every page, and what reading them took.
func (n *node) all(options find.Options, request find.Request) (rows []string, total find.Metrics) {
	n.cluster.t.Helper()
	for {
		page, err := n.page(options, request)
		if err != nil {
			n.cluster.t.Fatalf("%s: %v", request.Text, err)
		}
		rows = append(rows, texts(page.Rows)...)
		total.Read, total.Indexes = total.Read+page.Read, append(total.Indexes, page.Indexes...)
		if request.Continuation = page.Continuation; page.Continuation == "" {
			return rows, total
		}
	}
}

func texts(rows []json.RawMessage) (all []string) {
	for _, row := range rows {
		all = append(all, string(row))
	}
	return all
}
