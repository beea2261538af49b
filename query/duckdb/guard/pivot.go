package guard

// pivotValues gives a list of values to each PIVOT column that has none. DuckDB would find the values with a query
// of its own over the same source, and cannot serialize that.
func pivotValues(ts tokens) edits {
	var inserted edits
	type pivot struct {
		depth             int
		inColumns, listed bool
	}
	var open []pivot
	for i := 0; i <= len(ts); i++ {
		t := ts.at(i)
		for len(open) > 0 && t.depth <= open[len(open)-1].depth {
			p := &open[len(open)-1]
			ends := t.depth < p.depth || t.is("", ";") ||
				p.inColumns && t.is("using", "group", "order", "limit", "offset", "union", "except", "intersect")
			if p.inColumns && (ends || t.is(",")) {
				if !p.listed {
					inserted = append(inserted, edit{ts[i-1].end, ts[i-1].end, " IN (NULL)"})
				}
				p.listed = false
			}
			if !ends {
				p.listed = p.listed || p.inColumns && t.is("in")
				p.inColumns = p.inColumns || t.is("on")
				break
			}
			open = open[:len(open)-1]
		}
		if t.is("pivot", "pivot_wider") {
			open = append(open, pivot{depth: t.depth})
		}
	}
	return inserted
}
