package analyticaltest

import (
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/valyala/fastjson"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/changefeed"
)

// Container is a container of a Source. Documents are identified by id alone.
type Container struct {
	ID   uint64
	Feed *changefeed.Feed

	source    *Source
	described analytical.Container
	dropped   bool
	versions  map[string]version
	lastTime  int64
}

type version struct {
	seq      uint64
	archived bool
}

// Write is one operation of a transaction.
type Write struct{ change changefeed.Change }

// Put creates or replaces a document, given as JSON with a string "id".
func Put(doc string) Write {
	id := fastjson.GetString([]byte(doc), "id")
	return Write{changefeed.Change{Op: changefeed.OpCreate, ID: []byte(id), Doc: []byte(doc)}}
}

// Delete removes a document, or its archived row.
func Delete(id string) Write {
	return Write{changefeed.Change{Op: changefeed.OpDelete, ID: []byte(id)}}
}

// Archive expires a document whose row the lake keeps.
func Archive(id string) Write {
	return Write{changefeed.Change{Op: changefeed.OpDelete, ID: []byte(id), Expired: true, Archived: true}}
}

// Directive is a record for the schema.
func Directive(directive []byte) Write {
	return Write{changefeed.Change{Op: changefeed.OpDirective, Doc: directive}}
}

// Batch applies writes as one transaction, and returns the container's position after it.
func (c *Container) Batch(writes ...Write) (position uint64) {
	c.source.change(func() {
		for i, w := range writes {
			w.change.TxnEnd = i == len(writes)-1
			c.apply(w.change)
		}
		position = c.flush()
	})
	return position
}

// Put creates or replaces documents, each in a transaction of its own, and returns the position after the last.
func (c *Container) Put(docs ...string) (position uint64) {
	c.source.change(func() {
		for _, doc := range docs {
			change := Put(doc).change
			change.TxnEnd = true
			c.apply(change)
		}
		position = c.flush()
	})
	return position
}

// Delete removes one document, and returns the position after it.
func (c *Container) Delete(id string) uint64 { return c.Batch(Delete(id)) }

func (c *Container) apply(change changefeed.Change) {
	c.lastTime = max(c.lastTime, time.Now().UnixMicro())
	change.Time = c.lastTime
	if change.Op == changefeed.OpDirective {
		c.Feed.Append(&change)
		return
	}
	id := string(change.ID)
	previous, exists := c.versions[id]
	change.Prev = previous.seq
	change.LakeOnly = previous.archived && change.Op == changefeed.OpDelete
	if change.Op == changefeed.OpCreate && exists && !previous.archived {
		change.Op = changefeed.OpReplace
	}
	seq := c.Feed.Append(&change)
	switch {
	case change.Op.IsVersion():
		c.versions[id] = version{seq: seq}
	case change.Archived && exists:
		c.versions[id] = version{seq: previous.seq, archived: true}
	default:
		delete(c.versions, id)
	}
}

func (c *Container) flush() uint64 {
	c.source.check(c.Feed.Flush())
	c.described.Position = c.Feed.Last()
	return c.described.Position
}

// Purge deletes a document and erases all its changes from the feed. It returns the hash that Tables.Erase takes.
func (c *Container) Purge(id string) (idHash []byte) {
	c.Delete(id)
	c.source.check(c.Feed.Erase(func(change *changefeed.Change) bool { return string(change.ID) == id }))
	hash := sha256.Sum256([]byte(id))
	return hash[:]
}

// SetLake replaces the "lake" member of the container's definition. Pins and exclusions also need a Directive.
func (c *Container) SetLake(settings string) {
	c.source.change(func() { c.described.Lake = json.RawMessage(settings) })
}

// Drop drops the container, so that it can be brought back.
func (c *Container) Drop() { c.source.change(func() { c.dropped = true }) }

// BringBack undoes Drop.
func (c *Container) BringBack() { c.source.change(func() { c.dropped = false }) }

// Forget removes the container for good, as the end of a dropped container's retention does.
func (c *Container) Forget() { c.source.change(func() { delete(c.source.containers, c.ID) }) }
