package find

import (
	"bytes"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/internal/fault"
)

// gathering keeps rows. Of equal ones, DISTINCT keeps that with the first place.
type gathering struct {
	distinct    bool
	rows        map[string]row
	needed      int // how many of the first rows
	size, limit int
	offered     uint64
	key         []byte
}

func (g *gathering) overflow() error {
	if g.size <= g.limit {
		return nil
	}
	return fault.New(fault.TooLarge, "the query's distinct rows or groups take more than %s: narrow it with a filter, "+
		"or run it as SQL over the columns (POST /sql)", humanize.IBytes(uint64(g.limit)))
}

func (g *gathering) add(at place, r dql.Row) bool {
	if g.key = append(g.key[:0], at...); g.distinct {
		g.key = r.Value.AppendKey(g.key[:0])
	}
	kept, seen := g.rows[string(g.key)]
	if seen && kept.place.before(at) {
		return true
	}
	if seen {
		g.size -= kept.size() + len(g.key)
	}
	kept = row{place: bytes.Clone(at), json: r.Value.AppendJSON(nil)}
	g.rows[string(g.key)] = kept
	if g.size += kept.size() + len(g.key); len(g.rows) > 2*g.needed {
		g.prune()
	}
	return g.size <= g.limit
}

func (g *gathering) sorted() []row { return slices.SortedFunc(maps.Values(g.rows), compareRows) }

// prune forgets rows that cannot be among the needed ones, unless they come again with an earlier place.
func (g *gathering) prune() {
	last := g.sorted()[g.needed-1].place
	for key, r := range g.rows {
		if last.before(r.place) {
			delete(g.rows, key)
			g.size -= r.size() + len(key)
		}
	}
}

// addNext takes rows that come in order.
func (g *gathering) addNext(r dql.Row) bool {
	g.offered++
	return g.add(appendPlace(nil, nil, g.offered, beforeRows), r)
}
