// Package nearby finds the names that a user may have meant.
package nearby

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxNames = 3
	maxRunes = 128 // later characters are not compared
)

// Names returns up to three candidates that contain wanted or are a few typing errors from it, the nearest first.
func Names(wanted string, candidates []string) []string {
	wanted = strings.ToLower(wanted)
	distances := map[string]int{}
	var near []string
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		_, seen := distances[candidate]
		distances[candidate] = distance(wanted, lower)
		if !seen && (distances[candidate] <= min((len(wanted)+1)/3, 3) || len(wanted) > 2 && strings.Contains(lower, wanted)) {
			near = append(near, candidate)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return near[:min(len(near), maxNames)]
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(from, to string) int {
	a, b := []rune(from), []rune(to)
	a, b = a[:min(len(a), maxRunes)], b[:min(len(b), maxRunes)]
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			substitution := previous[j]
			if a[i] != b[j] {
				substitution++
			}
			row[j+1] = min(substitution, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// Hint is `; did you mean "a" or "b"?` for the names near wanted, or fallback if there are none.
func Hint(wanted string, candidates []string, fallback string) string {
	near := Names(wanted, candidates)
	if len(near) == 0 {
		return fallback
	}
	return `; did you mean "` + strings.Join(near, `" or "`) + `"?`
}
