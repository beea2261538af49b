package docstore

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/resourceid"
)

const microsPerSecond = 1_000_000

// address holds the numbers from which rids and etags are made.
type address struct{ epoch, database, container uint64 }

// The lengths of rids, each of which starts with its parent's.
const (
	databaseRIDBytes  = 4
	containerRIDBytes = 8
	documentRIDBytes  = 16
)

func (a address) appendRID(dst []byte, size int, created uint64) []byte {
	var rid [documentRIDBytes]byte
	binary.LittleEndian.PutUint32(rid[:], uint32(a.database))
	binary.BigEndian.PutUint32(rid[databaseRIDBytes:], uint32(a.container)|1<<31)
	binary.LittleEndian.PutUint64(rid[containerRIDBytes:], created)
	return resourceid.Append(dst, rid[:size])
}

func (a address) appendSelf(dst []byte, size int, created uint64) []byte {
	dst = a.appendRID(append(dst, "dbs/"...), databaseRIDBytes, 0)
	if size >= containerRIDBytes {
		dst = a.appendRID(append(dst, "/colls/"...), containerRIDBytes, 0)
	}
	if size == documentRIDBytes {
		dst = a.appendRID(append(dst, "/docs/"...), documentRIDBytes, created)
	}
	return append(dst, '/')
}

// appendTag appends an etag without its quotes.
func (a address) appendTag(dst []byte, version uint64) []byte {
	dst = append(strconv.AppendUint(dst, a.epoch, 16), '-')
	dst = append(strconv.AppendUint(dst, a.container, 16), '-')
	return strconv.AppendUint(dst, version, 16)
}

func (a address) etag(version uint64) string {
	var buffer [64]byte
	return string(append(a.appendTag(append(buffer[:0], '"'), version), '"'))
}

// matches evaluates If-Match for something that exists. The quotes may be left out, as shells tend to do.
func (a address) matches(ifMatch string, version uint64) bool {
	if ifMatch == "" || ifMatch == "*" {
		return true
	}
	etag := a.etag(version)
	return ifMatch == etag || ifMatch == etag[1:len(etag)-1]
}

// appendResource appends a non-empty object with the system properties that every resource has, and no closing brace.
func (a address) appendResource(dst, object []byte, ridBytes int, created, version uint64, time int64) []byte {
	dst = append(slices.Grow(dst, len(object)+256), object[:len(object)-1]...)
	dst = a.appendRID(append(dst, `,"_rid":"`...), ridBytes, created)
	dst = a.appendSelf(append(dst, `","_self":"`...), ridBytes, created)
	dst = a.appendTag(append(dst, `","_etag":"\"`...), version)
	return strconv.AppendInt(append(dst, `\"","_ts":`...), time/microsPerSecond, 10)
}

// Database is a named set of containers.
type Database struct {
	ID      uint64 `json:"id"`
	Name    string `json:"name"`
	Epoch   uint64 `json:"epoch"`
	Version uint64 `json:"version"` // of the catalog, when it was made
	Time    int64  `json:"time"`
	// Throughput is what it was made with, if anything. The store only keeps it.
	Throughput json.RawMessage `json:"throughput,omitempty"`
}

func (db *Database) address() address { return address{epoch: db.Epoch, database: db.ID} }

// RID returns the _rid.
func (db *Database) RID() string { return string(db.address().appendRID(nil, databaseRIDBytes, 0)) }

// ETag returns the _etag, with its quotes.
func (db *Database) ETag() string { return db.address().etag(db.Version) }

// AppendJSON appends the database as the REST API shows it.
func (db *Database) AppendJSON(dst []byte) []byte {
	object := marshal(map[string]string{"id": db.Name})
	dst = db.address().appendResource(dst, object, databaseRIDBytes, 0, db.Version, db.Time)
	return append(dst, `,"_colls":"colls/","_users":"users/"}`...)
}

// Container is a set of documents, as of one version of its definition.
type Container struct {
	ID         uint64     `json:"id"` // never reused
	DatabaseID uint64     `json:"databaseId"`
	Database   string     `json:"database"`
	Name       string     `json:"name"`
	Definition Definition `json:"definition"`
	Epoch      uint64     `json:"epoch"`
	Version    uint64     `json:"version"` // of the catalog, when the definition was set
	Time       int64      `json:"time"`
	DroppedAt  int64      `json:"droppedAt,omitempty"`
	// Lapsed is what earlier definitions had expired, so that a longer lifetime brings nothing back.
	Lapsed Cutoffs `json:"lapsed,omitzero"`
	// LSNOffset puts its LSNs above those of every container that was dropped before it was made.
	LSNOffset  uint64          `json:"lsnOffset,omitempty"`
	Throughput json.RawMessage `json:"throughput,omitempty"` // as in Database

	Feed *changefeed.Feed `json:"-"`
}

func (c *Container) address() address { return address{c.Epoch, c.DatabaseID, c.ID} }

// String returns the container's name in SQL.
func (c *Container) String() string { return c.Database + "." + c.Name }

// RID returns the _rid.
func (c *Container) RID() string { return string(c.address().appendRID(nil, containerRIDBytes, 0)) }

// ETag returns the _etag, with its quotes.
func (c *Container) ETag() string { return c.address().etag(c.Version) }

// RecoverableUntil returns the time from which a dropped container can no longer be brought back.
func (c *Container) RecoverableUntil() int64 {
	return c.DroppedAt + c.Definition.TimeTravel.Microseconds()
}

func containerLinks() map[string]string {
	return map[string]string{"_docs": "docs/", "_sprocs": "sprocs/", "_triggers": "triggers/", "_udfs": "udfs/", "_conflicts": "conflicts/"}
}

// AppendJSON appends the container as the REST API shows it.
func (c *Container) AppendJSON(dst []byte) []byte {
	dst = c.address().appendResource(dst, c.Definition.JSON, containerRIDBytes, 0, c.Version, c.Time)
	return append(append(dst, ','), marshal(containerLinks())[1:]...)
}

// Document returns the version that a create or a replace in c's feed holds. Its Body is the change's Doc.
func (c *Container) Document(change *changefeed.Change) Document {
	return Document{
		Key: PartitionKey(change.PartitionKey), ID: string(change.ID), Body: change.Doc,
		Seq: change.Seq, Created: change.Created, Time: change.Time, address: c.address(),
	}
}

// PartitionKey is a canonical JSON array, made by the methods of Definition.Key. The empty one means "not given".
type PartitionKey = document.Key

// Scope is a part of a container, made by Definition.Key.ParseScope.
type Scope = document.Scope

// Document is one version of a document.
type Document struct {
	Key     PartitionKey
	ID      string
	Body    json.RawMessage // without system properties
	Seq     uint64
	Created uint64
	Time    int64

	address address
}

// ETag returns the _etag, with its quotes.
func (d Document) ETag() string { return d.address.etag(d.Seq) }

// AppendJSON appends the Body, which must be there, with the system properties.
func (d Document) AppendJSON(dst []byte) []byte {
	dst = d.address.appendResource(dst, d.Body, documentRIDBytes, d.Created, d.Seq, d.Time)
	return append(dst, `,"_attachments":"attachments/"}`...)
}
