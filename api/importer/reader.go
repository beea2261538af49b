package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

// reader is the half of an import that turns files into chunks.
type reader struct {
	Options
	inputs  []*input
	path    []string // of the records
	shaper  *shaper
	earlier *earlierRun // nil unless this run could store the records of an earlier one a second time
	queue   *queue
	scratch string
}

// Validate refuses a choice that no input could make right.
func (o Options) Validate() error {
	if !slices.Contains([]string{"", formatJSON, formatCSV, formatParquet}, o.Format) {
		return fault.New(fault.Invalid, "--format is json, csv or parquet, not %q", o.Format)
	}
	return o.CSV.Validate()
}

func newReader(options Options) (r *reader, err error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	r = &reader{Options: options, shaper: &shaper{newIDs: options.NewIDs}, queue: newQueue()}
	switch {
	case options.Records == "/":
		r.path = []string{}
	case options.Records != "":
		if r.path, err = parseNames("--records", options.Records); err != nil {
			return nil, err
		}
	}
	if options.ID != "" {
		if r.shaper.idPath, err = parseNames("--id", options.ID); err != nil {
			return nil, err
		}
	}
	r.inputs, err = listInputs(options)
	return r, err
}

// parseNames reads a path, or a single name without its slash. Arrays need no mention.
func parseNames(flag, text string) ([]string, error) {
	if text[0] != '/' {
		return []string{text}, nil
	}
	path, err := docpath.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	var names []string
	for _, segment := range path {
		if !segment.Array {
			names = append(names, segment.Name)
		}
	}
	return names, nil
}

var errEmpty = fault.New(fault.Invalid, "the file is empty")

// errStop ends the reading at a bad record, which the sender reports in its turn.
var errStop = errors.New("stopped at a bad record")

func (r *reader) readAll(ctx context.Context) error {
	empty := 0
	for i, in := range r.inputs {
		r.queue.current.Store(in)
		at := place{input: int32(i)}
		err := r.read(ctx, in, func(record *records.Record) error {
			at.line, at.number = record.Line, at.number+1
			return r.add(ctx, in, at, record)
		})
		if errors.Is(err, errEmpty) {
			if empty++; empty < len(r.inputs) {
				r.Note(in.name + ": " + err.Error())
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
	}
	return nil
}

func (r *reader) add(ctx context.Context, in *input, at place, record *records.Record) error {
	next := entry{place: at, problem: record.Problem}
	var shaped, original []byte
	if next.problem == "" {
		if at.number == 1 {
			r.noteFirst(in, record.Object)
		}
		var err error
		if shaped, next.identity, err = r.shaper.shape(record.Object, in.seed, at.number); err != nil {
			next.problem = err.Error()
		} else if len(shaped) > document.MaxBytes {
			shaped, next.problem = nil, fmt.Sprintf("the record has %d bytes, and a document may have 2 MB", len(shaped))
		} else if r.earlier != nil {
			if err := r.earlier.check(ctx, in, at.number, record.Object, shaped); err != nil {
				return err
			}
		}
	}
	if r.Rejects != "" {
		if original, next.isObject = record.Source, record.Problem == ""; next.isObject {
			original = record.Object.JSON
		}
	}
	err := r.queue.add(ctx, next, shaped, original)
	if err == nil && next.problem != "" && r.Rejects == "" {
		return errStop
	}
	return err
}

// noteFirst points out what an input's first record suggests about the flags.
func (r *reader) noteFirst(in *input, object records.Object) {
	for _, name := range r.shaper.keyNames {
		if object.Get(name) == nil {
			r.Note(fmt.Sprintf("%s: the first record has no property %q, which the container's partition key names", in.name, name))
		}
	}
	if r.NewIDs || r.ID != "" || object.Get("id") != nil {
		return
	}
	for _, name := range []string{"ID", "Id", "_id"} {
		if object.Get(name) != nil {
			r.Note(fmt.Sprintf("%s: ids are generated, as the first record has no \"id\"; --id %s would take them from %[2]q", in.name, name))
			return
		}
	}
}
