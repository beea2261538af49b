package docstore

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

// MaxPurgeIDs is how many ids one purge takes.
const MaxPurgeIDs = 10_000

// Purge is the erasure of every version of some ids, under any partition key, up to a position.
type Purge struct {
	ID          uint64   `json:"id"`
	ContainerID uint64   `json:"containerId"`
	Through     uint64   `json:"through"`  // the container's position after the purge's deletes
	IDHashes    [][]byte `json:"idHashes"` // SHA-256
	Deleted     int      `json:"deleted"`  // how many documents were live or archived
	Time        int64    `json:"time"`
	ErasedBy    []string `json:"erasedBy,omitempty"` // the places that have reported
}

func (p Purge) same(other Purge) bool { return p.ID == other.ID }

// idMatcher returns a function that says whether an id has one of the hashes.
func idMatcher(hashes [][]byte) func(id []byte) bool {
	set := map[string]bool{}
	for _, hash := range hashes {
		set[string(hash)] = true
	}
	return func(id []byte) bool {
		hash := sha256.Sum256(id)
		return set[string(hash[:])]
	}
}

// startPurge holds no id and no content, because the log outlives the erasure.
type startPurge struct {
	ID       uint64   `json:"id"`
	IDHashes [][]byte `json:"idHashes"`
	Seqs     []uint64 `json:"seqs"` // the live and archived versions at FoundAt
	FoundAt  uint64   `json:"foundAt"`
}

// PurgeCommand reads c's whole index, and returns a command that deletes the documents with these ids and adds a
// Purge to View.Purges. Whoever sees it there has each place erase its copies (here: Erase), and then proposes
// FinishPurgeCommand. An id that has only superseded versions, or none, is no error. c may be a dropped container.
func (s *Store) PurgeCommand(c *Container, ids []string) ([]byte, error) {
	if len(ids) == 0 || len(ids) > MaxPurgeIDs {
		return nil, fault.New(fault.Invalid, "a purge takes 1 to %d ids, not %d", MaxPurgeIDs, len(ids))
	}
	cmd, wanted := &startPurge{ID: c.ID}, map[string]bool{}
	for _, id := range ids {
		if err := document.CheckID(id); err != nil {
			return nil, err
		}
		hash := sha256.Sum256([]byte(id))
		cmd.IDHashes, wanted[id] = append(cmd.IDHashes, hash[:]), true
	}
	p := pinned{container: c}
	var err error
	if p.index, err = s.View().index.Snapshot(func() { p.view = s.View() }); err != nil {
		return nil, err
	}
	defer p.index.Close()
	cmd.FoundAt = p.view.Position(c.ID)
	for key, e := range p.documents("", "") {
		if _, id := key.identity().split(); wanted[id] {
			cmd.Seqs = append(cmd.Seqs, e.seq)
		}
	}
	return encodeCommand(kindPurge, cmd), nil
}

func (cmd *startPurge) apply(a *applier, outcome *Outcome) error {
	c := a.catalog.byID[cmd.ID]
	if c == nil {
		return fault.New(fault.NotFound, "the container was dropped, and is no longer kept")
	}
	t := a.begin(c)
	// Nodes find different superseded versions, but the same current ones; sorting makes the order the same too.
	keys := cmd.candidates(t)
	slices.Sort(keys)
	purge := Purge{ContainerID: c.ID, IDHashes: cmd.IDHashes, Time: a.now}
	announced := map[string]bool{}
	for _, key := range keys {
		if e := t.lookUp(key); e.seq != 0 {
			_, id := key.identity().split()
			hash := sha256.Sum256([]byte(id))
			t.remove(key, e, changefeed.Change{Purged: true, Doc: hash[:]})
			purge.Deleted++
			announced[string(hash[:])] = true
		}
	}
	// The purge also erases an id's earlier delete, which a subscriber may not have read yet.
	for _, hash := range cmd.IDHashes {
		if !announced[string(hash)] {
			t.log(changefeed.Change{Op: changefeed.OpDelete, Purged: true, Doc: hash})
		}
	}
	t.commit()
	purge.Through = t.progress.Position
	a.changeCatalog(func(cat *catalog) {
		purge.ID = cat.newID()
		cat.Purges = append(cat.Purges, purge)
	})
	a.store.unerased = append(a.store.unerased, purge)
	outcome.Purge, outcome.Position = &purge, purge.Through
	return nil
}

// candidates returns the keys of the versions found, and of those written since, that have one of the ids.
func (cmd *startPurge) candidates(t *transaction) (keys []documentKey) {
	c, matches := t.container, idMatcher(cmd.IDHashes)
	add := func(key documentKey) {
		if _, id := key.identity().split(); matches([]byte(id)) {
			keys = append(keys, key)
		}
	}
	for _, seq := range cmd.Seqs {
		if archived := t.batch.Get(archiveKey(c.ID, seq)); archived != "" {
			add(identity(archived).in(c.ID))
		} else if change, err := t.load(c, seq); err == nil {
			add(makeDocumentKey(c.ID, change.PartitionKey, change.ID))
		}
	}
	for _, archived := range t.batch.Range(string(keyPrefix(nil, c.ID, archiveKeys)), archiveKey(c.ID, cmd.FoundAt+1)) {
		add(identity(archived).in(c.ID))
	}
	t.insist(c.Feed.Flush)
	t.insist(func() error {
		for change, err := range c.Feed.Scan(cmd.FoundAt, t.progress.Position) {
			if err != nil {
				return err
			}
			if change.Op.IsVersion() {
				add(makeDocumentKey(c.ID, change.PartitionKey, change.ID))
			}
		}
		return nil
	})
	return keys
}

type purgeErased struct {
	ID    uint64 `json:"id"`
	Place string `json:"place"`
}

// PurgeErasedCommand reports that a place, such as one node, has erased its copies.
func PurgeErasedCommand(p Purge, place string) []byte {
	return encodeCommand(kindPurgeErased, &purgeErased{p.ID, place})
}

func (cmd *purgeErased) apply(a *applier, _ *Outcome) error {
	if i := slices.IndexFunc(a.catalog.Purges, Purge{ID: cmd.ID}.same); i >= 0 {
		a.changeCatalog(func(cat *catalog) {
			cat.Purges[i].ErasedBy = append(slices.Clone(cat.Purges[i].ErasedBy), cmd.Place)
		})
	}
	return nil
}

type finishPurge struct {
	ID uint64 `json:"id"`
}

// FinishPurgeCommand takes a purge off View.Purges. A node that has not erased it yet does so in Compact.
func FinishPurgeCommand(p Purge) []byte { return encodeCommand(kindFinishPurge, &finishPurge{p.ID}) }

func (cmd *finishPurge) apply(a *applier, _ *Outcome) error {
	a.changeCatalog(func(cat *catalog) { cat.Purges = slices.DeleteFunc(cat.Purges, Purge{ID: cmd.ID}.same) })
	return nil
}

// Erase removes from this node's files every trace of the documents of all purges applied so far.
// Their changes become OpErased. It reads the feeds concerned and rewrites the index file; writes go on meanwhile.
func (s *Store) Erase() error {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	return s.erase()
}

func (s *Store) toErase() []Purge {
	s.applyMu.Lock()
	defer s.applyMu.Unlock()
	return slices.Clone(s.unerased)
}

func (s *Store) erase() error {
	purges := s.toErase()
	if len(purges) == 0 {
		return nil
	}
	for _, p := range purges {
		c, matches := s.View().catalog.byID[p.ContainerID], idMatcher(p.IDHashes)
		if c == nil {
			continue // the checkpoint below removes all of it
		}
		err := c.Feed.Erase(func(change *changefeed.Change) bool { return change.Seq <= p.Through && matches(change.ID) })
		if err != nil {
			return fmt.Errorf("erase from the feed of %s: %w", c, err)
		}
	}
	if err := s.eraseIndexes(purges); err != nil {
		return err
	}
	s.checkpointMu.Lock()
	defer s.checkpointMu.Unlock()
	// Even if nothing else has changed, a journal left by a crash must be folded in.
	s.stored.unsure = true
	if err := s.checkpoint(); err != nil {
		return err
	}
	if err := s.View().index.Rebuild(); err != nil {
		return fmt.Errorf("erase from the index: %w", err)
	}
	s.applyMu.Lock()
	s.unerased = s.unerased[len(purges):]
	s.applyMu.Unlock()
	return s.checkpoint()
}
