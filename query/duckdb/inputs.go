package duckdb

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/query/duckdb/mask"
)

// inputs implements scan.Inputs for a session. Each statement uses the session's own keys from the first on, so that
// one which comes again finds its views as they were. DuckDB plans a scan of files anew on each run, and so a kept
// statement reads the new files.
type inputs struct {
	table *mask.Table
	keys  []int64
	used  int
}

func (in *inputs) AddMask(deleted []*roaring.Bitmap) (int64, error) {
	return in.add(func(key int64) { in.table.Set(key, deleted) })
}

func (in *inputs) AddText(text string) (int64, error) {
	return in.add(func(key int64) { in.table.SetText(key, text) })
}

func (in *inputs) add(set func(key int64)) (int64, error) {
	if in.used == len(in.keys) {
		key, err := in.table.Take()
		if err != nil {
			return 0, err
		}
		in.keys = append(in.keys, key)
	}
	key := in.keys[in.used]
	in.used++
	set(key)
	return key, nil
}

// clear follows each statement.
func (in *inputs) clear() {
	for _, key := range in.keys[:in.used] {
		in.table.Clear(key)
	}
	in.used = 0
}

func (in *inputs) close() { in.table.Return(in.keys) }
