package find

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	resultLifetime = time.Minute
	maxResults     = 256
)

// results remembers the rows of queries that are computed whole, so that their later pages cost little.
// A token never needs it: without it, the rows are computed again.
type results struct {
	mu   sync.Mutex
	kept []*result // oldest first
	size int
}

type resultKey [sha256.Size]byte

type result struct {
	key    resultKey
	rows   []json.RawMessage
	size   int
	expiry *time.Timer
}

// resultKey covers all that decides the rows. Every purge changes the catalog, so none are served after one.
func (e *execution) resultKey() resultKey {
	c, t := e.reader.Container, &e.token
	return sha256.Sum256(fmt.Appendf(nil, "%d %d %d %d %d %d %q %q %q", c.Epoch, c.ID, e.reader.CatalogVersion,
		t.position, t.now.UnixMicro(), t.seed, e.request.Scope, e.request.Text, e.request.Parameters))
}

func (r *results) get(key resultKey) []json.RawMessage {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, kept := range r.kept {
		if kept.key == key {
			kept.expiry.Reset(resultLifetime)
			return kept.rows
		}
	}
	return nil
}

func (r *results) put(key resultKey, rows []json.RawMessage, maxBytes int) {
	added := &result{key: key, rows: rows}
	for _, row := range rows {
		added.size += len(row) + rowOverheadBytes
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	added.expiry = time.AfterFunc(resultLifetime, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.remove(added)
	})
	for r.kept, r.size = append(r.kept, added), r.size+added.size; r.size > maxBytes || len(r.kept) > maxResults; {
		r.remove(r.kept[0])
	}
}

func (r *results) remove(old *result) {
	if i := slices.Index(r.kept, old); i >= 0 {
		old.expiry.Stop()
		r.kept, r.size = slices.Delete(r.kept, i, i+1), r.size-old.size
	}
}
