package external

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

var sourceName = regexp.MustCompile(`^[a-z_][a-z0-9_-]*$`)

// Config describes the sources of a node.
type Config struct {
	// Sources are each NAME=DIR or NAME=URL.
	Sources []string
	// Private are the folders and URLs that no source may hold or lie in.
	Private []string
	// CacheDir is emptied, and takes copies of objects, up to CacheBytes of those not in use.
	CacheDir   string
	CacheBytes int64
	OpenURL    func(ctx context.Context, url string) (lake.Store, error)
}

// store is a folder or a prefix of a bucket. Names are relative and separated by slashes.
type store interface {
	// walk visits at least the files that p stands for, and the Delta logs in the folders that hold them.
	walk(ctx context.Context, p pattern, visit func(lake.Entry) error) error
	open(ctx context.Context, entry lake.Entry) (localPath string, release func(), err error)
	// read takes a path that open gave.
	read(localPath string) (*os.File, error)
	// create returns fs.ErrExist if the name is taken. undo removes all that it made.
	create(ctx context.Context, name, localPath string) (undo func(context.Context) error, err error)
	location() string
	close() error
}

// Sources are the places that SQL may read files from and write them to. A nil *Sources has none.
type Sources struct {
	byName  map[string]store
	folders []string
	copies  *lake.Copies
}

// Open checks the sources. It asks nothing of an object store, which may be away for now.
func Open(ctx context.Context, config Config) (*Sources, error) {
	s := &Sources{byName: map[string]store{}}
	for _, given := range config.Sources {
		name, location, err := SplitSource(given)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		if err := s.add(ctx, name, location, config); err != nil {
			return nil, errors.Join(fmt.Errorf("--external %s: %w", name, err), s.Close())
		}
	}
	return s, nil
}

// SplitSource reads NAME=DIR or NAME=URL.
func SplitSource(given string) (name, location string, err error) {
	name, location, _ = strings.Cut(given, "=")
	if name = strings.ToLower(name); !sourceName.MatchString(name) || location == "" {
		return "", "", fault.New(fault.Invalid, "--external takes NAME=DIR or NAME=URL, with a name of letters, digits, _ and -")
	}
	return name, location, nil
}

func (s *Sources) add(ctx context.Context, name, location string, config Config) error {
	if s.byName[name] != nil {
		return fault.New(fault.Invalid, "the name is given twice")
	}
	place := canonical(location)
	for _, private := range config.Private {
		if other := canonical(private); within(place, other) || within(other, place) {
			return fault.New(fault.Invalid, "it overlaps %s, which is the node's own and must stay out of SQL's reach; name a place beside it", other)
		}
	}
	if !lake.IsURL(location) {
		opened, err := openFolder(place)
		if err == nil {
			s.byName[name], s.folders = opened, append(s.folders, place)
		}
		return err
	}
	if config.OpenURL == nil {
		return fault.New(fault.Invalid, "this program reads folders only")
	}
	var err error
	if s.copies == nil {
		if s.copies, err = lake.OpenCopies(config.CacheDir, config.CacheBytes); err != nil {
			return err
		}
	}
	opened, err := config.OpenURL(ctx, location)
	if err != nil {
		return fmt.Errorf("its URL is read as that of a lake, and %w", err)
	}
	objects, ok := opened.(lake.Bucket)
	if !ok {
		return errors.Join(fault.New(fault.Invalid, "this kind of store cannot be a data source"), opened.Close())
	}
	s.byName[name] = &bucket{objects: objects, place: place, copies: s.copies, key: name}
	return nil
}

// canonical is a URL without its options, or an absolute path without links, as far as it exists.
func canonical(location string) string {
	if lake.IsURL(location) {
		u, err := url.Parse(location)
		if err != nil {
			return "" // opening it will fail
		}
		return u.Scheme + "://" + path.Join(u.Host, u.Path)
	}
	absolute, _ := filepath.Abs(location)
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil || absolute == filepath.Dir(absolute) {
		return resolved
	}
	return filepath.Join(canonical(filepath.Dir(absolute)), filepath.Base(absolute))
}

func within(inner, outer string) bool {
	return outer != "" && strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}

// Folders lists the local sources, which an engine must be allowed to read.
func (s *Sources) Folders() []string { return s.folders }

// Close lets go of the sources.
func (s *Sources) Close() (err error) {
	for _, source := range s.byName {
		err = errors.Join(err, source.close())
	}
	return err
}

func (s *Sources) find(spec Spec) (store, pattern, error) {
	if s == nil || len(s.byName) == 0 {
		return nil, nil, fault.New(fault.Invalid, "this node has no data source %q: start it with --external %[1]s=DIR or --external %[1]s=URL", spec.Source)
	}
	source := s.byName[spec.Source]
	if source == nil {
		return nil, nil, fault.New(fault.Invalid, "this node has no data source %q; --external gave it %s", spec.Source, strings.Join(slices.Sorted(maps.Keys(s.byName)), ", "))
	}
	p, err := parsePattern(spec.Location)
	return source, p, err
}
