package single

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/suite"
)

var modelSeeds = flag.Int("seeds", 2, "how many seeds the model test runs")

type object = map[string]any

// A shape is the set of properties that objects at one path may have so far. It grows as the test runs.
type shape struct {
	leaves   []string // n: a number, s: a string, b: a boolean
	children map[string]*shape
	isList   bool
}

func (s *shape) grow(random *rand.Rand, depth int) {
	names := slices.Sorted(maps.Keys(s.children))
	name := fmt.Sprint(len(s.leaves) + len(names))
	switch choice := random.IntN(10); {
	case choice < 6 && len(names) > 0:
		s.children[names[random.IntN(len(names))]].grow(random, depth+1)
	case choice < 8 && depth < 4:
		child := &shape{children: map[string]*shape{}, isList: random.IntN(3) == 0}
		child.grow(random, depth+1)
		s.children["o"+name] = child
	default:
		s.leaves = append(s.leaves, string("nnsb"[random.IntN(4)])+name)
	}
}

// fill makes an object with some of the shape's properties, and at least one.
func (s *shape) fill(random *rand.Rand) object {
	filled := object{}
	for len(filled) == 0 {
		for _, name := range s.leaves {
			if random.IntN(3) > 0 {
				filled[name] = leafValue(random, name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(s.children)) {
			switch child := s.children[name]; {
			case random.IntN(3) == 0:
			case child.isList:
				filled[name] = []any{child.fill(random), child.fill(random)}[:1+random.IntN(2)]
			default:
				filled[name] = child.fill(random)
			}
		}
	}
	return filled
}

func leafValue(random *rand.Rand, name string) any {
	switch {
	case name[0] == 's':
		return strings.Repeat("ü", random.IntN(3))
	case name[0] == 'b':
		return random.IntN(2) == 0
	case random.IntN(40) == 0:
		return 1.5 // widens a column of integers
	default:
		return float64(random.IntN(4))
	}
}

// leavesOf maps the SQL expression of each leaf to its value.
func leavesOf(prefix string, value any, leaves object) object {
	switch value := value.(type) {
	case object:
		for name, member := range value {
			leavesOf(prefix+"."+name, member, leaves)
		}
	case []any:
		for i, element := range value {
			leavesOf(fmt.Sprintf("%s[%d]", prefix, i+1), element, leaves)
		}
	case nil:
	default:
		leaves[prefix] = value
	}
	return leaves
}

// withoutNulls removes the members that SQL adds for properties which a document lacks.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case object:
		maps.DeleteFunc(value, func(_ string, member any) bool { return withoutNulls(member) == nil })
	case []any:
		for _, element := range value {
			withoutNulls(element)
		}
	}
	return value
}

type modelRun struct {
	t         *testing.T
	random    *rand.Rand
	node      *suite.Node
	path      string
	shape     *shape
	documents map[string]object
}

// change alters the model at a random id, and returns the operation that does the same in the store.
func (m *modelRun) change() (kind, id, body string) {
	id = fmt.Sprint("d", m.random.IntN(25))
	_, exists := m.documents[id]
	if exists && m.random.IntN(3) == 0 {
		delete(m.documents, id)
		return "Delete", id, "null"
	}
	document := m.shape.fill(m.random)
	document["id"], document["part"] = id, "p"
	m.documents[id] = document
	text, _ := json.Marshal(document)
	if exists {
		return "Replace", id, string(text)
	}
	return "Create", id, string(text)
}

func (m *modelRun) step() {
	key := []string{wire.HeaderPartitionKey, `["p"]`}
	switch choice := m.random.IntN(40); {
	case choice == 0:
		m.node.Restart()
	case choice == 1:
		m.node.Kill()
		m.node.Restart()
	case choice < 7:
		m.node.Send(http.MethodPost, "/flush", "")
	case choice < 15:
		operations := make([]string, 2+m.random.IntN(5))
		for i := range operations {
			kind, id, body := m.change()
			operations[i] = fmt.Sprintf(`{"operationType":%q,"id":%q,"resourceBody":%s}`, kind, id, body)
		}
		m.node.Send(http.MethodPost, m.path+"/docs", "["+strings.Join(operations, ",")+"]",
			append(key, wire.HeaderIsBatch, "true", wire.HeaderBatchAtomic, "true")...)
	default:
		switch kind, id, body := m.change(); kind {
		case "Create":
			m.node.Send(http.MethodPost, m.path+"/docs", body)
		case "Replace":
			m.node.Send(http.MethodPut, m.path+"/docs/"+id, body)
		default:
			m.node.Send(http.MethodDelete, m.path+"/docs/"+id, "", key...)
		}
	}
}

// want compares a statement that selects an id and a value with the model's values by id.
func (m *modelRun) want(statement string, want object) {
	m.t.Helper()
	var rows [][2]any
	if err := json.Unmarshal([]byte(m.node.SQL(statement)), &rows); err != nil {
		m.t.Fatal(err)
	}
	got := object{}
	for _, row := range rows {
		got[row[0].(string)] = withoutNulls(row[1])
	}
	if diff := cmp.Diff(want, got); diff != "" || len(rows) != len(want) {
		m.t.Fatalf("%s gave %d rows for %d (-model +SQL):\n%s", statement, len(rows), len(want), diff)
	}
}

func (m *modelRun) check() {
	whole, leaves, known := object{}, map[string]object{}, object{}
	for _, id := range slices.Sorted(maps.Keys(m.documents)) {
		whole[id], leaves[id] = m.documents[id], leavesOf("t", m.documents[id], object{})
		maps.Copy(known, leaves[id])
	}
	m.want(`SELECT id, t FROM (SELECT * EXCLUDE (_ts) FROM model.things) t`, whole)
	expressions := slices.Sorted(maps.Keys(known))
	for range min(2, len(expressions)) {
		expression := expressions[m.random.IntN(len(expressions))]
		values, matches := object{}, object{}
		for id := range leaves {
			if values[id] = leaves[id][expression]; values[id] == known[expression] {
				matches[id] = values[id]
			}
		}
		literal, _ := json.Marshal(known[expression])
		selection := "SELECT id, " + expression + " FROM model.things t"
		m.want(selection, values)
		m.want(selection+" WHERE "+expression+" = "+strings.ReplaceAll(string(literal), `"`, "'"), matches)
	}
}

func TestSQLEqualsTheModelAfterEveryStep(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			run := &modelRun{
				t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), node: suite.Start(t, binary, "--sync-interval", "300ms"),
				shape: &shape{leaves: []string{"n"}, children: map[string]*shape{}}, documents: map[string]object{},
			}
			run.path = run.node.CreateContainer("model", `{"id":"things","partitionKey":{"paths":["/part"]}}`)
			for step := range 150 {
				if step%4 == 0 {
					run.shape.grow(run.random, 0)
				}
				run.step()
				run.check()
			}
		})
	}
}
