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
	memoLifetime = time.Minute
	maxMemos     = 256
)

// memo is what one page of a query leaves to save the next one work. A token never needs it.
type memo struct {
	rows     []json.RawMessage // of a query that is computed whole
	rewrites *rewrites
	size     int
}

type memos struct {
	mu   sync.Mutex
	kept []*keptMemo // oldest first
	size int
}

type memoKey [sha256.Size]byte

type keptMemo struct {
	memo
	key    memoKey
	expiry *time.Timer
}

// memoKey covers all that decides a query's rows. Every purge changes the catalog, so no memo outlives one.
func (e *execution) memoKey() memoKey {
	c, t := e.reader.Container, &e.token
	return sha256.Sum256(fmt.Appendf(nil, "%d %d %d %d %d %d %q %q %q", c.Epoch, c.ID, e.reader.CatalogVersion,
		t.position, t.now.UnixMicro(), t.seed, e.request.Scope, e.request.Text, e.request.Parameters))
}

// take returns the zero memo if there is none. The caller owns it until it puts it back.
func (m *memos) take(key memoKey) memo {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, kept := range m.kept {
		if kept.key == key {
			m.remove(kept)
			return kept.memo
		}
	}
	return memo{}
}

func (m *memos) put(key memoKey, content memo, maxBytes int) {
	added := &keptMemo{memo: content, key: key}
	m.mu.Lock()
	defer m.mu.Unlock()
	added.expiry = time.AfterFunc(memoLifetime, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.remove(added)
	})
	for m.kept, m.size = append(m.kept, added), m.size+added.size; m.size > maxBytes || len(m.kept) > maxMemos; {
		m.remove(m.kept[0])
	}
}

func (m *memos) remove(old *keptMemo) {
	if i := slices.Index(m.kept, old); i >= 0 {
		old.expiry.Stop()
		m.kept, m.size = slices.Delete(m.kept, i, i+1), m.size-old.size
	}
}
