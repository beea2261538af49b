package feed

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

// PollRequest asks for a page of changes, as Cosmos DB's change feed does.
type PollRequest struct {
	// AllVersions asks for every change. Otherwise the page has only versions that are current, and no deletes.
	AllVersions bool
	// Envelopes puts each version beside its metadata, as AllVersions always does.
	Envelopes bool
	Scope     docstore.Scope
	// ETag is that of an earlier page, or * for the present. Without it the page starts at Since, or else at the beginning.
	ETag  string
	Since time.Time
	Limit int // of rows; a page goes past it to end a transaction
}

// Page holds whole transactions in commit order. It is empty only if nothing more has been committed.
type Page struct {
	Rows []Row
	ETag string // a quoted LSN, which resumes after the page
}

// Poll returns the next page. It keeps no state: a latest-version etag stays valid for ever, because the feed keeps
// every current version at its seq.
func (f *Feeds) Poll(ctx context.Context, c *docstore.Container, request PollRequest) (Page, error) {
	after, err := f.pollStart(ctx, c, request)
	if err != nil {
		return Page{}, err
	}
	for {
		view := f.store.View()
		if c, err = view.ContainerByID(c.ID); err != nil {
			return Page{}, err
		}
		horizon := c.Feed.Horizon()
		if request.AllVersions && after < horizon {
			return Page{}, fault.New(fault.Invalid, "the position has fallen out of retention: it is at change %d, and the feed of %s has all versions "+
				"only after %d. Start again from now; changeFeedPolicy sets how much is kept", after, c, horizon)
		}
		p := &poll{
			PollRequest: request, store: f.store, container: c, lsnBase: view.LSNBase(c),
			prefix: []byte(c.Definition.Key.Prefix(request.Scope.Key)),
		}
		reached, err := p.read(ctx, after, view.Position(c.ID))
		// The horizon never moves back, so if it is not past the start now, no version has been missed.
		if now := c.Feed.Horizon(); now != horizon && (errors.Is(err, fault.Gone) || request.AllVersions && after < now) {
			continue
		}
		return Page{p.rows, `"` + strconv.FormatUint(p.lsnBase+reached, 10) + `"`}, err
	}
}

func (f *Feeds) pollStart(ctx context.Context, c *docstore.Container, request PollRequest) (uint64, error) {
	present := f.store.View().Position(c.ID)
	switch {
	case request.ETag == "*":
		return present, nil
	case request.ETag != "":
		return f.locateETag(ctx, c, request.ETag)
	case request.AllVersions:
		return 0, fault.New(fault.Invalid, "the change feed of all versions and deletes starts from now (If-None-Match: *) or from an etag that it gave")
	case request.Since.IsZero():
		return 0, nil
	}
	seq, err := c.Feed.SeqAt(request.Since.UnixMicro())
	return min(seq, present), err
}

func (f *Feeds) locateETag(ctx context.Context, c *docstore.Container, etag string) (uint64, error) {
	const again = "Discard what was built from the feed, and start again without the etag"
	lsn, err := strconv.ParseUint(strings.Trim(etag, `"`), 10, 64)
	if err != nil {
		return 0, fault.New(fault.Invalid, `If-None-Match is %.80s, and must be * or an etag that the change feed gave, such as "42"`, etag)
	}
	view := f.store.View()
	if !view.InEpoch(lsn) {
		return 0, fault.New(fault.Invalid, "the etag %s is from another epoch: another cluster, or this one before it was restored. %s", etag, again)
	}
	// 0 is the beginning of any container.
	base := view.LSNBase(c)
	if lsn != 0 && lsn < base {
		return 0, fault.New(fault.Invalid, "the etag %s is from before %s was made, perhaps from a dropped container of the same name. %s", etag, c, again)
	}
	seq := lsn - min(base, lsn)
	present, err := f.presentCovering(ctx, c, seq)
	if err == nil && seq > present {
		err = fault.New(fault.Invalid, "the etag %s is ahead of %s, so it is from another container, perhaps a dropped one of the same name. %s", etag, c, again)
	}
	return seq, err
}

// poll is the reading of one page.
type poll struct {
	PollRequest
	store     *docstore.Store
	container *docstore.Container
	lsnBase   uint64
	prefix    []byte // of the wanted partition keys
	previous  previousReader

	rows  []Row
	ended int // how many of the rows belong to transactions that have ended
	size  int
}

// read returns the seq that the page reaches. However far the first row is, it goes on to it, because clients take
// an empty page for the present.
func (p *poll) read(ctx context.Context, after, through uint64) (uint64, error) {
	defer p.previous.close()
	var (
		last    changefeed.Change
		records int
	)
	full := func() bool {
		p.endTransaction(last.Seq)
		return len(p.rows) > 0 && (len(p.rows) >= p.Limit || p.size >= pollPageBytes || records >= pollPageRecords)
	}
	for change, err := range p.container.Feed.Scan(after, through) {
		if records++; err == nil && records%recordsPerPause == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return 0, err
		}
		if endsBefore(&last, change) && full() {
			return last.Seq, nil
		}
		if err := p.add(change); err != nil {
			return 0, err
		}
		last.Seq, last.Time, last.TxnEnd = change.Seq, change.Time, change.TxnEnd
	}
	p.endTransaction(last.Seq)
	return through, nil
}

const (
	// pollPageBytes leaves room in a page for one more transaction.
	pollPageBytes   = docstore.MaxPageBytes - docstore.MaxBatchBytes
	pollPageRecords = 1 << 16
)

// endsBefore reports whether a transaction ends between two changes. Compaction may have taken the record that ended
// it, but no transaction has two times.
func endsBefore(last, next *changefeed.Change) bool { return last.TxnEnd || last.Time != next.Time }

// endTransaction gives its rows one LSN.
func (p *poll) endTransaction(seq uint64) {
	for ; p.ended < len(p.rows); p.ended++ {
		p.rows[p.ended].lsn = p.lsnBase + seq
	}
}

func (p *poll) wants(change *changefeed.Change) (bool, error) {
	switch {
	case change.Op == changefeed.OpDelete && change.Purged:
		return p.AllVersions, nil // it has no key, so it is for everybody
	case !change.Op.IsVersion() && (change.Op != changefeed.OpDelete || change.LakeOnly),
		!bytes.HasPrefix(change.PartitionKey, p.prefix),
		!p.container.Definition.Key.InRange(p.Scope, docstore.PartitionKey(change.PartitionKey)):
		return false, nil
	case p.AllVersions:
		return true, nil
	}
	return p.store.IsCurrent(p.container, change)
}
