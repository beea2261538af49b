package analytical

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

// Point is all containers at one point of the log.
type Point struct {
	all    *Tables
	view   View
	closed chan struct{}

	// Guarded by Tables.mu.
	held     map[uint64]*image   // for each container, an image at or below its position
	images   map[imageKey]*image // those that have been asked for
	releases []func()
}

// Snapshot is the rows of one container.
type Snapshot struct {
	Layout *schema.Layout // of all columns, not only the asked ones
	Files  []File
}

// File is a Parquet file that reads right for the columns that were asked for: its Layout may lack some of them, or
// some of their fields, but has none with another type.
type File struct {
	Layout      *schema.Layout
	Rows, Bytes int64           // Rows counts deleted ones too
	Deleted     *roaring.Bitmap // row numbers; nil if none
	Stats       *lake.Stats
	Name        string // within the table's folder in the lake; empty for a local file

	point *Point
	table *table
	file  *dataFile
}

// ID is the same in every snapshot that has the file, and no other file of the container has it.
func (f File) ID() string { return cmp.Or(f.Name, f.file.local) }

// Path returns a local path that can be read until the point is closed. It fetches a remote file.
func (f File) Path(ctx context.Context) (string, error) {
	path, done, err := f.file.open(ctx)
	if err == nil {
		f.point.onClose(done)
		_, err = os.Stat(path)
	}
	if f.file.stored != nil && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.NotFound)) {
		f.table.edit(func() { f.table.readAt, f.table.checkedTerm = time.Time{}, nil })
		return "", fault.New(fault.Unavailable, "the file %s of %s is missing from the lake: run the query again; "+
			"if it fails again, move %s away to have the table built anew", f.Name, f.table.name, f.table.folder.lake.Location())
	}
	return path, err
}

// Begin returns a point that holds every write acknowledged before the call. It must be closed.
func (ts *Tables) Begin(ctx context.Context) (*Point, error) {
	if err := ts.config.Source.Barrier(ctx); err != nil {
		return nil, err
	}
	p := &Point{all: ts, closed: make(chan struct{}), held: map[uint64]*image{}, images: map[imageKey]*image{}}
	// Under the lock, no head can pass the view before the point is known.
	ts.mu.Lock()
	defer ts.mu.Unlock()
	p.view = ts.config.Source.View()
	ts.points[p] = struct{}{}
	return p, nil
}

// Containers lists the containers that exist at the point.
func (p *Point) Containers() []Container { return p.view.Containers() }

// Close releases the point's files. Closing it again does nothing.
func (p *Point) Close() {
	p.all.mu.Lock()
	_, open := p.all.points[p]
	delete(p.all.points, p)
	p.all.mu.Unlock()
	if !open {
		return
	}
	for _, release := range p.releases {
		release()
	}
	for _, img := range p.held {
		img.release()
	}
	close(p.closed)
}

// onClose has release called when the point is closed, which may be now.
func (p *Point) onClose(release func()) {
	p.all.mu.Lock()
	_, open := p.all.points[p]
	if open {
		p.releases = append(p.releases, release)
	}
	p.all.mu.Unlock()
	if !open {
		release()
	}
}

// Layout returns a container's columns.
func (p *Point) Layout(ctx context.Context, containerID uint64, at At) (*schema.Layout, error) {
	_, img, err := p.image(ctx, containerID, at)
	if err != nil {
		return nil, err
	}
	return img.layout(), nil
}

// Columns describes a container's columns, with the reasons for their types and names.
func (p *Point) Columns(ctx context.Context, containerID uint64, at At) ([]schema.Column, error) {
	_, img, err := p.image(ctx, containerID, at)
	if err != nil {
		return nil, err
	}
	return img.state.Columns(), nil
}

// Snapshot returns a container's files. columns are the top-level names that will be read; nil means all.
func (p *Point) Snapshot(ctx context.Context, containerID uint64, at At, columns []string) (*Snapshot, error) {
	t, img, err := p.image(ctx, containerID, at)
	if err != nil {
		return nil, err
	}
	files, err := img.filesFor(ctx, columns)
	if err != nil {
		return nil, fmt.Errorf("prepare the files of %s: %w", t.name, explainFullDisk(err))
	}
	snapshot := &Snapshot{Layout: img.layout(), Files: make([]File, len(files))}
	for i, f := range files {
		snapshot.Files[i] = File{
			Layout: f.layout.Load(), Rows: f.stats.Rows, Bytes: f.bytes, Deleted: img.parts[i].deleted, Stats: f.stats,
			point: p, table: t, file: f,
		}
		if f.stored != nil {
			snapshot.Files[i].Name = f.stored.Path
		}
	}
	return snapshot, nil
}

// image returns a container's image, which the point holds until it is closed.
func (p *Point) image(ctx context.Context, containerID uint64, at At) (*table, *image, error) {
	c, err := findContainer(p.view, containerID)
	if err != nil {
		return nil, nil, err
	}
	t := p.all.table(c)
	settings, err := t.syncedSettings(c)
	if err != nil {
		return nil, nil, err
	}
	key := at.key(containerID)
	var img *image
	t.edit(func() { img = p.images[key] })
	if img != nil {
		return t, img, nil
	}
	if at == (At{}) {
		img, err = t.present(ctx, p, c, settings)
	} else {
		img, err = t.travel(ctx, at, p.view.Epoch(), settings)
	}
	if err != nil {
		return nil, nil, explainFullDisk(err)
	}
	p.onClose(img.release)
	t.edit(func() {
		if p.images[key] == nil {
			p.images[key] = img
		}
		img = p.images[key]
	})
	return t, img, nil
}

func explainFullDisk(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return fault.New(fault.DiskFull, "the data disk has no room for the changes that the lake lacks: free some space, and run the query again")
	}
	return err
}

// awaitOpenPoints returns once the points that are open now have been closed.
func (ts *Tables) awaitOpenPoints(ctx context.Context) error {
	ts.mu.Lock()
	open := slices.Collect(maps.Keys(ts.points))
	ts.mu.Unlock()
	for _, p := range open {
		select {
		case <-p.closed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
