package find

import (
	"math"
	"slices"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/secondary"
)

// plan is how a page's documents are found.
type plan struct {
	keyPrefix  string // of every partition key in the request's scope
	partitions partitions
	composites []secondary.Spec

	selection *selection
	// walk is an index in the order of the rows, if reading along it beats reading the whole selection.
	walk *access
	// If sifts, the walk passes over what is not selected, once it has read patience documents in vain.
	sifts    bool
	patience int64

	wanted       []secondary.Spec // indexes that would make a better plan
	worthWaiting bool
}

func (e *execution) makePlan() error {
	p, definition := &e.plan, &e.reader.Container.Definition
	p.keyPrefix = definition.Key.Prefix(e.request.Scope.Key)
	switch {
	case e.query.NoFrom || e.counts():
		return nil
	case e.options.Scan:
		p.selection = e.under(&partitions{keys: []docstore.PartitionKey{""}})
		return nil
	}
	terms := conjuncts(e.query.Filter)
	p.partitions, p.composites = e.findPartitions(terms), definition.CompositeIndexes()
	scope := e.under(&p.partitions)
	if p.partitions.narrows() {
		limit := e.options.Few
		if p.partitions.ids != nil {
			limit = math.MaxInt64
		}
		var err error
		if p.selection, err = upTo(scope, limit); p.selection != nil || err != nil {
			return err
		}
	}
	filtered, lacking, err := e.filter(terms, p.partitions.paths)
	if err == nil && e.request.Scope.End != "" && !p.partitions.narrows() {
		filtered, lacking, err = e.inKeyRange(filtered, lacking)
	}
	if p.selection = filtered; err != nil || filtered != nil && filtered.size <= e.options.Few {
		return err
	}
	p.wanted, p.worthWaiting = lacking, len(lacking) > 0
	return e.planLarge(terms, scope)
}

// planLarge plans for a selection that may be much larger than a page.
func (e *execution) planLarge(terms []dql.Condition, scope *selection) (err error) {
	p, filtered := &e.plan, e.plan.selection
	walk, lacking, err := e.bestWalk(terms)
	if err != nil {
		return err
	}
	withinScope := !p.partitions.narrows() || p.partitions.single() && walk != nil && len(walk.prefix) > 0
	switch {
	case !withinScope:
		if scope, err = upTo(scope, math.MaxInt64); err != nil {
			return err
		}
		p.selection = allOf(scope, filtered)
	case walk != nil && (filtered == nil || walk.size < filtered.size):
		p.selection = allOf(e.through(walk), filtered)
	case filtered == nil:
		p.selection = scope
	}
	if walk != nil && e.walkIsBetter(walk) {
		p.walk, p.sifts = walk, filtered != nil || !withinScope
		if withinScope {
			p.patience = p.selection.size / refsPerRead
		}
	}
	// Sorting versions by their creation reads no document, so that is good enough for longer.
	if lacking != nil && p.wanted == nil && (e.ordered() || p.selection.size > refsPerRead*e.options.Few) {
		p.wanted, p.worthWaiting = lacking, e.ordered()
	}
	// Building goes through the whole container, which takes far longer than reading a small part of it.
	p.worthWaiting = p.worthWaiting && p.selection.size*refsPerRead >= e.reader.Documents
	return nil
}

// walkIsBetter compares the costs in entries of an index, taking the selection to be spread evenly over the walk.
func (e *execution) walkIsBetter(walk *access) bool {
	selected := float64(max(e.plan.selection.size, 1))
	if float64(walk.size) <= selected {
		return true
	}
	rows := min(float64(e.toSkip())+float64(e.pageRows()), selected)
	walking := rows * float64(walk.size) / selected
	if e.ordered() {
		return walking < (selected-rows)*refsPerRead
	}
	return walking*refsPerRead < selected
}

// bestWalk returns the shortest of the ready indexes that have the order of the rows, and one that would be shorter.
func (e *execution) bestWalk(terms []dql.Condition) (best *access, lacking []secondary.Spec, err error) {
	order, possible := e.orderColumns()
	if !possible {
		return nil, nil, nil
	}
	for _, spec := range e.walks(order, terms) {
		b, leading := e.boundsOf(spec, terms), len(spec)-len(order)
		if leading < 0 || len(b.fixed) < leading || !spec[leading:].Equal(order) || !e.allows(spec) {
			continue
		}
		a, err := e.open(spec, b)
		switch {
		case err != nil:
			return nil, nil, err
		case a == nil && best == nil && lacking == nil:
			lacking = []secondary.Spec{spec}
		case a != nil && (best == nil || a.size < best.size):
			best, a.prefix = a, slices.Concat(b.fixed[:leading]...)
		}
	}
	return best, lacking, nil
}

// orderColumns returns the last columns of an index that has the order of the rows.
func (e *execution) orderColumns() (order secondary.Spec, possible bool) {
	for _, by := range e.query.OrderBy {
		if len(by.Path) == 0 || by.Path.HasArray() {
			return nil, false
		}
		order = append(order, secondary.Column{Path: by.Path, Descending: by.Descending})
	}
	return order.Ascending(), !e.whole()
}

// walks lists the indexes that may end in these columns, the likely best first.
func (e *execution) walks(order secondary.Spec, terms []dql.Condition) []secondary.Spec {
	specs := slices.Clone(e.plan.composites)
	if e.plan.partitions.single() {
		return append(specs, append(secondary.Spec{{}}, order...))
	}
	for _, term := range terms {
		if spec := (secondary.Spec{{Path: term.Path}}); len(order) == 0 && len(term.Values) == 1 && e.reader.Index(spec) != nil {
			specs = append(specs, spec)
		}
	}
	return append(specs, order)
}
