package dql

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

type group struct {
	keys   []value.Value
	totals []functions.Aggregate
}

// collector gathers a plan's groups, or its rows if it has no groups.
type collector struct {
	plan   *plan
	run    *Run
	groups map[string]*group
	key    []byte
	values []value.Value
	kept   []Row
	seen   *work.Set
}

// add takes in the bindings that the plan has now.
func (c *collector) add() {
	p, r := c.plan, c.run
	if !p.grouped {
		p.rows(r, c.addRow)
		return
	}
	p.bindings(r, 0, func() bool {
		c.key, c.values = c.key[:0], c.values[:0]
		for _, key := range p.groupBy {
			v := key.eval(r)
			c.key, c.values = r.context.Key(c.key, v), append(c.values, v)
		}
		g := c.group()
		r.context.Step(1 + len(p.aggregates))
		for i, a := range p.aggregates {
			if v := a.argument(r); v.Defined() {
				g.totals[i].Add(&r.context.Meter, v)
			}
		}
		return true
	})
}

// addRow leaves out early what DISTINCT or LIMIT would, where no order can bring it back.
func (c *collector) addRow(row Row) bool {
	p := c.plan
	if len(p.order) == 0 && p.limit >= 0 && int64(len(c.kept))-p.offset >= p.limit {
		return false
	}
	if len(p.order) == 0 && p.distinct {
		if c.seen == nil {
			c.seen = c.run.context.Set()
		}
		if !c.seen.Add(row.Value) {
			return true
		}
	}
	c.kept = append(c.kept, c.run.keep(row))
	return true
}

// group finds or makes the group of c.key.
func (c *collector) group() *group {
	if g := c.groups[string(c.key)]; g != nil {
		return g
	}
	meter := &c.run.context.Meter
	meter.Step(16)
	meter.Keep(2*len(c.key) + work.EntryBytes*(2+len(c.plan.aggregates)))
	g := &group{}
	for _, v := range c.values {
		g.keys = append(g.keys, v.Clone())
	}
	for _, a := range c.plan.aggregates {
		g.totals = append(g.totals, a.start())
	}
	if c.groups == nil {
		c.groups = map[string]*group{}
	}
	c.groups[string(c.key)] = g
	return g
}

// rows yields the rows as they came, or the groups in order of their keys.
func (c *collector) rows(yield func(Row) bool) {
	p, r := c.plan, c.run
	for _, row := range c.kept {
		if !yield(row) {
			return
		}
	}
	if p.grouped && len(p.groupBy) == 0 {
		c.group() // aggregates have a row even if nothing was added
	}
	for _, key := range slices.Sorted(maps.Keys(c.groups)) {
		g, scratch := c.groups[key], r.context.Scratch
		for i, groupKey := range p.groupBy {
			r.slots[groupKey.slot] = g.keys[i]
		}
		for i, a := range p.aggregates {
			r.slots[a.slot] = g.totals[i].Result(&r.context.Meter)
		}
		if !p.project(r, []byte(key), yield) {
			return
		}
		r.context.Scratch = scratch
	}
}

// renewing is rows for what spans documents, where each row may cost as much as a document.
func (c *collector) renewing(yield func(Row) bool) {
	c.rows(func(row Row) bool {
		c.run.renew()
		return yield(row)
	})
}

// Groups computes the rows of a query that is Grouped. After an error it is of no more use.
type Groups struct{ collector }

// Groups starts with no documents. A Run has one Groups at a time.
func (r *Run) Groups() *Groups {
	g := &Groups{collector{plan: r.query.plan, run: r}}
	if r.query.spanning != nil {
		g.plan, r.spanned = r.query.spanning, &g.collector
	}
	return g
}

// Add takes in a document.
func (g *Groups) Add(doc Document) (err error) {
	defer work.Catch(&err)
	g.addDocument(doc)
	return nil
}

// SetCount stands for adding so many documents to a query that OnlyCounts.
func (g *Groups) SetCount(documents int64) {
	for i := range g.group().totals {
		g.group().totals[i] = functions.Counted(documents)
	}
}

func (p *plan) onlyCounts() bool {
	return p.grouped && len(p.sources)+len(p.groupBy) == 0 && p.where == nil &&
		!slices.ContainsFunc(p.aggregates, func(a aggregate) bool { return !a.always })
}

func (g *Groups) addDocument(doc Document) {
	g.run.begin(doc)
	g.add()
}

// Rows yields the rows in order, until yield returns false. No two have the same SortKey.
func (g *Groups) Rows(yield func(Row) bool) (err error) {
	defer work.Catch(&err)
	g.finish(yield)
	return nil
}

func (g *Groups) finish(yield func(Row) bool) {
	r, p := g.run, g.run.query.plan
	r.begin(Document{})
	switch {
	case g.plan == p && len(p.order) == 0:
		g.renewing(yield)
	case g.plan == p:
		r.sorted(g.renewing, yield)
	case p.grouped:
		outer := collector{plan: p, run: r}
		outer.add()
		r.sorted(outer.renewing, yield)
	default:
		r.sorted(func(yield func(Row) bool) { p.rows(r, r.identified(yield)) }, yield)
	}
}

// identified ends each sort key in the row's value and a count of such rows, which other rows do not disturb.
func (r *Run) identified(yield func(Row) bool) func(Row) bool {
	counts := map[string]uint32{}
	return func(row Row) bool {
		key := r.context.Key(slices.Clone(row.SortKey), row.Value)
		r.context.Keep(len(key))
		counts[string(key)]++
		return yield(Row{row.Value, binary.BigEndian.AppendUint32(key, counts[string(key)])})
	}
}
