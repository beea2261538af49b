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
	docs map[string]map[string]any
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
	m.check("SELECT t FROM (SELECT * EXCLUDE (_ts) FROM db.c) t", func(doc map[string]any) []any { return []any{doc} })
	if a := must(m.ask("SELECT count(*) FROM db.c", ""))(m.tb); string(a.Rows[0]) != fmt.Sprint([]int{len(m.docs)}) {
		m.tb.Fatalf("counted %s of %d documents", a.Rows[0], len(m.docs))
	}
	ids := slices.Sorted(maps.Keys(m.docs))
	for range min(len(ids), 3) {
		sample := m.docs[ids[g.IntN(len(ids))]]
		path, get := g.pick(sample)
		other, getOther := g.pick(sample)
		m.check("SELECT c"+path+", "+other[1:]+" FROM db.c", func(doc map[string]any) []any { return []any{get(doc), getOther(doc)} })
		condition, holds := " IS NULL", func(v any) bool { return v == nil }
		switch constant := get(sample).(type) {
		case float64:
			condition, holds = fmt.Sprint(" >= ", constant), func(v any) bool { n, ok := v.(float64); return ok && n >= constant }
		case string:
			condition, holds = " = '"+constant+"'", func(v any) bool { return v == constant }
		}
		m.check("SELECT id, "+strings.TrimPrefix(other, ".")+" FROM db.c WHERE "+path[1:]+condition, func(doc map[string]any) []any {
			if !holds(get(doc)) {
				return nil
			}
			return []any{doc["id"], getOther(doc)}
		})
	}
}

func TestEvolvingSchemas(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
			m := &model{node: newNode(t), docs: map[string]map[string]any{}}
			container := m.source.Create("db", "c")
			for g.age = range 30 {
				for range 1 + g.IntN(4) {
					id := strconv.Itoa(g.IntN(25))
					if m.docs[id] != nil && g.IntN(3) == 0 {
						delete(m.docs, id)
						container.Delete(id)
						continue
					}
					m.docs[id] = g.object(0)
					m.docs[id]["id"] = id
					container.Put(string(must(json.Marshal(m.docs[id]))(t)))
				}
				if g.IntN(3) == 0 {
					m.flush()
				}
				m.checkAll(g)
			}
		})
	}
}
