package docstore

import (
	"errors"

	"github.com/freshetdb/freshet/changefeed"
	"github.com/freshetdb/freshet/docstore/internal/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// summary holds what repeat needs beside the command itself.
func (w *write) summary(c *Container, position uint64) string {
	var buffer [64]byte
	data := wire.AppendUint(wire.AppendUint(wire.AppendUint(buffer[:0], c.DatabaseID), c.ID), position)
	for i := range w.steps {
		s := &w.steps[i]
		data = wire.AppendText(wire.AppendUint(data, uint64(s.verdict)), s.version.encode())
	}
	return string(data)
}

// repeat answers a write that has been applied before. Its summary is checked as far as that is cheap.
func (w *write) repeat(a *applier, summary string, outcome *Outcome) error {
	r := wire.NewReader([]byte(summary))
	at := address{epoch: a.catalog.Epoch, database: r.Uint(), container: r.Uint()}
	position, same := r.Uint(), at.container == w.container
	for i := range w.steps {
		s := &w.steps[i]
		s.verdict, s.version = verdict(r.Uint()), decodeEntry(r.Text())
		same = same && s.fits(s.verdict)
	}
	if !same || r.Err() != nil || r.More() {
		return fault.New(fault.Invalid, "request id %d was used for a different write; give each write its own", w.request.Seq)
	}
	for i := range w.steps {
		if s := &w.steps[i]; s.verdict == verdict(Found) || s.kind == Patch && !s.verdict.failed() && !w.omitBodies {
			change, err := a.load(a.catalog.byID[w.container], s.version.seq)
			// A patch has been applied, whether or not its result is still there to show.
			if s.body = change.Doc; err != nil && s.kind == Read {
				s.verdict, s.refusal = failedRefused, fault.From(err)
			}
		}
	}
	outcome.Position, outcome.Results = position, w.results(at, a.catalog.byID[w.container])
	return nil
}

// fits reports whether the operation can have come to this verdict.
func (s *step) fits(v verdict) bool {
	switch {
	case v == failedAborted:
		return true
	case s.kind == refused || v == failedRefused:
		return s.kind == refused && v == failedRefused
	}
	return v.failed() || (s.kind == Read) == (v == verdict(Found)) && (s.kind == Delete) == (v == verdict(Deleted))
}

// load reads a version that may have been superseded, and that retention or a purge may therefore have taken.
// Whether it has differs between nodes, so no state may depend on that.
func (a *applier) load(c *Container, seq uint64) (change changefeed.Change, err error) {
	if c != nil {
		a.insist(func() (err error) {
			if change, err = c.Feed.GetAppended(seq); errors.Is(err, fault.Gone) {
				return nil
			}
			return err
		})
	}
	if !change.Op.IsVersion() {
		return change, fault.New(fault.Gone, "the version that the first attempt read is no longer kept")
	}
	return change, nil
}
