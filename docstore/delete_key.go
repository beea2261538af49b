package docstore

import (
	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/internal/fault"
)

// Bounds on one step of a KeyDeletion, which every other write waits for.
const (
	keyDeletionDocuments = 500
	keyDeletionBytes     = 4 << 20 // of the documents that must be read to free their unique keys
)

// KeyDeletion deletes the documents that have a partition key when it begins, in steps between which other writes go
// on. The outcome of each step's command has the next step, until none is left.
type KeyDeletion struct {
	ContainerID uint64       `json:"id"`
	Key         PartitionKey `json:"key"`                // a whole one
	Archived    bool         `json:"archived,omitempty"` // also the rows that only the lake holds
	VoidedBy    string       `json:"voidedBy,omitempty"` // as in Write

	// Each step sets these for the next.
	Through uint64 `json:"through,omitempty"` // the container's position at the first step
	From    string `json:"from,omitempty"`    // an identity
}

// Command returns the command of this step.
func (d *KeyDeletion) Command() []byte { return encodeCommand(kindDeleteKey, d) }

func (d *KeyDeletion) apply(a *applier, outcome *Outcome) error {
	if err := a.checkVoid([]byte(d.VoidedBy)); err != nil {
		return err
	}
	c, err := a.catalog.container(d.ContainerID)
	if err != nil {
		return err
	}
	if d.Key == "" {
		return fault.New(fault.Invalid, `deleting by partition key needs the key, as in the header x-ms-documentdb-partitionkey: ["value"]`)
	}
	t := a.begin(c)
	if d.From == "" {
		d.Through = t.progress.Position
	}
	keys, more := d.take(t)
	for _, key := range keys {
		if e := t.current(key); e.seq <= d.Through && (e.live() || e.archived() && d.Archived) {
			t.remove(key, e, deletionOf(key, e))
		}
		t.commit()
	}
	if outcome.Position = t.progress.Position; more {
		outcome.Rest = d
	}
	return nil
}

// take returns the keys of this step, and moves From past them.
func (d *KeyDeletion) take(t *transaction) (keys []documentKey, more bool) {
	id, size := t.container.ID, int64(0)
	for key, value := range t.batch.Range(string(identity(d.Key+"\x00").in(id)), string(identity(d.From).in(id))) {
		if len(keys) == keyDeletionDocuments || size > keyDeletionBytes {
			d.From = string(documentKey(key).identity())
			return keys, true
		}
		if keys = append(keys, documentKey(key)); len(t.container.Definition.UniqueKeys) > 0 {
			size += decodeEntry(value).size
		}
	}
	return keys, false
}

// deletionOf describes the delete of a document that is known only from the index.
func deletionOf(key documentKey, e entry) changefeed.Change {
	partitionKey, id := key.identity().split()
	return changefeed.Change{PartitionKey: []byte(partitionKey), ID: []byte(id), Created: e.created}
}
