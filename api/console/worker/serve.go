package worker

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/freshetdb/freshet/api/importer"
	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// shownRejects is how many bad records the last event describes.
	shownRejects = 100
	// maxRejects bounds the file in which they are kept meanwhile.
	maxRejects = 100_000
)

var (
	errTooManyRejects = errors.New("stopped after more than 100,000 bad records")
	errGone           = fault.New(fault.NotFound, "the container has been dropped")
)

// Serve does the job that arrives on in.
func Serve(ctx context.Context, in io.Reader, out io.Writer, tables importer.Tables) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	node := &parent{calls: gob.NewEncoder(out), replies: gob.NewDecoder(in)}
	var job Job
	if err := node.replies.Decode(&job); err != nil {
		return err
	}
	report := func(event Event) {
		if _, err := node.ask(call{Verb: verbReport, Event: event}); err != nil {
			stop(err)
		}
	}
	options := importer.Options{
		Files: []string{job.File}, Tables: tables, CSV: job.CSV, Format: job.Format, Encoding: job.Encoding, Records: job.Records,
		ID: job.ID, NewIDs: job.NewIDs, Upsert: job.Upsert,
		Note: func(text string) { report(Event{Note: text}) },
		Progress: func(p importer.Progress) {
			if p.Rejected > maxRejects {
				stop(errTooManyRejects)
			}
			report(Event{Counts: p.Counts, Rejected: p.Rejected, Fraction: p.Fraction})
		},
	}
	if job.SkipBad {
		options.Rejects = filepath.Join(job.Scratch, "rejects")
	}
	summary, err := importer.Run(ctx, node, options)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	last := Event{Counts: summary.Counts, Rejected: summary.Rejected, Fraction: 1, Done: true}
	if summary.Rejected > 0 {
		var unread error
		last.Rejects, unread = readRejects(options.Rejects)
		err = errors.Join(err, unread)
	}
	if err != nil {
		last.Error = err.Error()
	}
	report(last)
	return nil
}

func readRejects(path string) (rejects []Reject, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); decoder.More() && len(rejects) < shownRejects; {
		var next Reject
		if err := decoder.Decode(&next); err != nil {
			return rejects, err
		}
		rejects = append(rejects, next)
	}
	return rejects, nil
}

// parent is the importer's target. A file is dropped on a container that exists, so it makes and drops none.
type parent struct {
	mutex   sync.Mutex
	calls   *gob.Encoder
	replies *gob.Decoder
}

func (p *parent) ask(c call) (r reply, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err = p.calls.Encode(c); err == nil {
		err = p.replies.Decode(&r)
	}
	if r.Failure != nil {
		return r, r.Failure
	}
	return r, err
}

func (*parent) Create(context.Context, map[string]json.RawMessage) error { return errGone }
func (*parent) Drop(context.Context) error                               { return errGone }

func (p *parent) Definition(context.Context) (map[string]json.RawMessage, error) {
	r, err := p.ask(call{Verb: verbDefinition})
	return r.Definition, err
}

func (p *parent) Read(_ context.Context, key, id string) ([]byte, error) {
	r, err := p.ask(call{Verb: verbRead, Key: key, ID: id})
	return r.Document, err
}

func (p *parent) Import(_ context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error) {
	r, err := p.ask(call{Verb: verbImport, Lines: lines, Mode: mode})
	return r.Result, err
}
