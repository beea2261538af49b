package find

import (
	"cmp"
	"slices"

	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/secondary"
	"github.com/freshetdb/freshet/internal/docpath"
)

// access is the part of an index that holds every version that matches.
type access struct {
	index  *secondary.View
	ranges []secondary.Range
	size   int64
	prefix []byte // of a walk: the values of the columns before those of ORDER BY
}

// conjuncts returns the conditions that must all hold.
func conjuncts(c dql.Condition) []dql.Condition {
	switch c.Op {
	case dql.Always:
		return nil
	case dql.And:
		return c.Terms
	}
	return []dql.Condition{c}
}

func termOn(terms []dql.Condition, path docpath.Path) *dql.Condition {
	for i, term := range terms {
		if term.Op == dql.Match && slices.Equal(term.Path, path) {
			return &terms[i]
		}
	}
	return nil
}

// bounds is what a filter says about an index.
type bounds struct {
	fixed  [][]byte // the values of the first columns, as far as each has only one
	ranges []secondary.Range
	bound  int // how many columns the ranges restrict
}

func (e *execution) boundsOf(spec secondary.Spec, terms []dql.Condition) (b bounds) {
	for _, column := range spec {
		var only []byte
		term := termOn(terms, column.Path)
		switch {
		case len(column.Path) == 0:
			only = secondary.PartitionValue(e.plan.partitions.keys[0])
		case term != nil && len(term.Values) == 1:
			only = term.Values[0].AppendKey(nil)
		case term != nil && !column.Descending:
			prefix := slices.Concat(b.fixed...)
			for _, r := range term.Ranges {
				b.ranges = append(b.ranges, secondary.Range{Low: slices.Concat(prefix, r.Low), High: slices.Concat(prefix, r.High)})
			}
			b.bound++
			return b
		}
		if only == nil {
			break
		}
		if column.Descending {
			secondary.Invert(only)
		}
		b.fixed, b.bound = append(b.fixed, only), b.bound+1
	}
	b.ranges = []secondary.Range{secondary.Prefixed(slices.Concat(b.fixed...))}
	return b
}

// open returns nil if this node has no such index ready.
func (e *execution) open(spec secondary.Spec, b bounds) (*access, error) {
	index := e.reader.Index(spec)
	if index == nil {
		return nil, nil
	}
	size, err := index.Count(b.ranges)
	return &access{index: index, ranges: b.ranges, size: size}, err
}

// filter selects by the indexes that are ready, and is nil if they say nothing. The indexes that it returns would
// narrow the selection further; they are asked for a few at a time, since the first often suffice.
func (e *execution) filter(terms []dql.Condition, settled []docpath.Path) (_ *selection, next []secondary.Spec, err error) {
	var parts []*selection
	add := func(part *selection, lacking []secondary.Spec) {
		if parts = append(parts, part); next == nil {
			next = lacking
		}
	}
	addIndex := func(spec secondary.Spec, b bounds) error {
		a, err := e.open(spec, b)
		if a != nil {
			add(e.through(a), nil)
		} else {
			add(nil, []secondary.Spec{spec})
		}
		return err
	}
	for _, spec := range e.plan.composites {
		if b := e.boundsOf(spec, terms); b.bound > 1 || b.bound == 1 && !e.allows(spec[:1]) {
			if err := addIndex(spec, b); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, term := range byPromise(terms) {
		spec := secondary.Spec{{Path: term.Path}}
		switch {
		case term.Op == dql.Or:
			part, lacking, err := e.either(term.Terms)
			if add(part, lacking); err != nil {
				return nil, nil, err
			}
		case len(term.Ranges) == 0:
			return listed(nil), nil, nil
		case len(term.Path) > 0 && e.allows(spec) && !slices.ContainsFunc(settled, func(path docpath.Path) bool { return slices.Equal(path, term.Path) }):
			if err := addIndex(spec, e.boundsOf(spec, []dql.Condition{term})); err != nil {
				return nil, nil, err
			}
		}
	}
	return allOf(parts...), next, nil
}

// inKeyRange adds the scope's effective keys to what filter gave. Some SDKs send a key's first levels that way.
func (e *execution) inKeyRange(filtered *selection, lacking []secondary.Spec) (*selection, []secondary.Spec, error) {
	spec, scope := secondary.Spec{{Hashed: true}}, e.request.Scope
	a, err := e.open(spec, bounds{ranges: []secondary.Range{{Low: []byte(scope.Start), High: []byte(scope.End)}}})
	if a == nil {
		return filtered, []secondary.Spec{spec}, err
	}
	return allOf(e.through(a), filtered), lacking, err
}

// maxTerms is how many conditions of a conjunction are looked up, and how many indexes an OR may ask for.
const maxTerms = 8

// byPromise puts equalities first.
func byPromise(terms []dql.Condition) []dql.Condition {
	terms = slices.Clone(terms)
	slices.SortStableFunc(terms, func(a, b dql.Condition) int { return min(len(b.Values), 1) - min(len(a.Values), 1) })
	return terms[:min(len(terms), maxTerms)]
}

// either is filter for an OR, which needs an index for each of its branches.
func (e *execution) either(branches []dql.Condition) (_ *selection, next []secondary.Spec, err error) {
	var parts []*selection
	for _, branch := range branches {
		part, lacking, err := e.filter(conjuncts(branch), nil)
		if err = cmp.Or(err, e.ctx.Err()); err != nil || part == nil && lacking == nil {
			return nil, nil, err
		}
		parts = append(parts, part)
		if part == nil || part.size > e.options.Few {
			next = append(next, slices.DeleteFunc(lacking, func(spec secondary.Spec) bool { return slices.ContainsFunc(next, spec.Equal) })...)
		}
	}
	if len(next) > maxTerms {
		next = nil
	}
	if !slices.Contains(parts, nil) {
		if all := anyOf(parts); all.size <= max(e.reader.Documents, e.options.Few) {
			return all, next, nil
		}
	}
	return nil, next, nil
}

func (e *execution) allows(spec secondary.Spec) bool {
	return e.reader.Container.Definition.AllowsIndex(spec)
}
