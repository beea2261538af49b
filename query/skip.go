package query

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/lake"
)

var lakeKinds = map[schema.Kind]lake.Kind{
	schema.BigInt: lake.Long, schema.Decimal: lake.Decimal, schema.Double: lake.Double,
	schema.Date: lake.Date, schema.Timestamp: lake.Timestamp, schema.String: lake.String,
}

// Condition is a Filter on a leaf, with values that the engine certainly compares as this package does.
// A row that fails it cannot affect the result.
type Condition struct {
	Path       []string // as the layout spells it
	Kind       schema.Kind
	Comparison Comparison // never Between
	Ranges     [][2]any   // each encloses one of the Filter's values, in the types of lake.Bounds
}

// conditionsOf reads times as UTC, and so gives no condition on them in another time zone.
func (in *inputs) conditionsOf(filters []Filter, columns []*schema.Field) []Condition {
	var usable []Condition
	for _, filter := range filters {
		path, leaf := findLeaf(columns, filter.Path)
		if leaf == nil || in.timeZone != "" && (leaf.Type.Kind == schema.Date || leaf.Type.Kind == schema.Timestamp) {
			continue
		}
		f := Condition{Path: path, Kind: leaf.Type.Kind, Comparison: filter.Comparison}
		for _, value := range filter.Values {
			if low, high := enclose(value, f.Kind); low != nil {
				f.Ranges = append(f.Ranges, [2]any{low, high})
			}
		}
		if len(f.Ranges) < len(filter.Values) {
			continue // one odd value can change how the engine compares all of them
		}
		if f.Comparison == Between {
			f.Comparison, f.Ranges = Equal, [][2]any{{f.Ranges[0][0], f.Ranges[1][1]}}
		}
		usable = append(usable, f)
	}
	return usable
}

func findLeaf(fields []*schema.Field, names []string) (path []string, leaf *schema.Field) {
	for _, name := range names {
		// Engines ignore the case of ASCII letters only.
		i := slices.IndexFunc(fields, func(field *schema.Field) bool { return equalFoldASCII(field.Name, name) })
		if i < 0 {
			return nil, nil
		}
		leaf = fields[i]
		path, fields = append(path, leaf.Name), leaf.Fields
	}
	return path, leaf
}

func equalFoldASCII(a, b string) bool {
	return slices.EqualFunc([]byte(a), []byte(b), func(a, b byte) bool {
		return a == b || a|0x20 == b|0x20 && 'a' <= a|0x20 && a|0x20 <= 'z'
	})
}

// enclose returns bounds on what the engine makes of a constant beside a column of this kind, or nil.
func enclose(value any, kind schema.Kind) (low, high any) {
	switch value := value.(type) {
	case json.Number:
		return encloseNumber(string(value), kind)
	case time.Time:
		if kind == schema.Date || kind == schema.Timestamp {
			return value, value
		}
	case string:
		if kind == schema.String {
			return value, value
		}
		if t, err := time.Parse(time.DateOnly, value); err == nil {
			return enclose(t, kind)
		}
		if t, err := time.Parse(time.RFC3339, value); err == nil && kind == schema.Timestamp {
			return t.Add(-time.Microsecond), t.Add(time.Microsecond)
		}
	}
	return nil, nil
}

func encloseNumber(text string, kind schema.Kind) (low, high any) {
	if kind == schema.BigInt {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, n
		}
		return nil, nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.Abs(f) > math.MaxFloat32 {
		return nil, nil
	}
	// The engine may go through a decimal or a double, and be off in the last places.
	slack := math.Abs(f)*1e-14 + 1e-37
	switch kind {
	case schema.Double:
		return f - slack, f + slack
	case schema.Decimal:
		return new(big.Rat).SetFloat64(f - slack), new(big.Rat).SetFloat64(f + slack)
	}
	return nil, nil
}

// excludes reports whether no row of a file can pass.
func (f Condition) excludes(layout *schema.Layout, stats *lake.Stats) bool {
	_, leaf := findLeaf(layout.Fields, f.Path)
	if leaf == nil || leaf.Type.Kind == schema.Null {
		return true // NULL passes no comparison
	}
	if stats == nil || leaf.Type.Kind != f.Kind {
		return false
	}
	bounds := stats.Column(lakeKinds[f.Kind], f.Path...)
	return bounds.Nulls == stats.Rows || !slices.ContainsFunc(f.Ranges, func(r [2]any) bool { return f.mayPass(bounds, r[0], r[1]) })
}

func (f Condition) mayPass(bounds lake.Bounds, low, high any) bool {
	switch f.Comparison {
	case Less:
		return bounds.Min == nil || compare(bounds.Min, high) < 0
	case LessOrEqual:
		return bounds.Min == nil || compare(bounds.Min, high) <= 0
	case Greater:
		return bounds.Max == nil || compare(bounds.Max, low) > 0
	case GreaterOrEqual:
		return bounds.Max == nil || compare(bounds.Max, low) >= 0
	}
	return (bounds.Min == nil || compare(bounds.Min, high) <= 0) && (bounds.Max == nil || compare(bounds.Max, low) >= 0)
}

// compare orders two values of one of the types of lake.Bounds.
func compare(a, b any) int {
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(a, b.(float64))
	case *big.Rat:
		return a.Cmp(b.(*big.Rat))
	case time.Time:
		return a.Compare(b.(time.Time))
	}
	return strings.Compare(a.(string), b.(string))
}
