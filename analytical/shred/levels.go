package shred

import (
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred/column"
)

// pager turns what the nodes gathered into pages. Going down the tree it refines Parquet's levels: the entries at
// the greatest definition level so far are the next node's slots, and the others are nulls and empty lists above it.
type pager struct {
	encoder *column.Encoder
	// Scratch space, by definition level and by repetition level.
	definitions [schema.MaxDepth + schema.MaxLists + 1][]column.Run
	repetitions [schema.MaxLists]column.Repetitions
}

// endPage makes a page of every leaf of a top-level column.
func (p *pager) endPage(n *node, rows uint32) error {
	if rows == 0 {
		return nil
	}
	p.definitions[0] = append(p.definitions[0][:0], column.Run{Count: rows})
	return p.descend(n, column.Levels{Definitions: p.definitions[0]})
}

func (p *pager) descend(n *node, above column.Levels) error {
	defer n.reset()
	levels := p.markInstances(above, n.filled)
	switch n.kind {
	case schema.List:
		return p.descend(n.element, p.expandLists(levels, n.lengths))
	case schema.Struct:
		for _, field := range n.stored {
			if err := p.descend(field, levels); err != nil {
				return err
			}
		}
		return nil
	default:
		return n.chunk.EndPage(p.encoder, levels)
	}
}

// markInstances raises the slots that are filled by one definition level.
func (p *pager) markInstances(above column.Levels, filled []span) column.Levels {
	open := above.MaxDefinition
	runs, slot := p.definitions[open+1][:0], uint32(0)
	for _, run := range above.Definitions {
		if run.Level < open {
			runs = appendRun(runs, run.Level, run.Count)
			continue
		}
		for end := slot + run.Count; slot < end; {
			level, until := open, end
			switch {
			case len(filled) == 0:
			case slot < filled[0].start:
				until = min(end, filled[0].start)
			default:
				level, until = open+1, min(end, filled[0].end)
				if until == filled[0].end {
					filled = filled[1:]
				}
			}
			runs, slot = appendRun(runs, level, until-slot), until
		}
	}
	p.definitions[open+1] = runs
	return column.Levels{Definitions: runs, MaxDefinition: open + 1, Repetitions: above.Repetitions}
}

// expandLists replaces the entry of each list that is not empty by one for each of its elements.
func (p *pager) expandLists(lists column.Levels, lengths []uint32) column.Levels {
	open, outer, depth := lists.MaxDefinition, lists.Repetitions, uint8(1)
	if outer != nil {
		depth = outer.Max + 1
	}
	runs, inner := p.definitions[open+1][:0], &p.repetitions[depth-1]
	inner.Reset(depth)
	entry := 0
	for _, run := range lists.Definitions {
		for range run.Count {
			var start uint8
			if outer != nil {
				start = outer.Levels[entry]
			}
			entry++
			inner.Levels = append(inner.Levels, start)
			level, count := run.Level, uint32(1)
			if level == open {
				if lengths[0] > 0 {
					level, count = open+1, lengths[0]
				}
				lengths = lengths[1:]
			}
			for range count - 1 {
				inner.Levels = append(inner.Levels, depth)
			}
			runs = appendRun(runs, level, count)
		}
	}
	p.definitions[open+1] = runs
	return column.Levels{Definitions: runs, MaxDefinition: open + 1, Repetitions: inner}
}

func appendRun(runs []column.Run, level uint8, count uint32) []column.Run {
	if last := len(runs) - 1; last >= 0 && runs[last].Level == level {
		runs[last].Count += count
		return runs
	}
	return append(runs, column.Run{Level: level, Count: count})
}
