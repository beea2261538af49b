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

// leafSummary describes one column over all row groups of a file.
type leafSummary struct {
	path      string
	bytes     int64 // compressed
	hasFilter bool  // a Bloom filter
}

// footers remembers the summaries of files' columns.
type footers struct {
	mu            sync.Mutex
	recent, older map[string][]leafSummary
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
	leaves, err := f.leavesOf(path)
	var total int64
	for _, leaf := range leaves {
		if used.cover(leaf.path) {
			total += leaf.bytes
		}
	}
	return total, err
}

func (f *footers) leavesOf(path string) ([]leafSummary, error) { return f.leavesByKey(path, path) }

// leavesByKey takes a key that is never used again for other content.
func (f *footers) leavesByKey(key, path string) ([]leafSummary, error) {
	f.mu.Lock()
	leaves, isRecent := f.recent[key]
	if !isRecent {
		leaves = f.older[key]
	}
	f.mu.Unlock()
	if isRecent {
		return leaves, nil
	}
	if leaves == nil {
		var err error
		if leaves, err = withParquet(path, summarize); err != nil {
			return nil, err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.recent == nil || f.leaves > maxCachedLeaves {
		f.older, f.recent, f.leaves = f.recent, map[string][]leafSummary{}, 0
	}
	f.recent[key] = leaves
	f.leaves += len(leaves)
	return leaves, nil
}

func summarize(file *parquet.File) ([]leafSummary, error) {
	var leaves []leafSummary
	for _, path := range file.Schema().Columns() {
		leaves = append(leaves, leafSummary{path: strings.Join(path, pathSeparator)})
	}
	for _, group := range file.Metadata().RowGroups {
		for i := range min(len(group.Columns), len(leaves)) {
			leaves[i].bytes += group.Columns[i].MetaData.TotalCompressedSize
			leaves[i].hasFilter = group.Columns[i].MetaData.BloomFilterOffset > 0
		}
	}
	return leaves, nil
}

// withParquet opens a file by its footer alone.
func withParquet[T any](path string, use func(*parquet.File) (T, error)) (result T, err error) {
	defer func() {
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err // users see no paths
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return result, err
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return result, err
	}
	return use(opened)
}
