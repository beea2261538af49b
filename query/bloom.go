package query

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/analytical/schema"
)

// exactValues returns the values that a passing row must hold one of, or nil if the condition is not that exact.
func (f Condition) exactValues() (values []parquet.Value) {
	if f.Comparison != Equal || f.Kind != schema.String && f.Kind != schema.BigInt {
		return nil
	}
	for _, r := range f.Ranges {
		if r[0] != r[1] {
			return nil
		}
		values = append(values, parquet.ValueOf(r[0]))
	}
	return values
}

// lacks reports whether the Bloom filters of a file prove that no row passes the condition.
func (f *footers) lacks(path string, condition Condition) (bool, error) {
	values := condition.exactValues()
	if values == nil {
		return false, nil
	}
	leaves, err := f.leavesOf(path)
	name := strings.Join(condition.Path, pathSeparator)
	column := slices.IndexFunc(leaves, func(leaf leafSummary) bool { return leaf.path == name && leaf.hasFilter })
	if column < 0 {
		return false, err
	}
	return withParquet(path, func(file *parquet.File) (bool, error) {
		for _, group := range file.RowGroups() {
			filter := group.ColumnChunks()[column].BloomFilter()
			if filter == nil {
				return false, nil
			}
			for _, value := range values {
				if present, err := filter.Check(value); present || err != nil {
					return false, err
				}
			}
		}
		return true, nil
	})
}
