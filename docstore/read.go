package docstore

import (
	"encoding/base64"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/index"
	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// The limits of a page of List.
const (
	DefaultPageItems = 100
	MaxPageBytes     = 4 << 20

	systemPropertyBytes = 256 // at most, in one document's JSON
	continuationVersion = 1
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

// Page is a part of a container's documents, all from one view.
type Page struct {
	Documents    []Document
	Continuation string // empty on the last page
}

// List returns documents in the order of their keys and ids: all, or those under a key or under its first levels.
// Following the continuations gives each document that is there throughout exactly once. A limit below 1 means
// DefaultPageItems.
func (s *Store) List(c *Container, key PartitionKey, continuation string, limit int) (Page, error) {
	from, err := decodeContinuation(c, continuation)
	if err != nil {
		return Page{}, err
	}
	if limit < 1 {
		limit = DefaultPageItems
	}
	p, err := s.pin(c.ID)
	if err != nil {
		return Page{}, err
	}
	defer p.close()
	var (
		page    Page
		size    int64
		visible = s.visible(p.view, p.container)
	)
	for indexKey, e := range p.documents(identity(p.container.Definition.Key.Prefix(key)), from) {
		if !visible(e) {
			continue
		}
		if size += e.size + systemPropertyBytes; len(page.Documents) == limit || size > MaxPageBytes {
			page.Continuation = encodeContinuation(c, indexKey.identity())
			break
		}
		change, err := p.container.Feed.Get(e.seq)
		if err != nil {
			return Page{}, err
		}
		if change.Op == changefeed.OpErased {
			continue // purged since the view
		}
		d, err := p.container.version(indexKey, &change)
		if err != nil {
			return Page{}, err
		}
		page.Documents = append(page.Documents, d)
	}
	return page, nil
}

func continuationPrefix(c *Container) string {
	return string(wire.AppendUint(wire.AppendUint([]byte{continuationVersion}, c.Epoch), c.ID))
}

func encodeContinuation(c *Container, next identity) string {
	return base64.RawURLEncoding.EncodeToString([]byte(continuationPrefix(c) + string(next)))
}

func decodeContinuation(c *Container, continuation string) (identity, error) {
	if continuation == "" {
		return "", nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(continuation)
	next, ok := strings.CutPrefix(string(raw), continuationPrefix(c))
	if err != nil || !ok {
		return "", fault.New(fault.Invalid, "the continuation was not made by listing %s; start again without it", c)
	}
	return identity(next), nil
}

// Live is the set of a container's versions at one position.
type Live struct {
	Position uint64
	Seqs     *roaring64.Bitmap // readable from the feed until Release, unless a purge turns them into OpErased
	Expired  *roaring64.Bitmap // those of Seqs that reads no longer show, although their delete is not logged yet
	Archived *roaring64.Bitmap // rows that only the lake holds
	Release  func()
}

// PinLive returns the live versions at the present position. It reads the container's whole index.
func (s *Store) PinLive(containerID uint64) (*Live, error) {
	p, err := s.pin(containerID)
	if err != nil {
		return nil, err
	}
	defer p.index.Close()
	live := &Live{p.view.Position(containerID), roaring64.New(), roaring64.New(), roaring64.New(), p.unpin}
	visible := s.visible(p.view, p.container)
	for _, e := range p.documents("", "") {
		if e.archived() {
			live.Archived.Add(e.seq)
			continue
		}
		if live.Seqs.Add(e.seq); !visible(e) {
			live.Expired.Add(e.seq)
		}
	}
	return live, nil
}
