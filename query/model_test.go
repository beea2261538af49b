package query_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/analytical/analyticaltest"
)

var seeds = flag.Uint64("seeds", 3, "how many seeds TestEvolvingSchemas runs")

// generator makes documents whose properties grow in number with age. A key's first letter fixes its type.
type generator struct {
	*rand.Rand
	age int
}

func (g *generator) object(depth int) map[string]any {
	object := map[string]any{}
	for range 1 + g.IntN(4) {
		kinds := "nnsbol"
		if depth == 3 {
			kinds = "nsb"
		}
		key := string(kinds[g.IntN(len(kinds))]) + strconv.Itoa(g.IntN(1+g.age/12))
		object[key] = g.value(key[0], depth)
	}
	return object
}

func (g *generator) value(kind byte, depth int) any {
	if g.IntN(6) == 0 {
		return nil
	}
	switch kind {
	case 'n':
		if g.IntN(25) == 0 {
			return float64(g.IntN(10)) + 0.5
		}
		return float64(g.IntN(10))
	case 's':
		return "v" + strconv.Itoa(g.IntN(10))
	case 'b':
		return g.IntN(2) == 0
	case 'o':
		return g.object(depth + 1)
	}
	list := []any{}
	for range g.IntN(3) {
		list = append(list, g.value('o', depth))
	}
	return list
}

// pick follows a random path into a document, and returns it as SQL and as a function.
func (g *generator) pick(value any) (sql string, get func(any) any) {
	var step func(any) any
	switch value := value.(type) {
	case map[string]any:
		key := slices.Sorted(maps.Keys(value))[g.IntN(len(value))]
		sql, step = "."+key, func(v any) any { object, _ := v.(map[string]any); return object[key] }
	case []any:
		if len(value) > 0 {
			sql, step = "[1]", func(v any) any {
				if list, _ := v.([]any); len(list) > 0 {
					return list[0]
				}
				return nil
			}
		}
	}
	if step == nil {
		return "", func(v any) any { return v }
	}
	if g.IntN(5) == 0 {
		return sql, step
	}
	rest, inner := g.pick(step(value))
	return sql + rest, func(v any) any { return inner(step(v)) }
}

// withoutNulls drops null members, since SQL does not tell them from missing ones.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, member := range value {
			if member != nil {
				kept[key] = withoutNulls(member)
			}
		}
		return kept
	case []any:
		kept := []any{}
		for _, item := range value {
			kept = append(kept, withoutNulls(item))
		}
		return kept
	}
	return value
}

type model struct {
	*node
	container *analyticaltest.Container
	docs      map[string]map[string]any
}

type question struct {
	sql string
	row func(doc map[string]any) []any
}

// check compares a query's rows, in order of id, with what row gives for each document. A nil row is left out.
func (m *model) check(sql string, row func(doc map[string]any) []any) {
	m.tb.Helper()
	want, got := []any{}, []any{}
	for _, id := range slices.Sorted(maps.Keys(m.docs)) {
		if r := row(m.docs[id]); r != nil {
			want = append(want, withoutNulls(r))
		}
	}
	a, err := m.ask(sql+" ORDER BY id", "")
	for _, text := range a.Rows {
		var r any
		if err == nil {
			err = json.Unmarshal(text, &r)
		}
		got = append(got, withoutNulls(r))
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		m.tb.Fatalf("%s: %v\n got %v\nwant %v", sql, err, got, want)
	}
}

func (m *model) checkAll(g *generator) {
	if a := must(m.ask("SELECT count(*) FROM db.c", ""))(m.tb); string(a.Rows[0]) != fmt.Sprint([]int{len(m.docs)}) {
		m.tb.Fatalf("counted %s of %d documents", a.Rows[0], len(m.docs))
	}
	for _, q := range m.questions(g) {
		m.check(q.sql, q.row)
	}
}

func (m *model) questions(g *generator) (all []question) {
	ask := func(sql string, row func(doc map[string]any) []any) { all = append(all, question{sql, row}) }
	ask("SELECT t FROM (SELECT * EXCLUDE (_ts) FROM db.c) t", func(doc map[string]any) []any { return []any{doc} })
	ids := slices.Sorted(maps.Keys(m.docs))
	for range min(len(ids), 3) {
		sample := m.docs[ids[g.IntN(len(ids))]]
		path, get := g.pick(sample)
		other, getOther := g.pick(sample)
		ask("SELECT c"+path+", "+other[1:]+" FROM db.c", func(doc map[string]any) []any { return []any{get(doc), getOther(doc)} })
		condition, holds := " IS NULL", func(v any) bool { return v == nil }
		switch constant := get(sample).(type) {
		case float64:
			condition, holds = fmt.Sprint(" >= ", constant), func(v any) bool { n, ok := v.(float64); return ok && n >= constant }
		case string:
			condition, holds = " = '"+constant+"'", func(v any) bool { return v == constant }
		}
		ask("SELECT id, "+strings.TrimPrefix(other, ".")+" FROM db.c WHERE "+path[1:]+condition, func(doc map[string]any) []any {
			if !holds(get(doc)) {
				return nil
			}
			return []any{doc["id"], getOther(doc)}
		})
	}
	return all
}

func (m *model) change(g *generator) {
	for range 1 + g.IntN(4) {
		id := strconv.Itoa(g.IntN(25))
		if m.docs[id] != nil && g.IntN(3) == 0 {
			delete(m.docs, id)
			m.container.Delete(id)
			continue
		}
		m.docs[id] = g.object(0)
		m.docs[id]["id"] = id
		m.container.Put(string(must(json.Marshal(m.docs[id]))(m.tb)))
	}
	if g.IntN(3) == 0 {
		m.flush()
	}
}

func newModel(n *node) *model {
	return &model{node: n, container: n.source.Create("db", "c"), docs: map[string]map[string]any{}}
}

func TestEvolvingSchemas(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			g, m := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}, newModel(newNode(t))
			for g.age = range 30 {
				m.change(g)
				m.checkAll(g)
			}
		})
	}
}

// The same questions are asked again and again, so that they meet copies of every age.
func TestEvolvingSchemasWithCopies(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			g, m := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}, newModel(newCopyingNode(t))
			for range 15 {
				m.change(g)
			}
			var asked []question
			ways := map[way]int{}
			for g.age = range 30 {
				if g.age%10 == 0 {
					asked = m.questions(g)
				}
				for _, q := range asked {
					ways[m.wayOf(q.sql)]++
					m.check(q.sql, q.row)
				}
				if m.engine.AwaitCopies(); g.age%5 > 0 {
					m.change(g)
				}
			}
			if ways[way{copy: true}] == 0 || ways[way{copy: true, mask: true, files: true}] == 0 {
				t.Errorf("no scan met a fresh copy, or none an old one: %+v", ways)
			}
		})
	}
}
