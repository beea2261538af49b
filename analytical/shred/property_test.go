package shred_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/expect"
)

func forSeeds(t *testing.T, count uint64, test func(t *testing.T, g *generator)) {
	t.Helper()
	for seed := range count {
		if !t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, newGenerator(seed)) }) {
			return
		}
	}
}

func TestEveryValueIsInItsColumn(t *testing.T) {
	forSeeds(t, 120, func(t *testing.T, g *generator) {
		rows, state := g.rows(1+g.IntN(150)), schema.NewState()
		observe(t, state, rows[:len(rows)/2])
		if g.IntN(2) == 0 {
			apply(t, state, g.rules().Directive())
		}
		layout := observe(t, state, rows[len(rows)/2:]).Layout()
		options := shred.Options{Purpose: shred.Purpose(g.IntN(3)), RowGroupRows: g.IntN(3) * 40}
		checkFile(t, layout, write(t, layout, options, rows), rows)
	})
}

func countLeaves(fields ...*schema.Field) (leaves int) {
	for _, f := range fields {
		switch {
		case f.Role != schema.Property:
		case f.IsLeaf():
			leaves++
		case f.Element != nil:
			leaves += countLeaves(f.Element)
		default:
			leaves += countLeaves(f.Fields...)
		}
	}
	return leaves
}

func TestLimitsHoldAndLoseNothing(t *testing.T) {
	forSeeds(t, 25, func(t *testing.T, g *generator) {
		g.crowds = true
		rows, state := g.rows(30), schema.NewState()
		for batch := range slices.Chunk(rows, 6) {
			observe(t, apply(t, state, g.rules().Directive()), batch)
			if leaves := countLeaves(state.Layout().Fields...); leaves > schema.MaxLeaves {
				t.Fatalf("%d leaves", leaves)
			}
		}
		checkFile(t, state.Layout(), write(t, state.Layout(), shred.Options{}, rows), rows)
	})
}

func typesByPath(state *schema.State) map[string]schema.Type {
	types := map[string]schema.Type{}
	for _, column := range state.Columns() {
		types[fmt.Sprint(column.Role, column.Path)] = column.Type
	}
	return types
}

func TestTypesDoNotDependOnOrder(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, g *generator) {
		rows, rules := g.rows(1+g.IntN(100)), g.rules().Directive()
		want := typesByPath(observe(t, apply(t, schema.NewState(), rules), rows))
		g.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		if got := typesByPath(observe(t, apply(t, schema.NewState(), rules), rows)); !maps.Equal(got, want) {
			t.Fatalf("shuffled: %v\nin order: %v", got, want)
		}
	})
}

func TestLiftingRulesGivesWhatInferenceWould(t *testing.T) {
	forSeeds(t, 200, func(t *testing.T, g *generator) {
		rows, state := g.rows(60), schema.NewState()
		for batch := range slices.Chunk(rows, 20) {
			observe(t, apply(t, state, g.rules().Directive()), batch)
		}
		got, want := typesByPath(apply(t, state, schema.Rules{}.Directive())), typesByPath(observe(t, schema.NewState(), rows))
		if !maps.Equal(got, want) {
			t.Fatalf("after rules: %v\nwithout: %v", got, want)
		}
	})
}

func marshal(t *testing.T, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	expect.NoError(t, err)
	return data
}

func TestStateDoesNotDependOnBatches(t *testing.T) {
	forSeeds(t, 60, func(t *testing.T, g *generator) {
		g.crowds = g.seed%10 == 0
		whole, batched := schema.NewState(), schema.NewState()
		for batch := range slices.Chunk(g.rows(60), 1+g.IntN(10)) {
			if directives := [][]byte{g.rules().Directive(), schema.ReinferDirective()}; g.IntN(4) == 0 {
				directive := directives[g.IntN(2)]
				apply(t, whole, directive)
				apply(t, batched, directive)
			}
			observe(t, whole, batch)
			saved := marshal(t, observe(t, batched.Clone(), batch))
			batched = new(schema.State)
			expect.NoError(t, json.Unmarshal(saved, batched))
		}
		if got, want := marshal(t, batched), marshal(t, whole); !bytes.Equal(got, want) || batched.Layout().Fingerprint() != whole.Layout().Fingerprint() {
			t.Fatalf("in batches: %s\nat once: %s", got, want)
		}
	})
}

// lacksOnly reports whether a reader that expects one type can take a file with the other.
func lacksOnly(file arrow.DataType, want *schema.Field) bool {
	switch file := file.(type) {
	case *arrow.StructType:
		return want.Type.Kind == schema.Struct && !slices.ContainsFunc(file.Fields(), func(field arrow.Field) bool {
			at := slices.IndexFunc(want.Fields, func(f *schema.Field) bool { return f.Name == field.Name })
			return at < 0 || !lacksOnly(field.Type, want.Fields[at])
		})
	case *arrow.ListType:
		return want.Element != nil && lacksOnly(file.Elem(), want.Element)
	case *arrow.Decimal128Type:
		return want.Type == schema.Type{Kind: schema.Decimal, Precision: int(file.Precision), Scale: int(file.Scale)}
	case *arrow.StringType:
		return want.Type.Kind.IsText()
	}
	kinds := map[arrow.Type]schema.Kind{
		arrow.BOOL: schema.Boolean, arrow.INT64: schema.BigInt, arrow.FLOAT64: schema.Double, arrow.DATE32: schema.Date, arrow.TIMESTAMP: schema.Timestamp,
	}
	return kinds[file.ID()] == want.Type.Kind
}

// checkStale proves that a file written under older gives, for each column not called stale, what a new file would.
func checkStale(t *testing.T, older, newer *schema.Layout, rows []shred.Row) {
	t.Helper()
	options := shred.Options{Purpose: shred.ForTail}
	fileSchema, old := readIndependently(t, write(t, older, options, rows))
	_, fresh := readIndependently(t, write(t, newer, options, rows))
	stale := newer.Stale(older)
	for _, f := range newer.Fields {
		if slices.Contains(stale, f.Name) {
			continue
		}
		for _, field := range fileSchema.Fields() {
			if strings.EqualFold(field.Name, f.Name) && (field.Name != f.Name || !lacksOnly(field.Type, f)) {
				t.Fatalf("%s is not stale, but the file has %s", marshal(t, f), field)
			}
		}
		for i, row := range rows {
			if got, want := old[i][f.Name], fresh[i][f.Name]; !reflect.DeepEqual(got, want) {
				t.Fatalf("%s is not stale, but reads as %v, not %v\n%s\n%s\n%s", f.Name, got, want, row.Doc, marshal(t, older), marshal(t, newer))
			}
		}
	}
}

func TestStaleIsSound(t *testing.T) {
	forSeeds(t, 600, func(t *testing.T, g *generator) {
		g.crowds = g.seed%10 == 0
		rows, state := g.rows(12), schema.NewState()
		written := rows[:1+g.IntN(8)]
		if g.IntN(2) == 0 {
			apply(t, state, g.rules().Directive())
		}
		older := observe(t, state, rows[:len(written)+g.IntN(4)]).Layout()
		if g.IntN(5) == 0 {
			older = older.Project([]string{"a", "_misfits"})
		}
		for range 3 {
			switch g.IntN(4) {
			case 0:
				apply(t, state, g.rules().Directive())
			case 1:
				observe(t, apply(t, state, schema.ReinferDirective()), append(g.rows(g.IntN(2)), written...))
			default:
				observe(t, state, g.rows(2))
			}
		}
		checkStale(t, older, state.Layout(), written)
	})
}

func TestProjectionGivesTheSameColumns(t *testing.T) {
	forSeeds(t, 60, func(t *testing.T, g *generator) {
		rows := g.rows(30)
		layout := observe(t, apply(t, schema.NewState(), g.rules().Directive()), rows).Layout()
		names := []string{g.pick("a", "b", "id"), g.pick("_misfits", "_doc", "unknown")}
		_, whole := readIndependently(t, write(t, layout, shred.Options{}, rows))
		_, part := readIndependently(t, write(t, layout.Project(names), shred.Options{RowGroupRows: 7}, rows))
		for _, row := range whole {
			maps.DeleteFunc(row, func(name string, _ any) bool { return name != "_seq" && !slices.Contains(names, name) })
		}
		if !reflect.DeepEqual(part, whole) {
			t.Fatalf("%q: projected %v\nwant %v", names, part, whole)
		}
	})
}

func FuzzShred(f *testing.F) {
	rows := newGenerator(2).rows(8)
	for i := range rows[1:] {
		f.Add(rows[i].Doc, rows[i+1].Doc)
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		rows, state := rowsOf(string(first), string(second)), schema.NewState()
		for _, row := range rows {
			if state.Observe(row.Seq, row.ID, row.Doc) != nil {
				return
			}
		}
		file := write(t, state.Layout(), shred.Options{}, rows)
		if !beyondOracle(first) && !beyondOracle(second) {
			checkFile(t, state.Layout(), file, rows)
		}
	})
}
