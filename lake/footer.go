package lake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// DefaultStatsColumns is the number of leaves that get statistics unless StatsOptions says otherwise.
	DefaultStatsColumns = 64

	maxBoundBytes = 64
)

// StatsOptions choose the leaves that get statistics. Those inside lists never do.
type StatsOptions struct {
	Skip       []string   // top-level columns that get none
	Always     [][]string // paths of leaves that get them beyond MaxColumns, such as those the rows are ordered by
	MaxColumns int        // the first so many get them
}

// ReadStats takes the statistics of a local Parquet file from its footer.
func ReadStats(localPath string, options StatsOptions) (*Stats, error) {
	f, err := os.Open(localPath)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(f, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("read the footer of %s: %w", localPath, err)
	}
	stats := statsJSON{Rows: file.NumRows(), Min: map[string]any{}, Max: map[string]any{}, Nulls: map[string]any{}}
	room := cmp.Or(options.MaxColumns, DefaultStatsColumns)
	for _, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		if leaf.MaxRepetitionLevel > 0 || slices.Contains(options.Skip, path[0]) {
			continue
		}
		if room--; room >= 0 || slices.ContainsFunc(options.Always, func(p []string) bool { return slices.Equal(p, path) }) {
			leaf.Path = path // Lookup gives only its last name
			stats.addLeaf(file.Metadata().RowGroups, leaf)
		}
	}
	text, err := json.Marshal(stats)
	if err != nil {
		return nil, err
	}
	return &Stats{Rows: stats.Rows, text: string(text)}, nil
}

func (s *statsJSON) addLeaf(groups []format.RowGroup, leaf parquet.LeafColumn) {
	typ := leaf.Node.Type()
	var nulls int64
	var values []parquet.Value
	bounded := true
	for i := range groups {
		chunk := &groups[i].Columns[leaf.ColumnIndex].MetaData
		footer := &chunk.Statistics
		nulls += footer.NullCount
		if footer.NullCount == chunk.NumValues {
			continue
		}
		if footer.MinValue == nil || footer.MaxValue == nil {
			bounded = false
			continue
		}
		values = append(values, typ.Kind().Value(footer.MinValue), typ.Kind().Value(footer.MaxValue))
	}
	insert(s.Nulls, leaf.Path, nulls)
	if !bounded || len(values) == 0 || slices.ContainsFunc(values, isNotFinite) {
		return
	}
	// Some readers take one bound without the other for a column of nulls.
	low, high := deltaBound(typ, slices.MinFunc(values, typ.Compare), down), deltaBound(typ, slices.MaxFunc(values, typ.Compare), up)
	if low != nil && high != nil {
		insert(s.Min, leaf.Path, low)
		insert(s.Max, leaf.Path, high)
	}
}

func isNotFinite(v parquet.Value) bool {
	return v.Kind() == parquet.Double && (math.IsInf(v.Double(), 0) || math.IsNaN(v.Double()))
}

func insert(tree map[string]any, path []string, value any) {
	for _, name := range path[:len(path)-1] {
		if tree[name] == nil {
			tree[name] = map[string]any{}
		}
		tree = tree[name].(map[string]any)
	}
	tree[path[len(path)-1]] = value
}

// rounding is the way in which a bound may move when it cannot be written exactly.
type rounding int

const (
	down rounding = iota
	up
)

// deltaBound returns the JSON value that bounds v, or nil if there is none.
func deltaBound(typ parquet.Type, v parquet.Value, direction rounding) any {
	var logical format.LogicalTypeValue
	if annotation := typ.LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *format.StringType, *format.JsonType:
		return stringBound(string(v.ByteArray()), direction)
	case *format.DecimalType:
		return decimalBound(v, int(logical.Scale))
	case *format.DateType:
		return timeBound(time.Unix(int64(v.Int32())*24*60*60, 0), time.DateOnly)
	case *format.TimestampType:
		if _, ok := logical.Unit.Value.(*format.MicroSeconds); !ok {
			return nil
		}
		t := time.UnixMicro(v.Int64())
		if direction == up {
			t = t.Add(time.Millisecond - time.Microsecond)
		}
		return timeBound(t, "2006-01-02T15:04:05.000Z")
	}
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Int64:
		return v.Int64()
	case parquet.Double:
		return v.Double()
	}
	return nil
}

func timeBound(t time.Time, layout string) any {
	if t = t.UTC(); t.Year() < 1 || t.Year() > 9999 {
		return nil
	}
	return t.Format(layout)
}

func decimalBound(v parquet.Value, scale int) json.Number {
	unscaled := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		unscaled.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		unscaled.SetInt64(v.Int64())
	default: // big-endian two's complement
		b := v.ByteArray()
		if unscaled.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return json.Number(new(big.Rat).SetFrac(unscaled, divisor).FloatString(scale))
}

// stringBound shortens s to valid UTF-8. A prefix is a lower bound; with its last character raised, an upper one.
func stringBound(s string, direction rounding) any {
	end := 0
	for end < len(s) {
		r, size := utf8.DecodeRuneInString(s[end:])
		if r == utf8.RuneError && size == 1 || end+size > maxBoundBytes {
			break
		}
		end += size
	}
	if end == len(s) || direction == down {
		return s[:end]
	}
	for prefix := []rune(s[:end]); len(prefix) > 0; prefix = prefix[:len(prefix)-1] {
		last := &prefix[len(prefix)-1]
		if *last++; utf8.ValidRune(*last) {
			return string(prefix)
		}
	}
	return nil
}
