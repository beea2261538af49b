package guard

import (
	"cmp"
	"slices"
	"strings"
)

// edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// edits are in order of position. One that starts inside an earlier one is void.
type edits []edit

func (es edits) sorted() edits {
	return slices.SortedStableFunc(slices.Values(es), func(a, b edit) int { return cmp.Compare(a.start, b.start) })
}

// apply returns sql[from:to] with the edits that lie in it.
func (es edits) apply(sql string, from, to int) string {
	var out strings.Builder
	for _, e := range es {
		if e.start >= from && e.end <= to {
			out.WriteString(sql[from:e.start])
			out.WriteString(e.text)
			from = e.end
		}
	}
	out.WriteString(sql[from:to])
	return out.String()
}

// original maps a position in the edited text to the text before the edits.
func (es edits) original(position int) int {
	done := 0
	for _, e := range es {
		switch {
		case e.start < done:
			continue
		case position < e.start:
			return position
		case position < e.start+len(e.text):
			return e.start
		}
		position += e.end - e.start - len(e.text)
		done = e.end
	}
	return position
}
