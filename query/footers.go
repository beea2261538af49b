package query

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/analytical/schema"
)

// maxCachedLeaves bounds each of the two generations of a footers cache.
const maxCachedLeaves = 1 << 16

// leafSize is the compressed size of one column over all row groups of a file.
type leafSize struct {
	path  string
	bytes int64
}

// footers remembers the sizes of files' columns. A file's name is never used again for other content.
type footers struct {
	mu            sync.Mutex
	recent, older map[string][]leafSize
	leaves        int // in recent
}

// pathSeparator occurs in no column's name.
const pathSeparator = "\x00"

// usedPaths is the set of columns and fields that a statement uses whole.
type usedPaths map[string]bool

func (paths usedPaths) add(prefix string, fields []*schema.Field, use *Use) {
	for _, field := range fields {
		if inner, innerUse := use.Field(field.Name).Within(field); innerUse != nil {
			paths.add(prefix+field.Name+pathSeparator, inner, innerUse)
		} else {
			paths[prefix+field.Name] = true
		}
	}
}

func (paths usedPaths) cover(leaf string) bool {
	for !paths[leaf] {
		end := strings.LastIndex(leaf, pathSeparator)
		if end < 0 {
			return false
		}
		leaf = leaf[:end]
	}
	return true
}

// usedBytes is the size of the used columns of a file.
func (f *footers) usedBytes(path string, used usedPaths) (int64, error) {
	if len(used) == 0 {
		return 0, nil
	}
	leaves, err := f.sizes(path)
	var total int64
	for _, leaf := range leaves {
		if used.cover(leaf.path) {
			total += leaf.bytes
		}
	}
	return total, err
}

func (f *footers) sizes(path string) ([]leafSize, error) {
	f.mu.Lock()
	leaves, isRecent := f.recent[path]
	if !isRecent {
		leaves = f.older[path]
	}
	f.mu.Unlock()
	if isRecent {
		return leaves, nil
	}
	if leaves == nil {
		var err error
		if leaves, err = readSizes(path); err != nil {
			if failed, ok := errors.AsType[*fs.PathError](err); ok {
				err = failed.Err // users see no paths
			}
			return nil, err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.recent == nil || f.leaves > maxCachedLeaves {
		f.older, f.recent, f.leaves = f.recent, map[string][]leafSize{}, 0
	}
	f.recent[path] = leaves
	f.leaves += len(leaves)
	return leaves, nil
}

func readSizes(path string) ([]leafSize, error) {
	file, err := os.Open(path) //nolint:gosec // a file of a snapshot
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	var leaves []leafSize
	for _, path := range opened.Schema().Columns() {
		leaves = append(leaves, leafSize{path: strings.Join(path, pathSeparator)})
	}
	for _, group := range opened.Metadata().RowGroups {
		for i := range min(len(group.Columns), len(leaves)) {
			leaves[i].bytes += group.Columns[i].MetaData.TotalCompressedSize
		}
	}
	return leaves, nil
}
