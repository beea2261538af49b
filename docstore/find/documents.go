package find

import (
	"errors"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/internal/fault"
)

// denseShare is the share of a stretch of the feed from which reading all of it beats picking versions out.
const denseShare = 8

// buffers is memory that one document passes on to the next.
type buffers struct {
	record  []byte
	read    changefeed.Change
	version *changefeed.Change
	whole   []byte
	wholeOf func() []byte
	place   place
}

// document is valid until the next call.
func (e *execution) document(version *changefeed.Change) dql.Document {
	b := &e.buffers
	if b.version = version; b.wholeOf == nil {
		b.wholeOf = func() []byte {
			b.whole = e.reader.Container.Document(b.version).AppendJSON(b.whole[:0])
			return b.whole
		}
	}
	return dql.Document{Body: version.Doc, Whole: b.wholeOf}
}

// rowsOf yields the rows of a version with their places, which are valid during the call.
func (e *execution) rowsOf(version *changefeed.Change, yield func(place, dql.Row) bool) error {
	var number uint32
	return e.run.Rows(e.document(version), func(r dql.Row) bool {
		if number++; number == 1 {
			e.metrics.Matched++
		}
		e.buffers.place = appendPlace(e.buffers.place[:0], r.SortKey, e.rank(version.Created), number)
		return yield(e.buffers.place, r)
	})
}

func (e *execution) count(version *changefeed.Change) {
	e.metrics.Read++
	e.metrics.ReadBytes += int64(len(version.Doc))
}

func (e *execution) inScope(key docstore.PartitionKey) bool {
	return strings.HasPrefix(string(key), e.plan.keyPrefix) && e.reader.Container.Definition.Key.InRange(e.request.Scope, key)
}

// admits counts a change as read, and reports whether it is a document that the query may see.
func (e *execution) admits(version *changefeed.Change) bool {
	e.count(version)
	now := e.reader.Now
	if e.whole() {
		now = e.token.now
	}
	scoped := e.request.Scope != docstore.Scope{}
	return version.Op.IsVersion() && (!scoped || e.inScope(docstore.PartitionKey(version.PartitionKey))) && !e.reader.Container.Expired(version, now)
}

// A visitor keeps nothing of the version, and does not call read.
type visitor func(version *changefeed.Change) error

// read visits a version if the query may see it.
func (e *execution) read(seq uint64, visit visitor) (err error) {
	if err := e.ctx.Err(); err != nil {
		return err
	}
	b := &e.buffers
	if b.read, err = e.reader.Container.Feed.GetInto(seq, &b.record); err != nil || !e.admits(&b.read) {
		return err
	}
	return visit(&b.read)
}

// readAll is read for many versions, in the feed's order.
func (e *execution) readAll(seqs *roaring64.Bitmap, visit visitor) error {
	if count := seqs.GetCardinality(); count < denseShare || count*denseShare < seqs.Maximum()-seqs.Minimum() {
		for it := seqs.Iterator(); it.HasNext(); {
			if err := e.read(it.Next(), visit); err != nil {
				return err
			}
		}
		return nil
	}
	return e.scan(seqs.Minimum()-1, seqs.Maximum(), func(change *changefeed.Change) error {
		if seqs.Contains(change.Seq) && e.admits(change) {
			return visit(change)
		}
		return nil
	})
}

// scan visits the changes in a stretch of the feed that retention has left.
func (e *execution) scan(after, through uint64, visit visitor) error {
	feed := e.reader.Container.Feed
	_, release := feed.Hold()
	defer release()
	for change, err := range feed.Scan(after, through) {
		if err == nil {
			err = e.ctx.Err()
		}
		if err == nil {
			err = visit(change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// earlier returns a version that may have been superseded long ago.
func (e *execution) earlier(seq uint64) (*changefeed.Change, error) {
	version, err := e.reader.Container.Feed.Get(seq)
	if errors.Is(err, fault.Gone) || err == nil && !version.Op.IsVersion() {
		return nil, errHistoryGone()
	}
	if err != nil {
		return nil, err
	}
	e.count(&version)
	return &version, e.ctx.Err()
}
