package query

import (
	"bytes"
	"container/list"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/freshetdb/freshet/analytical"
)

const (
	// cacheShares keeps one result from pushing out many.
	cacheShares = 16
	// An entry takes about this much beside its rows, and this much more for each column.
	entryOverhead, columnOverhead = 512, 256
)

type digest [sha256.Size]byte

// cachedResult answers a request for as long as the state that it was computed from is the present one.
type cachedResult struct {
	request, state digest
	reads          []uint64 // ids of containers
	columns        []Column
	schema         *arrow.Schema
	rows           []byte // an IPC stream, whose size is exact where that of the engine's batches is not
}

func (c *cachedResult) size() int64 {
	return int64(entryOverhead + columnOverhead*len(c.columns) + cap(c.rows))
}

// resultCache holds the results that were used last.
type resultCache struct {
	capacity int64

	mu      sync.Mutex
	size    int64
	clears  int
	entries map[digest]*list.Element
	byUse   list.List // of *cachedResult, the latest first
}

func newResultCache(capacity int64) *resultCache {
	return &resultCache{capacity: capacity, entries: map[digest]*list.Element{}}
}

func (c *resultCache) serves(request Request) bool {
	return c.capacity > 0 && !request.NoCache && request.Engine == Embedded
}

func (c *resultCache) get(request digest) *cachedResult {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[request]
	if element == nil {
		return nil
	}
	c.byUse.MoveToFront(element)
	return element.Value.(*cachedResult)
}

// put drops the result of a query that began before the last clear.
func (c *resultCache) put(entry *cachedResult, generation int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if generation != c.clears {
		return
	}
	if former := c.entries[entry.request]; former != nil {
		c.remove(former)
	}
	c.entries[entry.request] = c.byUse.PushFront(entry)
	for c.size += entry.size(); c.size > c.capacity; {
		c.remove(c.byUse.Back())
	}
}

func (c *resultCache) remove(element *list.Element) {
	entry := c.byUse.Remove(element).(*cachedResult)
	delete(c.entries, entry.request)
	c.size -= entry.size()
}

func (c *resultCache) generation() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.clears
}

func (c *resultCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clears++
	c.entries, c.size = map[digest]*list.Element{}, 0
	c.byUse.Init()
}

// digestOf covers all of a request that can change its answer.
func digestOf(request Request) digest {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q", request.SQL, []byte(request.Params), request.ParamTypes,
		request.DefaultDatabase, request.TimeZone, request.Caller.Database))
}

// state covers the definitions, what the containers' names stand for, and the contents of those that are read.
func (in *inputs) state(ctx context.Context, reads []uint64) (digest, error) {
	containers, err := in.containers(ctx)
	if err != nil {
		return digest{}, err
	}
	version, err := in.catalogVersion(ctx)
	text := fmt.Appendln(nil, version)
	for _, c := range containers {
		text = fmt.Appendf(text, "\n%d %q %q", c.ID, c.Database, c.Name)
		if slices.Contains(reads, c.ID) {
			text = fmt.Appendf(text, " %d %q", c.Position, []byte(c.Lake))
		}
	}
	return sha256.Sum256(text), err
}

// answerFromCache needs no place in the engine. If anything fails, running the query will say why.
func (r *Runner) answerFromCache(ctx context.Context, request Request, result *Result) bool {
	if !r.cache.serves(request) {
		return false
	}
	entry := r.cache.get(digestOf(request))
	if entry == nil {
		return false
	}
	in := r.newInputs(request)
	defer in.close()
	if state, err := in.state(ctx, entry.reads); err != nil || state != entry.state {
		return false
	}
	reader, err := ipc.NewReader(bytes.NewReader(entry.rows))
	if err != nil {
		return false
	}
	result.source, result.columns, result.schema, result.stats.Cached = replay{reader}, entry.columns, entry.schema, true
	return true
}

// replay gives the batches of a cachedResult.
type replay struct{ reader *ipc.Reader }

func (r replay) Next() (arrow.RecordBatch, error) {
	if !r.reader.Next() {
		if err := r.reader.Err(); err != nil {
			return nil, err
		}
		return nil, io.EOF
	}
	batch := r.reader.RecordBatch()
	batch.Retain()
	return batch, nil
}

func (r replay) Close() { r.reader.Release() }

// recording gathers a result for the cache, until it is too large. A nil one gathers nothing.
type recording struct {
	cache      *resultCache
	generation int
	entry      *cachedResult
	writer     *ipc.Writer // nil once it has given up
}

func (r *Runner) startRecording(ctx context.Context, in *inputs, request Request, statement Statement, result *Result, generation int) *recording {
	if !r.cache.serves(request) {
		return nil
	}
	// A statement that reads no container must not come to need the cluster.
	reads, cacheable := in.dependencies(ctx, statement)
	if !cacheable || len(reads) == 0 {
		return nil
	}
	entry := &cachedResult{request: digestOf(request), reads: idsOf(reads), columns: result.columns, schema: result.schema}
	var err error
	if entry.state, err = in.state(ctx, entry.reads); err != nil {
		return nil
	}
	rec := &recording{cache: r.cache, generation: generation, entry: entry}
	rec.writer = ipc.NewWriter(rec, ipc.WithSchema(result.schema))
	return rec
}

func idsOf(containers []analytical.Container) []uint64 {
	ids := make([]uint64, len(containers))
	for i, c := range containers {
		ids[i] = c.ID
	}
	return ids
}

func (r *recording) Write(data []byte) (int, error) {
	if int64(len(r.entry.rows)+len(data)) > r.cache.capacity/cacheShares {
		return 0, bytes.ErrTooLarge
	}
	r.entry.rows = append(r.entry.rows, data...)
	return len(data), nil
}

func (r *recording) add(batch arrow.RecordBatch) {
	if r != nil && r.writer != nil && r.writer.Write(batch) != nil {
		r.writer, r.entry = nil, nil
	}
}

func (r *recording) keep() {
	if r != nil && r.writer != nil && r.writer.Close() == nil {
		r.cache.put(r.entry, r.generation)
	}
}
