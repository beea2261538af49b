// Package requests remembers the results of writes, so that one that is sent again is applied once.
//
// A client numbers its requests and says with each which is the oldest still unanswered, so the table holds about
// as many results as there are requests in flight. It forgets whole clients: those idle for an hour, and the least
// recently used when it passes its size. Every rule depends only on the calls made, so all replicas agree.
package requests

import (
	"container/list"
	"maps"
	"slices"
	"time"

	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	maxIdle  = time.Hour
	maxBytes = 16 << 20
	// What a client and a result count beside their bytes.
	clientBytes = 256
	resultBytes = 48
	// transit allows for the time that a retry spends on its way, which its Age leaves out.
	transit = 30 * time.Second
)

// ID names a request. The zero value means that it has no name, and is applied each time it is sent.
type ID struct {
	Client [16]byte // random
	Seq    uint64   // from 1, one for each request of the client
	Oldest uint64   // the client will never again send a lower Seq
	// Age is 0 for the first attempt; for a retry, the time since the first attempt was sent.
	Age time.Duration
}

// Append encodes the id.
func (id ID) Append(dst []byte) []byte {
	if dst = wire.AppendUint(dst, id.Seq); id.Seq == 0 {
		return dst
	}
	return wire.AppendInt(wire.AppendUint(wire.AppendText(dst, id.Client[:]), id.Oldest), int64(id.Age))
}

// ReadID decodes an id.
func ReadID(r *wire.Reader) (id ID) {
	if id.Seq = r.Uint(); id.Seq != 0 {
		copy(id.Client[:], r.Bytes())
		id.Oldest, id.Age = r.Uint(), time.Duration(r.Int())
	}
	return id
}

type client struct {
	id       [16]byte
	lastUsed int64
	oldest   uint64
	// unsureThrough is Table.forgotten when the client became known: requests until then may have been its own.
	unsureThrough int64
	results       map[uint64]string
}

// Table holds the results. The zero value is empty. It is for one goroutine.
type Table struct {
	byID      map[[16]byte]*list.Element
	byUse     list.List // of *client, least recent first
	bytes     int
	forgotten int64 // the last time at which a client that has been forgotten was active
}

// Recall returns the result of the request if it has been applied, and "" if it is to be applied now.
// An error means that it must not be applied.
func (t *Table) Recall(id ID, now int64) (string, error) {
	t.trim(now)
	c := t.use(id.Client, now)
	if id.Seq < c.oldest {
		return "", fault.New(fault.Conflict, "request %d is a late copy: its client has since said that it needs no answer", id.Seq)
	}
	t.release(c, min(id.Oldest, id.Seq))
	result := c.results[id.Seq]
	if result == "" && id.Age > 0 && c.unsureThrough != 0 && now-id.Age.Microseconds()-transit.Microseconds() <= c.unsureThrough {
		return "", fault.New(fault.OutcomeUnknown, "the first attempt of this write is too long ago to tell whether it was applied; read the document to find out")
	}
	return result, nil
}

// Remember stores the result, which is not empty, of the request that Recall has just allowed.
func (t *Table) Remember(id ID, result string) {
	t.add(t.byID[id.Client].Value.(*client), id.Seq, result)
}

func (t *Table) add(c *client, seq uint64, result string) {
	c.results[seq] = result
	t.bytes += resultBytes + len(result)
}

func (t *Table) use(id [16]byte, now int64) *client {
	element := t.byID[id]
	if element == nil {
		if t.byID == nil {
			t.byID = map[[16]byte]*list.Element{}
		}
		element = t.byUse.PushBack(&client{id: id, unsureThrough: t.forgotten, results: map[uint64]string{}})
		t.byID[id] = element
		t.bytes += clientBytes
	}
	t.byUse.MoveToBack(element)
	c := element.Value.(*client)
	c.lastUsed = now
	return c
}

// release drops a client's results below oldest.
func (t *Table) release(c *client, oldest uint64) {
	drop := func(seq uint64) {
		if result, ok := c.results[seq]; ok && seq < oldest {
			t.bytes -= resultBytes + len(result)
			delete(c.results, seq)
		}
	}
	if oldest > c.oldest+uint64(len(c.results)) {
		for seq := range c.results {
			drop(seq)
		}
		c.oldest = oldest
	}
	for ; c.oldest < oldest; c.oldest++ {
		drop(c.oldest)
	}
}

func (t *Table) trim(now int64) {
	for t.byUse.Len() > 0 {
		c := t.byUse.Front().Value.(*client)
		if t.bytes <= maxBytes && now-c.lastUsed < maxIdle.Microseconds() {
			return
		}
		for _, result := range c.results {
			t.bytes -= resultBytes + len(result)
		}
		t.bytes -= clientBytes
		t.forgotten = c.lastUsed
		t.byUse.Remove(t.byUse.Front())
		delete(t.byID, c.id)
	}
}

// Encode returns the whole table.
func (t *Table) Encode() []byte {
	data := wire.AppendInt(nil, t.forgotten)
	for element := t.byUse.Front(); element != nil; element = element.Next() {
		c := element.Value.(*client)
		data = wire.AppendInt(wire.AppendText(data, c.id[:]), c.lastUsed)
		data = wire.AppendUint(wire.AppendInt(data, c.unsureThrough), c.oldest)
		data = wire.AppendUint(data, uint64(len(c.results)))
		for _, seq := range slices.Sorted(maps.Keys(c.results)) {
			data = wire.AppendText(wire.AppendUint(data, seq), c.results[seq])
		}
	}
	return data
}

// Decode reads what Encode wrote. No data is an empty table.
func Decode(data []byte) (*Table, error) {
	t, r := new(Table), wire.NewReader(data)
	if r.More() {
		t.forgotten = r.Int()
	}
	for r.More() {
		var id [16]byte
		copy(id[:], r.Bytes())
		c := t.use(id, r.Int())
		c.unsureThrough, c.oldest = r.Int(), r.Uint()
		for count := r.Uint(); count > 0 && r.Err() == nil; count-- {
			t.add(c, r.Uint(), r.Text())
		}
	}
	return t, r.Err()
}
