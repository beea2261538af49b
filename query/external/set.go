package external

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

const (
	maxFiles = 100_000
	deltaLog = "_delta_log"
)

// Set is the files that a Spec stands for at one moment.
type Set struct {
	Spec
	Partitions []Partition
	Files      []*File // by name, without empty ones
	Remote     bool
	// Described is set by a caller that wants the columns and no row.
	Described bool
}

// File is one of a Set.
type File struct {
	lake.Entry
	URL       string    // or its path, as another program would name it
	Partition []*string // a value for each of the Set's Partitions; nil for NULL
	// Skipped is set by the caller on a file that holds no wanted row. It still has a say in the table's columns.
	Skipped bool
	// Dialect is set by an engine that has looked into a CSV file.
	Dialect Dialect
	// HasTotals is set by an engine that leaves out the last row, as one of totals.
	HasTotals bool
	// Copy is set by an engine that reads such a path in place of the file.
	Copy string
	// Admit, if the caller sets it, is asked before the file is first read.
	Admit func() error

	store     store
	localPath string
	release   func()
}

// Dialect is how one CSV file is written.
type Dialect struct {
	Delimiter string
	Header    bool
	Skip      int      // lines before the header or the first row
	Columns   []string // the name of each cell of a row; empty for a cell that belongs to no column
	Untidy    bool     // it has lines that are no data, mixed line endings or an unusual encoding
}

// List finds the files of a Spec.
func (s *Sources) List(ctx context.Context, spec Spec) (*Set, error) {
	source, p, err := s.find(spec)
	if err != nil {
		return nil, err
	}
	set := &Set{Spec: spec, Remote: lake.IsURL(source.location())}
	var deltaTables []string
	var hasEmpty bool
	err = source.walk(ctx, p, func(entry lake.Entry) error {
		if table, _, isLog := strings.Cut("/"+entry.Name, "/"+deltaLog+"/"); isLog && !slices.Contains(deltaTables, table) {
			deltaTables = append(deltaTables, table)
		}
		switch {
		case !spec.covers(p, entry):
		case entry.Size == 0 && spec.Format != Parquet:
			hasEmpty = true
		default:
			set.Files = append(set.Files, &File{Entry: entry, URL: source.location() + "/" + entry.Name, store: source})
		}
		if len(set.Files) > maxFiles {
			return fault.New(fault.Invalid, "%q stands for more than %d files; name fewer", spec.Location, maxFiles)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("data source %s: %w", spec.Source, err)
	}
	if len(set.Files) == 0 && (!hasEmpty || spec.Columns == nil) {
		return nil, fault.New(fault.Invalid, "the data source %s has no %s file at %q, or only empty ones", spec.Source, strings.ToUpper(string(spec.Format)), spec.Location)
	}
	for _, table := range deltaTables {
		// A single file that is named outright may be read.
		if slices.ContainsFunc(set.Files, func(f *File) bool { return strings.HasPrefix("/"+f.Name, table+"/") && f.Name != strings.Join(p, "/") }) {
			return nil, fault.New(fault.Invalid, "%q is a Delta table, whose files also hold deleted and replaced rows; external tables read plain files", path.Join(".", table))
		}
	}
	slices.SortFunc(set.Files, func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
	set.findPartitions(p.fixed())
	return set, nil
}

// covers leaves out the files in a folder that are plainly of another kind.
func (s *Spec) covers(p pattern, entry lake.Entry) bool {
	format, extension := formatOf(entry.Name)
	relation := p.relate(entry.Name)
	if relation == matching && p[len(p)-1] == "*" {
		relation = below
	}
	return relation == matching || relation == below && (format == s.Format || extension == "")
}

// Path returns a local path without links, which can be read until the Set is closed. It fetches a remote file.
func (f *File) Path(ctx context.Context) (string, error) {
	if f.localPath == "" {
		if f.Admit != nil {
			if err := f.Admit(); err != nil {
				return "", err
			}
		}
		localPath, release, err := f.store.open(ctx, f.Entry)
		if err != nil {
			return "", fmt.Errorf("read %s: %w", f.Name, err)
		}
		f.localPath, f.release = localPath, release
	}
	return f.localPath, nil
}

// Open reads the file at Path, and nothing outside its source even if a link has taken its place since.
func (f *File) Open(ctx context.Context) (*os.File, error) {
	localPath, err := f.Path(ctx)
	if err != nil {
		return nil, err
	}
	opened, err := f.store.read(localPath)
	return opened, withoutPath(f.Name, err)
}

// Identity differs for files of differing content.
func (f *File) Identity() string { return f.URL + "\x00" + f.Version }

// Rename puts files' names in place of their local paths, and reports whether message had any.
func (s *Set) Rename(message string) (string, bool) {
	renamed := message
	for _, f := range s.Files {
		if read := cmp.Or(f.Copy, f.localPath); read != "" {
			renamed = strings.ReplaceAll(renamed, read, f.Name)
		}
	}
	return renamed, renamed != message
}

// Close lets go of the local copies.
func (s *Set) Close() {
	for _, f := range s.Files {
		if f.release != nil {
			f.release()
		}
	}
}
