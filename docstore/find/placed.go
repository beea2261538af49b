package find

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

// maxSkippedOnPage is the longest OFFSET that is taken together with the page. A longer one has searches of its own.
const maxSkippedOnPage = 1000

// placedRows returns the next rows of a query whose rows each come from one document.
func (e *execution) placedRows() (rows []json.RawMessage, more bool, err error) {
	if err := e.restorePlace(); err != nil {
		return nil, false, err
	}
	for {
		skip, wanted := e.toSkip(), e.pageRows()
		f := &front{after: e.token.after, maxRows: int(skip + wanted), incurious: wanted == e.rowsLeft()}
		if skip > maxSkippedOnPage {
			f.maxRows, f.placesOnly, f.incurious = int(skip), true, true
		}
		if err := e.search(f); err != nil {
			return nil, false, err
		}
		found := f.finish(&e.token)
		skip = min(skip, int64(len(found)))
		e.token.skipped += skip
		for _, r := range found[skip:] {
			rows = append(rows, r.json)
		}
		if len(rows) > 0 || !f.more() || time.Now().After(e.deadline) {
			return rows, f.more(), nil
		}
	}
}

// restorePlace computes the ORDER BY values that were too long for the token.
func (e *execution) restorePlace() error {
	t := &e.token
	if !t.abridged {
		return nil
	}
	version, err := e.earlier(t.version)
	if err != nil {
		return err
	}
	err = e.rowsOf(version, func(at place, _ dql.Row) bool {
		if at.row() == t.after.row() {
			t.after, t.abridged = bytes.Clone(at), false
		}
		return t.abridged
	})
	if err == nil && t.abridged {
		return errHistoryGone()
	}
	return err
}

// search offers f every row that belongs in it.
func (e *execution) search(f *front) error {
	offer := func(version *changefeed.Change) error { return e.offerRows(f, version) }
	switch {
	case e.plan.walk != nil && e.ordered():
		if err := e.walkRewrites(f, offer); err != nil {
			return err
		}
		return e.walk(f, offer)
	case e.plan.walk != nil:
		return e.walk(f, offer)
	case e.ordered():
		seqs, err := e.candidates()
		if err != nil {
			return err
		}
		return e.readAll(seqs, offer)
	}
	return e.list(f, offer)
}

// offerRows offers the rows of a current version, or those of the earlier one that has decided their places.
func (e *execution) offerRows(f *front, version *changefeed.Change) (err error) {
	switch t := &e.token; {
	case e.ordered() && version.Created > t.position:
		return nil
	case e.ordered() && version.Seq > t.position:
		return e.rewrittenRows(version, func(at place, source uint64, v value.Value) { f.offer(at, source, v) })
	case !e.ordered() && t.version != 0 && version.Created == t.after.rank() && version.Seq != t.version:
		// The page before ended among this document's rows.
		if version, err = e.earlier(t.version); err != nil {
			return err
		}
	}
	return e.rowsOf(version, func(at place, r dql.Row) bool { return f.offer(at, version.Seq, r.Value) || e.ordered() })
}
