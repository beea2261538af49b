package docstore

import (
	"errors"
	"fmt"
	"iter"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/index"
	"github.com/freshetdb/freshet/internal/fault"
)

// visible reports whether reads at this view show the entry.
func (s *Store) visible(v *View, c *Container) func(entry) bool {
	cutoffs := c.cutoffs(max(v.Time, s.options.Clock().UnixMicro()))
	return func(e entry) bool { return e.live() && !cutoffs.expire(e) }
}

// find returns the entry that reads show for a key, or the zero entry, and the container as it is now.
func (s *Store) find(containerID uint64, key documentKey) (*Container, entry, error) {
	for {
		v := s.View()
		c, err := v.ContainerByID(containerID)
		if err != nil {
			return nil, entry{}, err
		}
		value, err := v.index.Get(string(key))
		if err != nil {
			return nil, entry{}, err
		}
		if s.View().catalog != v.catalog {
			continue // the entry may be newer than the lifetimes that would judge it
		}
		if e := decodeEntry(value); s.visible(v, c)(e) {
			return c, e, nil
		}
		return c, entry{}, nil
	}
}

// Read returns the current version of a document. The key may be empty if the container is partitioned by /id.
func (s *Store) Read(c *Container, key PartitionKey, id string) (Document, error) {
	key, err := c.keyFor(key, id)
	if err != nil {
		return Document{}, err
	}
	indexKey := makeDocumentKey(c.ID, key, id)
	for missed := uint64(0); ; {
		c, e, err := s.find(c.ID, indexKey)
		if err != nil {
			return Document{}, err
		}
		if !e.live() {
			return Document{}, errNoDocument(key, id)
		}
		if e.seq == missed {
			return Document{}, errDisagree(c, e)
		}
		change, err := c.Feed.Get(e.seq)
		if err != nil && !errors.Is(err, fault.Gone) {
			return Document{}, err
		}
		if change.Op.IsVersion() {
			return c.version(indexKey, &change)
		}
		// It has been superseded and removed since the lookup.
		missed = e.seq
	}
}

// version makes sure that the index has led to the right document.
func (c *Container) version(key documentKey, change *changefeed.Change) (Document, error) {
	d := Document{Body: change.Doc, Seq: change.Seq, Created: change.Created, Time: change.Time, address: c.address()}
	if d.Key, d.ID = key.identity().split(); string(d.Key) != string(change.PartitionKey) || d.ID != string(change.ID) {
		return Document{}, errDisagree(c, entry{seq: change.Seq})
	}
	return d, nil
}

func errDisagree(c *Container, e entry) error {
	return fmt.Errorf("the index of %s and its feed disagree about change %d; run freshet check", c, e.seq)
}

// IsCurrent reports whether a change of c's feed is the version of its document that Read would return.
func (s *Store) IsCurrent(c *Container, change *changefeed.Change) (bool, error) {
	if !change.Op.IsVersion() {
		return false, nil
	}
	_, e, err := s.find(c.ID, makeDocumentKey(c.ID, change.PartitionKey, change.ID))
	return e.seq == change.Seq, err
}

// pinned is a container at one view, with its index entries and the versions that they name.
type pinned struct {
	view      *View
	container *Container
	index     *index.Reader
	unpin     func()
}

func (s *Store) pin(containerID uint64) (*pinned, error) {
	for {
		v := s.View()
		c, err := v.ContainerByID(containerID)
		if err != nil {
			return nil, err
		}
		p := &pinned{container: c}
		if p.unpin, err = c.Feed.Pin(v.Position(containerID)); err != nil {
			continue // the horizon has passed that view
		}
		if p.index, err = v.index.Snapshot(func() { p.view = s.View() }); err != nil {
			p.unpin()
			return nil, err
		}
		if p.view.catalog == v.catalog {
			return p, nil
		}
		p.close()
	}
}

func (p *pinned) close() {
	p.index.Close()
	p.unpin()
}

// documents yields the entries whose identity starts with prefix and is not before from.
func (p *pinned) documents(prefix, from identity) iter.Seq2[documentKey, entry] {
	return func(yield func(documentKey, entry) bool) {
		for key, value := range p.index.Range(string(prefix.in(p.container.ID)), string(from.in(p.container.ID))) {
			if !yield(documentKey(key), decodeEntry(value)) {
				return
			}
		}
	}
}
