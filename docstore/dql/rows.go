package dql

import (
	"bytes"
	"slices"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/syntax"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

// Functions here that yield return false if yield did.

// bindings sets the aliases to every combination of the sources' values, from the given source on, and yields
// for those that pass WHERE.
func (p *plan) bindings(r *Run, from int, yield func() bool) bool {
	if from == len(p.sources) {
		return p.where != nil && !p.where(r).Bool() || yield()
	}
	src := &p.sources[from]
	bind := func(v value.Value) bool {
		r.context.Step(1)
		r.context.Take(v)
		scratch := r.context.Scratch
		r.slots[src.slot] = v
		more := p.bindings(r, from+1, yield)
		r.context.Scratch = scratch
		return more
	}
	take := func(v value.Value) bool {
		if !src.iterate {
			return !v.Defined() || bind(v)
		}
		for element := range v.Elements() {
			if !bind(element) {
				return false
			}
		}
		return true
	}
	if src.rows != nil {
		return src.rows.results(r, take)
	}
	return take(src.of(r))
}

// rows yields a row for each binding of a plan that is not grouped.
func (p *plan) rows(r *Run, yield func(Row) bool) bool {
	return p.bindings(r, 0, func() bool { return p.project(r, nil, yield) })
}

// project yields the row of the current binding or group, if it is defined. Its sort key ends in tieBreak.
func (p *plan) project(r *Run, tieBreak []byte, yield func(Row) bool) bool {
	v := p.projection.eval(r)
	if !v.Defined() {
		return true
	}
	if p == r.query.plan {
		work.Spellable(v)
	}
	// Subqueries put their keys after this one, and take them off again.
	base := len(r.sortKey)
	for _, key := range p.order {
		by := key.eval(r)
		start := len(r.sortKey)
		r.sortKey = r.context.Key(r.sortKey, by)
		for i := start; key.descending && i < len(r.sortKey); i++ {
			r.sortKey[i] = ^r.sortKey[i]
		}
	}
	r.sortKey = append(r.sortKey, tieBreak...)
	more := yield(Row{v, r.sortKey[base:]})
	r.sortKey = r.sortKey[:base]
	return more
}

// keep copies a row that must outlast its binding.
func (r *Run) keep(row Row) Row {
	size := row.Value.Size() + len(row.SortKey)
	r.context.Step(16 + size/8) // with its share of a sort
	r.context.Keep(size + work.EntryBytes)
	return Row{row.Value.Clone(), bytes.Clone(row.SortKey)}
}

// sorted collects rows and yields them by their keys.
func (r *Run) sorted(rows func(yield func(Row) bool), yield func(Row) bool) {
	var kept []Row
	rows(func(row Row) bool {
		kept = append(kept, r.keep(row))
		return true
	})
	slices.SortStableFunc(kept, func(a, b Row) int { return bytes.Compare(a.SortKey, b.SortKey) })
	for _, row := range kept {
		if !yield(row) {
			return
		}
	}
}

// arrange applies ORDER BY, DISTINCT, OFFSET and LIMIT.
func (p *plan) arrange(r *Run, rows func(yield func(Row) bool), yield func(Row) bool) bool {
	var seen *work.Set
	if p.distinct {
		seen = r.context.Set()
	}
	skip, left, more := p.offset, p.limit, true
	pass := func(row Row) bool {
		if seen != nil && !seen.Add(row.Value) {
			return true
		}
		if skip--; skip >= 0 {
			return true
		}
		left--
		more = yield(row)
		return more && left != 0
	}
	switch {
	case left == 0:
	case len(p.order) > 0:
		r.sorted(rows, pass)
	default:
		rows(pass)
	}
	return more
}

// results yields the values of a subquery, with all its clauses applied.
func (p *plan) results(r *Run, yield func(value.Value) bool) bool {
	r.context.Step(4)
	emit := func(row Row) bool { return yield(row.Value) }
	switch {
	case !p.spans():
		return p.rows(r, emit)
	case p == r.query.spanning:
		return p.arrange(r, r.spanned.renewing, func(row Row) bool {
			r.renew()
			return emit(row)
		})
	}
	// What the subquery keeps ends with it, but not what the receiver of its rows keeps.
	kept := r.context.Kept
	more := p.arrange(r, func(yield func(Row) bool) {
		if !p.grouped {
			p.rows(r, yield)
			return
		}
		groups := collector{plan: p, run: r}
		groups.add()
		groups.rows(yield)
	}, func(row Row) bool {
		before := r.context.Kept
		more := emit(row)
		kept += r.context.Kept - before
		return more
	})
	r.context.Kept = kept
	return more
}

func (p *plan) array(r *Run) value.Value {
	array := r.context.Array()
	size := 0
	p.results(r, func(v value.Value) bool {
		array.Add(v)
		size += v.Size()
		r.context.Keep(v.Size()) // each binding sets Scratch back
		return true
	})
	r.context.Kept -= size
	r.context.Reserve(size)
	return array.Value()
}

// scalar is the value of a subquery in parentheses, or of FIRST or LAST.
func (p *plan) scalar(r *Run, n *syntax.Node, text string) (result value.Value) {
	p.results(r, func(v value.Value) bool {
		if result.Defined() && n.Name == "" {
			work.Fail(syntax.ErrorAt(text, n.Pos, "this subquery has more than one row; wrap it in ARRAY, EXISTS or FIRST, or JOIN it"))
		}
		result = v
		return n.Name != "FIRST"
	})
	r.context.Reserve(result.Size())
	return result
}
