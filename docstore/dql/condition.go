package dql

import (
	"bytes"
	"slices"

	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/docpath"
)

// Op is the form of a Condition.
type Op uint8

// The forms.
const (
	Always Op = iota // nothing is known
	And              // of Terms
	Or               // of Terms
	Match            // some value that value.Extract gives for Path has its key in one of Ranges
)

// Condition is a test of a stored document that an index can answer. It is necessary for a match, not sufficient.
type Condition struct {
	Op     Op
	Terms  []Condition // at least two, none of them Always or of the same Op
	Path   docpath.Path
	Ranges []Range       // sorted and disjoint; with none, no document matches
	Values []value.Value // if not nil, each of Ranges holds the key of just this value
}

// Range holds the keys with Low <= key < High, and also those keys with anything appended.
type Range struct{ Low, High []byte }

func (r Range) holds(key []byte) bool {
	return bytes.Compare(r.Low, key) <= 0 && bytes.Compare(key, r.High) < 0
}

// startingWith is the range of the keys that have a prefix.
func startingWith(prefix []byte) Range {
	high := bytes.Clone(prefix)
	for high[len(high)-1] == 0xFF {
		high = high[:len(high)-1]
	}
	high[len(high)-1]++
	return Range{prefix, high}
}

// kinds is the range of the keys from the first kind to the last.
func kinds(first, last value.Kind) Range {
	low, _ := first.KeyRange()
	_, high := last.KeyRange()
	return Range{low, high}
}

func matchRanges(path docpath.Path, ranges ...Range) Condition {
	ranges = slices.DeleteFunc(ranges, func(r Range) bool { return bytes.Compare(r.Low, r.High) >= 0 })
	// Extract passes over what is missing within an array.
	if len(path) == 0 || path.HasArray() && len(ranges) > 0 && ranges[0].holds(value.Value{}.AppendKey(nil)) {
		return Condition{}
	}
	return Condition{Op: Match, Path: path, Ranges: ranges}
}

func matchValues(path docpath.Path, values ...value.Value) Condition {
	if len(path) == 0 || slices.ContainsFunc(values, func(v value.Value) bool { return v.Size() > maxMatchBytes }) {
		return Condition{}
	}
	match := Condition{Op: Match, Path: path, Values: []value.Value{}}
	for _, v := range values {
		if v.Defined() {
			match.Ranges, match.Values = append(match.Ranges, startingWith(v.AppendKey(nil))), append(match.Values, v)
		}
	}
	return union([]Condition{match})
}

func allOf(terms []Condition) Condition {
	terms = slices.DeleteFunc(terms, func(term Condition) bool { return term.Op == Always })
	// Within an array, different elements may satisfy the terms.
	return join(And, terms, func(term Condition) bool { return !term.Path.HasArray() }, intersection)
}

func anyOf(terms []Condition) Condition {
	if slices.ContainsFunc(terms, func(term Condition) bool { return term.Op == Always }) {
		return Condition{}
	}
	return join(Or, terms, func(Condition) bool { return true }, union)
}

// join flattens terms, and merges those that match one path.
func join(op Op, terms []Condition, mergeable func(Condition) bool, merge func([]Condition) Condition) Condition {
	var alike [][]Condition
	byPath := map[string]int{}
	for _, term := range terms {
		parts := []Condition{term}
		if term.Op == op {
			parts = term.Terms
		}
		for _, part := range parts {
			if part.Op == Match && mergeable(part) {
				path := part.Path.String()
				if at, seen := byPath[path]; seen {
					alike[at] = append(alike[at], part)
					continue
				}
				byPath[path] = len(alike)
			}
			alike = append(alike, []Condition{part})
		}
	}
	joined := Condition{Op: op}
	for _, parts := range alike {
		if len(parts) > 1 {
			parts[0] = merge(parts)
		}
		joined.Terms = append(joined.Terms, parts[0])
	}
	switch len(joined.Terms) {
	case 0:
		return Condition{}
	case 1:
		return joined.Terms[0]
	}
	return joined
}

func union(matches []Condition) Condition {
	type entry struct {
		Range
		value value.Value
	}
	var entries []entry
	exact := true
	for _, match := range matches {
		exact = exact && match.Values != nil
		for i, r := range match.Ranges {
			if entries = append(entries, entry{Range: r}); exact {
				entries[len(entries)-1].value = match.Values[i]
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.Low, b.Low) })
	merged := Condition{Op: Match, Path: matches[0].Path}
	if exact {
		merged.Values = []value.Value{}
	}
	for _, e := range entries {
		if last := len(merged.Ranges) - 1; last >= 0 && merged.Ranges[last].holds(e.Low) {
			if bytes.Compare(e.High, merged.Ranges[last].High) > 0 {
				merged.Ranges[last].High = e.High
			}
		} else if merged.Ranges = append(merged.Ranges, e.Range); exact {
			merged.Values = append(merged.Values, e.value)
		}
	}
	return merged
}

// intersection halves its work, so that a long list is not walked once for every other term.
func intersection(matches []Condition) Condition {
	if len(matches) == 1 {
		return matches[0]
	}
	a, b := intersection(matches[:len(matches)/2]), intersection(matches[len(matches)/2:])
	if a.Values == nil {
		a, b = b, a
	}
	both := Condition{Op: Match, Path: a.Path, Values: a.Values[:0:0]}
	for i, j := 0, 0; i < len(a.Ranges) && j < len(b.Ranges); {
		common, other, at := a.Ranges[i], b.Ranges[j], i
		if bytes.Compare(other.Low, common.Low) > 0 {
			common.Low = other.Low
		}
		if bytes.Compare(other.High, common.High) < 0 {
			common.High = other.High
			j++
		} else {
			i++
		}
		if a.Values == nil && bytes.Compare(common.Low, common.High) < 0 {
			both.Ranges = append(both.Ranges, common)
		} else if a.Values != nil && common.holds(a.Ranges[at].Low) {
			both.Ranges, both.Values = append(both.Ranges, a.Ranges[at]), append(both.Values, a.Values[at])
		}
	}
	return both
}
