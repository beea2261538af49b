package docstore

import (
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/docstore/document"
)

// Check reads the whole store, dropped containers too, and returns the first damage that it finds: a wrong
// checksum, a broken index file, or a disagreement between a feed, the index and the counts. Writes may go on.
func (s *Store) Check() error {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	v := s.View()
	s.checkpointMu.Lock()
	err := v.index.Check()
	s.checkpointMu.Unlock()
	if err != nil {
		return err
	}
	for id := range v.catalog.byID {
		// No horizon moves while upkeep is locked out, so there is nothing to pin.
		p := new(pinned)
		if p.index, err = v.index.Snapshot(func() { p.view = s.View() }); err != nil {
			return err
		}
		if p.container = p.view.catalog.byID[id]; p.container != nil {
			err = p.check()
		}
		p.index.Close()
		if err != nil && s.View().catalog.byID[id] != nil {
			return fmt.Errorf("check %s: %w", p.container, err)
		}
	}
	return nil
}

func (p *pinned) check() error {
	c, want := p.container, p.view.Progress(p.container.ID)
	if err := c.Feed.Verify(); err != nil {
		return err
	}
	if last := c.Feed.Last(); last < want.Position {
		return fmt.Errorf("the feed ends at change %d, before the position %d", last, want.Position)
	}
	current, err := p.currentInFeed(want.Position)
	if err != nil {
		return err
	}
	got, secondary := Progress{Position: want.Position}, 0
	for key, e := range p.documents("", "") {
		got.count(e, +1)
		if err := p.checkEntry(key, e, current); err != nil {
			_, id := key.identity().split()
			return fmt.Errorf("the document %q (change %d): %w", id, e.seq, err)
		}
		if e.secondaryKey(c.ID) != "" {
			secondary++
		}
	}
	for _, kind := range []byte{expiryKeys, archiveKeys} {
		for range p.index.Range(string(keyPrefix(nil, c.ID, kind)), "") {
			secondary--
		}
	}
	claims := got.Documents * int64(len(c.Definition.UniqueKeys))
	for range p.index.Range(string(keyPrefix(nil, c.ID, uniqueKeys)), "") {
		claims--
	}
	switch {
	case claims != 0:
		return fmt.Errorf("the index has %d unique keys that belong to no document", -claims)
	case !current.IsEmpty():
		return fmt.Errorf("change %d is a current version in the feed, but the index does not have it", current.Minimum())
	case secondary != 0:
		return fmt.Errorf("the index has %d keys for expiry that belong to no document", -secondary)
	case got != want:
		return fmt.Errorf("the index adds up to %+v, but the store has counted %+v", got, want)
	}
	return nil
}

// currentInFeed returns the versions that nothing up to the position supersedes.
func (p *pinned) currentInFeed(position uint64) (*roaring64.Bitmap, error) {
	current := roaring64.New()
	for change, err := range p.container.Feed.Scan(0, position) {
		if err != nil {
			return nil, err
		}
		current.Remove(change.Prev)
		if change.Op.IsVersion() {
			current.Add(change.Seq)
		}
	}
	return current, nil
}

// checkEntry takes a live entry's seq out of current.
func (p *pinned) checkEntry(key documentKey, e entry, current *roaring64.Bitmap) error {
	c := p.container
	if secondary := e.secondaryKey(c.ID); secondary != "" && p.index.Get(secondary) != string(key.identity()) {
		return errors.New("its key for expiry is missing")
	}
	if !e.live() {
		return nil
	}
	if !current.CheckedRemove(e.seq) {
		return errors.New("the feed does not have it as a current version")
	}
	change, err := c.Feed.Get(e.seq)
	if err != nil {
		return err
	}
	parsed, err := document.Parse(nil, change.Doc, c.Definition.Key)
	if err != nil {
		return err
	}
	if key != makeDocumentKey(c.ID, parsed.Key, parsed.ID) || key != makeDocumentKey(c.ID, change.PartitionKey, change.ID) || e != entryOf(&change, parsed.TTL) {
		return errors.New("the index and the feed describe it differently")
	}
	for i, claim := range c.claimsOf(key, change.Doc) {
		if p.index.Get(claim) != string(key.identity()) {
			return fmt.Errorf("the index does not give it its unique key %s", c.Definition.UniqueKeys[i])
		}
	}
	return nil
}
