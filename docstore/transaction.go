package docstore

import (
	"github.com/freshetdb/freshet/changefeed"
)

// transaction collects changes to one container until they are committed to its feed or rolled back.
// After either it goes on as a new, empty one.
type transaction struct {
	*applier
	container *Container
	cutoffs   Cutoffs
	progress  Progress
	changes   []changefeed.Change
}

// begin starts a transaction. There is one at a time.
func (a *applier) begin(c *Container) *transaction {
	t := &a.store.scratch.transaction
	*t = transaction{a, c, c.cutoffs(a.now), a.progressOf(c.ID), t.changes[:0]}
	return t
}

func (t *transaction) commit() {
	if len(t.changes) == 0 {
		return
	}
	t.changes[len(t.changes)-1].TxnEnd = true
	for i := range t.changes {
		t.container.Feed.Append(&t.changes[i])
		weight := backlogOf(&t.changes[i])
		t.store.backlog += weight
		t.store.written.Add(weight)
	}
	t.changeProgress().Set(t.container.ID, t.progress)
	t.written[t.container.ID] = t.container.Feed
	t.batch.Keep()
	t.dropChanges()
}

func (t *transaction) rollBack() {
	t.batch.Undo()
	t.progress = t.progressOf(t.container.ID)
	t.dropChanges()
}

func (t *transaction) dropChanges() {
	clear(t.changes) // they point into the command
	t.changes = t.changes[:0]
}

// log returns the change with its seq and time.
func (t *transaction) log(change changefeed.Change) *changefeed.Change {
	t.progress.Position++
	change.Seq, change.Time = t.progress.Position, t.now
	t.changes = append(t.changes, change)
	return &t.changes[len(t.changes)-1]
}

func (t *transaction) lookUp(key documentKey) entry { return decodeEntry(t.batch.Get(string(key))) }

// current returns the document's entry, having first logged the end of any lifetime that is over.
func (t *transaction) current(key documentKey) entry {
	e := t.lookUp(key)
	expired := e.live() && t.cutoffs.expire(e)
	kept := (expired || e.archived()) && t.container.Definition.archives(e, t.now)
	if !expired && (kept || !e.archived()) {
		return e
	}
	expiry := deletionOf(key, e)
	expiry.Expired, expiry.Archived = true, kept
	t.remove(key, e, expiry)
	if !kept {
		return entry{}
	}
	archived := entry{seq: e.seq, created: e.created, time: e.time}
	t.replace(key, entry{}, archived)
	return archived
}

// put writes the step's document over old, which may be live, archived or nothing.
func (t *transaction) put(s *step, old entry) entry {
	change := t.log(changefeed.Change{Op: changefeed.OpReplace, Prev: old.seq, Created: old.created, PartitionKey: s.key, ID: s.id, Doc: s.body})
	if !old.live() {
		change.Op, change.Created = changefeed.OpCreate, change.Seq
	}
	written := entryOf(change, s.ttl)
	t.replace(s.indexKey, old, written)
	return written
}

// remove logs the given change as the delete of old, which is live or archived.
func (t *transaction) remove(key documentKey, old entry, change changefeed.Change) {
	t.release(key, old)
	change.Op, change.Prev, change.LakeOnly = changefeed.OpDelete, old.seq, old.archived()
	t.log(change)
	t.replace(key, old, entry{})
}

// replace changes a document's entry, and keeps the counts and the secondary keys in step.
func (t *transaction) replace(key documentKey, old, next entry) {
	t.progress.count(old, -1)
	t.progress.count(next, +1)
	if secondary := old.secondaryKey(t.container.ID); secondary != "" {
		t.batch.Delete(secondary)
	}
	if secondary := next.secondaryKey(t.container.ID); secondary != "" {
		t.batch.Set(secondary, string(key.identity()))
	}
	if next.seq == 0 {
		t.batch.Delete(string(key))
	} else {
		t.batch.Set(string(key), next.encode())
	}
}

func (p *Progress) count(e entry, sign int64) {
	if e.live() {
		p.Documents += sign
		p.Bytes += sign * e.size
	} else if e.archived() {
		p.Archived += sign
	}
}

// body returns the document of a live version.
func (t *transaction) body(seq uint64) []byte {
	if len(t.changes) > 0 && seq >= t.changes[0].Seq {
		return t.changes[seq-t.changes[0].Seq].Doc
	}
	var change changefeed.Change
	t.insist(func() (err error) {
		change, err = t.container.Feed.GetAppended(seq)
		return err
	})
	return change.Doc
}
