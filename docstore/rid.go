package docstore

import (
	"encoding/binary"
	"errors"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/resourceid"
)

// Identify returns the partition key and the id of the document with a _rid. key may be empty.
func (s *Store) Identify(c *Container, key PartitionKey, rid string) (PartitionKey, string, error) {
	missing := fault.New(fault.NotFound, "%s has no document with the _rid %.80q", c, rid)
	created, ok := c.address().createdOf(rid)
	if !ok {
		return "", "", missing
	}
	p, err := s.pin(c.ID)
	if err != nil {
		return "", "", err
	}
	defer p.close()
	// A _rid holds the seq of the create. Once retention has taken that change, only a search finds the document.
	prefix := identity(key)
	switch change, err := p.container.Feed.Get(created); {
	case errors.Is(err, fault.Gone):
	case err != nil && !errors.Is(err, fault.NotFound):
		return "", "", err
	case !change.Op.IsVersion() || key != "" && string(key) != string(change.PartitionKey):
		return "", "", missing
	default:
		exact := makeDocumentKey(c.ID, change.PartitionKey, change.ID)
		if e := decodeEntry(p.index.Get(string(exact))); e.created != created {
			return "", "", missing
		}
		prefix = exact.identity()
	}
	for indexKey, e := range p.documents(prefix, "") {
		if e.created == created {
			key, id := indexKey.identity().split()
			return key, id, nil
		}
	}
	return "", "", missing
}

// createdOf reads the _rid of one of the container's documents.
func (a address) createdOf(rid string) (uint64, bool) {
	raw := resourceid.Decode(rid)
	if len(raw) != documentRIDBytes {
		return 0, false
	}
	created := binary.LittleEndian.Uint64(raw[containerRIDBytes:])
	return created, string(a.appendRID(nil, documentRIDBytes, created)) == rid
}

// IsDocumentRID reports whether the text has the form of the _rid of one of c's documents.
func (c *Container) IsDocumentRID(text string) bool {
	_, ok := c.address().createdOf(text)
	return ok
}
