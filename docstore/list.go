package docstore

import (
	"encoding/base64"
	"strings"

	"github.com/freshetdb/freshet/changefeed"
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
