package analytical

import (
	"context"
	"runtime"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/sync/errgroup"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
)

// standIn is a local file with some columns of a stale file, shredded anew from its _doc, row for row.
type standIn struct {
	file *dataFile
	// blank are the rows that were deleted when it was made. They hold no values, since theirs may fit no column.
	blank *roaring.Bitmap
}

// filesFor returns, for each part, a file with its rows that reads right for the columns; nil means all.
// The files live as long as the image.
func (img *image) filesFor(ctx context.Context, columns []string) ([]*dataFile, error) {
	files := make([]*dataFile, len(img.parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), syncWorkers))
	layout := img.layout()
	for i, p := range img.parts {
		if p.file.layout.Load() != nil && p.file.fingerprint == layout.Fingerprint() {
			files[i] = p.file
			continue
		}
		group.Go(func() (err error) {
			files[i], err = p.fileFor(ctx, layout, columns)
			return err
		})
	}
	return files, group.Wait()
}

func (p part) fileFor(ctx context.Context, layout *schema.Layout, columns []string) (*dataFile, error) {
	stale, err := p.file.staleColumns(ctx, layout)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(stale, func(name string) bool { return columns == nil || slices.Contains(columns, name) }) {
		return p.file, nil
	}
	if err := p.file.loading.acquire(ctx); err != nil {
		return nil, err
	}
	defer p.file.loading.release()
	wanted, deleted := layout.Project(columns), p.deleted
	if deleted == nil {
		deleted = roaring.New()
	}
	for _, s := range p.file.standIns {
		if s.serves(wanted, deleted) {
			return s.file, nil
		}
	}
	file, err := p.file.folder.write(p.blankedRows(ctx), form{layout: wanted, purpose: shred.ForSync})
	if err != nil {
		return nil, err
	}
	p.file.standIns = append(p.file.standIns, standIn{file: file, blank: deleted})
	return file, nil
}

// serves reports whether the stand-in has every wanted column as it is now, and every row that is not deleted.
func (s standIn) serves(wanted *schema.Layout, deleted *roaring.Bitmap) bool {
	names := make([]string, len(wanted.Fields))
	for i, field := range wanted.Fields {
		names[i] = field.Name
	}
	return s.file.layout.Load().Project(names).Fingerprint() == wanted.Fingerprint() &&
		s.blank.AndCardinality(deleted) == s.blank.GetCardinality()
}

// blankedRows yields every row of the part's file, with an empty document in place of each deleted one.
func (p part) blankedRows(ctx context.Context) rowSource {
	blank := []byte(`{}`)
	return func(yield func(shred.Row, error) bool) {
		err := p.eachRow(ctx, func(row shred.Row, deleted bool) bool {
			if deleted {
				row.ID, row.Doc = nil, blank
			}
			return yield(row, nil)
		})
		if err != nil {
			yield(shred.Row{}, err)
		}
	}
}
