package external

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/lake"
)

// Names lists the sources in order.
func (s *Sources) Names() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.byName))
}

var errEnough = errors.New("enough files")

// Browse lists up to limit files of a source whose names show a format that SQL reads, and says whether there are more.
func (s *Sources) Browse(ctx context.Context, name string, limit int) (files []lake.Entry, more bool, err error) {
	source, everything, err := s.find(Spec{Source: name, Location: "*"})
	if err != nil {
		return nil, false, err
	}
	err = source.walk(ctx, everything, func(entry lake.Entry) error {
		if format, _ := formatOf(entry.Name); format == "" || slices.ContainsFunc(strings.Split(entry.Name, "/"), isHidden) {
			return nil
		}
		if more = len(files) == limit; more {
			return errEnough
		}
		files = append(files, entry)
		return nil
	})
	if err != nil && !more {
		return nil, false, err
	}
	slices.SortFunc(files, func(a, b lake.Entry) int { return strings.Compare(a.Name, b.Name) })
	return files, more, nil
}
