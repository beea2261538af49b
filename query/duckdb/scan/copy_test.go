package scan_test

import (
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/scan"
)

type noInputs struct{}

func (noInputs) AddMask([]*roaring.Bitmap) (int64, error) { return 0, nil }
func (noInputs) AddText(string) (int64, error)            { return 0, nil }

func TestCover(t *testing.T) {
	layout := schema.NewState().Layout()
	file := func(id string, deleted ...uint32) query.File {
		f := query.File{ID: id, Layout: layout, Rows: 10}
		if deleted != nil {
			f.Deleted = roaring.BitmapOf(deleted...)
		}
		return f
	}
	type files = []query.File
	_, copied, err := scan.Flatten(&query.Relation{Files: files{file("a", 1, 2), file("b")}}, nil, noInputs{})
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		read, skipped   files
		masked, missing int64
	}{
		"the same":                    {read: files{file("b"), file("a", 1, 2)}},
		"more deletions":              {read: files{file("a", 1, 2, 3), file("b", 0)}, masked: 2},
		"a file was rewritten":        {read: files{file("a", 1, 2), file("c", 0)}, masked: 10, missing: 9},
		"from before the deletions":   {read: files{file("a"), file("b")}, masked: 8, missing: 10},
		"as many deletions, but not":  {read: files{file("a", 1, 3), file("b")}, masked: 8, missing: 8},
		"skipped files need no scans": {read: files{file("b")}, skipped: files{file("a", 1, 2), file("c")}},
	} {
		if cover := copied.Cover(&query.Relation{Files: c.read, Skipped: c.skipped}); cover.Masked != c.masked || cover.Missing != c.missing {
			t.Errorf("%s: %d masked and %d missing", name, cover.Masked, cover.Missing)
		}
	}
}
