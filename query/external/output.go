package external

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// Output is the place for one new file.
type Output struct {
	// Name is the file's, within its source.
	Name  string
	spec  Spec
	store store
}

// Output checks that a Spec's location is free. One with a format's extension is the file, and any other its folder.
func (s *Sources) Output(ctx context.Context, spec Spec) (*Output, error) {
	source, p, err := s.find(spec)
	if err != nil {
		return nil, err
	}
	o := &Output{Name: p.prefix(), spec: spec, store: source}
	format, _ := formatOf(spec.Location)
	switch {
	case p.fixed() < len(p) || len(p) == 0:
		return nil, fault.New(fault.Invalid, "%q is no place to write to: name a new folder or file, without wildcards", spec.Location)
	case format == "":
		o.Name = path.Join(o.Name, "data."+string(spec.Format))
	case format != spec.Format:
		return nil, fault.New(fault.Invalid, "%q is not the name of a %s file", spec.Location, strings.ToUpper(string(spec.Format)))
	}
	err = source.walk(ctx, p, func(entry lake.Entry) error {
		if p.relate(entry.Name) >= below {
			return fs.ErrExist
		}
		return nil
	})
	return o, o.failure(err)
}

// Create gives the file the content of a local one. undo removes it again, with the folders that were made for it.
func (o *Output) Create(ctx context.Context, localPath string) (undo func(context.Context) error, err error) {
	undo, err = o.store.create(ctx, o.Name, localPath)
	return undo, o.failure(err)
}

func (o *Output) failure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrExist):
		return fault.New(fault.Conflict, "the data source %s already has files at %q, and they are never replaced; name a new location", o.spec.Source, o.spec.Location)
	}
	return fmt.Errorf("data source %s: %w", o.spec.Source, err)
}
