package find

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql"
)

// A query waits for its turn before it reads more documents, or holds a greater share of Options.WholeBytes.
const lightDocuments, lightShare = 10_000, 32

// takeTurn lasts until the rows are computed.
func (e *execution) takeTurn() (err error) {
	if !e.hasTurn {
		err = e.heavy.Acquire(e.ctx, 1)
		e.hasTurn = err == nil
	}
	return err
}

// wholeRows returns the next rows of a query that is computed whole, at the position of its first page.
func (e *execution) wholeRows() (page []json.RawMessage, more bool, err error) {
	var kept memo
	if e.request.Continuation != "" {
		kept = e.memos.take(e.memoKey())
	}
	if kept.rows == nil {
		if kept, err = e.compute(); err != nil {
			return nil, false, err
		}
	}
	rest := kept.rows[min(e.query.Offset, int64(len(kept.rows))):]
	rest = rest[min(e.token.delivered, int64(len(rest))):]
	count := 0
	for size := 0; count < len(rest) && int64(count) < e.pageRows(); count++ {
		if size += len(rest[count]) + 1; size > docstore.MaxPageBytes && count > 0 {
			break
		}
	}
	if more = count < len(rest); more {
		e.memos.put(e.memoKey(), kept, e.options.WholeBytes)
	}
	return rest[:count], more, nil
}

// compute returns all rows, in order.
func (e *execution) compute() (memo, error) {
	defer func() {
		if e.hasTurn {
			e.heavy.Release(1)
		}
	}()
	g := gathering{distinct: e.query.Distinct, limit: e.options.WholeBytes, rows: map[string]row{}, needed: math.MaxInt32}
	if e.query.Limit >= 0 {
		g.needed = int(min(e.query.Offset, math.MaxInt32) + min(e.query.Limit, math.MaxInt32))
	}
	if err := cmp.Or(e.gather(&g), g.overflow()); err != nil {
		return memo{}, err
	}
	all := memo{rows: make([]json.RawMessage, 0, len(g.rows)), size: g.size}
	for _, r := range g.sorted() {
		all.rows = append(all.rows, r.json)
	}
	return all, nil
}

func (e *execution) gather(g *gathering) error {
	var groups *dql.Groups
	visit := func(version *changefeed.Change) error { return cmp.Or(e.rowsOf(version, g.add), g.overflow()) }
	if e.query.Grouped {
		groups = e.run.Groups()
		visit = func(version *changefeed.Change) error {
			e.metrics.Matched++
			return groups.Add(e.document(version))
		}
	}
	var err error
	switch {
	case e.counts():
		groups.SetCount(e.reader.Count(e.request.Scope))
	case !e.query.NoFrom:
		err = e.readAtFirstPage(func(version *changefeed.Change) error {
			if g.size+e.run.Kept() > e.options.WholeBytes/lightShare {
				if err := e.takeTurn(); err != nil {
					return err
				}
			}
			return visit(version)
		})
	case groups != nil:
		err = groups.Add(dql.Document{})
	default:
		err = e.run.Rows(dql.Document{}, g.addNext)
	}
	if err != nil || groups == nil {
		return err
	}
	return groups.Rows(g.addNext)
}

// readAtFirstPage visits the selected versions that were live at the token's position, in the feed's order.
func (e *execution) readAtFirstPage(visit visitor) error {
	seqs, err := e.candidates()
	if err != nil {
		return err
	}
	if since := e.token.position; since < e.reader.Position {
		release, err := e.reader.Container.Feed.Pin(since)
		if err != nil {
			return errHistoryGone()
		}
		defer release()
		if seqs, err = e.turnedBack(seqs, since); err != nil {
			return err
		}
	}
	if seqs.GetCardinality() > lightDocuments {
		if err := e.takeTurn(); err != nil {
			return err
		}
	}
	return e.readAll(seqs, visit)
}

// turnedBack takes out the versions written since a position, and puts in all that were superseded since.
func (e *execution) turnedBack(seqs *roaring64.Bitmap, since uint64) (*roaring64.Bitmap, error) {
	seqs = seqs.Clone()
	seqs.RemoveRange(since+1, e.reader.Position+1)
	return seqs, e.scan(since, e.reader.Position, func(change *changefeed.Change) error {
		if change.Purged {
			return errHistoryGone()
		}
		// What a create supersedes is an archived row.
		if change.Prev != 0 && change.Prev <= since && change.Op != changefeed.OpCreate && !change.LakeOnly {
			seqs.Add(change.Prev)
		}
		return nil
	})
}
