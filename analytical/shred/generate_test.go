package shred_test

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
)

// Each sort lists values that share a column type, as a rule.
func scalarSorts() [][]string {
	return [][]string{
		{`true`, `false`},
		{`0`, `1`, `-7`, `9007199254740992`},
		{`0`, `9007199254740993`, `-9223372036854775808`, `9223372036854775807`},
		{`1`, `9223372036854775808`, `-99999999999999999999999999999999999999`},
		{`3`, `0.1`, `-0`, `1.0`, `1E22`, `-2.5e-7`, `19.99`, `0.30000000000000004`, `5e-324`},
		{`1e400`, `0.1234567890123456789`, `100000000000000000000000000000000000000`},
		{`"2024-02-29"`, `"0001-01-01"`, `"9999-12-31"`, `"1969-12-31"`},
		{`"2024-05-01T10:00:00Z"`, `"1969-12-31T23:59:59.999999-07:00"`, `"2024-05-01T10:00:00.1234560+05:30"`},
		{`""`, `"42"`, `"true"`, `"a\"b\\c\n"`, `"\u00e9\ud83d\ude00"`, `"\u0000"`, `"2023-02-29"`, `"` + strings.Repeat("é", 50) + `"`},
	}
}

// generator makes documents whose paths mostly keep to one shape, which the seed chooses.
type generator struct {
	*rand.Rand
	seed  uint64
	stray float64 // the chance that a value ignores its path's shape
	sorts [][]string
	// A crowd is a run of keys that is added to an object now and then, to reach the limits.
	crowds bool
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), seed: seed, sorts: scalarSorts()}
	g.stray = []float64{0, 0.005, 0.05}[g.IntN(3)]
	return g
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) rows(count int) []shred.Row {
	docs := make([]string, count)
	for i := range docs {
		docs[i] = g.object("", 0)
	}
	return rowsOf(docs...)
}

func rowsOf(docs ...string) []shred.Row {
	rows := make([]shred.Row, len(docs))
	for i, doc := range docs {
		rows[i] = shred.Row{Seq: uint64(i + 1), Time: 1_700_000_000_000_000 + int64(i/3), ID: fmt.Appendf(nil, "d%d", i+1), Doc: []byte(doc)}
	}
	return rows
}

func (g *generator) object(path string, depth int) string {
	members := make([]string, g.IntN(7-depth))
	for i := range members {
		key := g.pick("a", "a", "b", "b", "c", "A", "a_1", "", `\u0062`, "_rest", "x y.z")
		members[i] = `"` + key + `":` + g.value(path+"/"+strings.ReplaceAll(key, `\u0062`, "b"), depth+1)
	}
	if g.crowds && g.IntN(8) == 0 {
		first, count := g.IntN(3)*200, []int{1, 200, 300, 1100}[g.IntN(4)]
		for i := range count {
			members = append(members, fmt.Sprintf(`"k%d":%d`, first+i, i))
		}
		if g.IntN(4) == 0 {
			members = append(members, `"`+strings.Repeat("k", schema.MaxKeyBytes+1)+`":1`)
		}
		g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (g *generator) value(path string, depth int) string {
	if g.IntN(6) == 0 {
		return "null"
	}
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, path, g.seed)
	shape := int(hash.Sum32() >> 8)
	if g.Float64() < g.stray {
		shape = g.Int()
	}
	switch container := shape / len(g.sorts) % 4; {
	case container == 0 && depth < 5:
		return g.object(path, depth)
	case container == 1 && depth < 5:
		elements := make([]string, g.IntN(4))
		for i := range elements {
			elements[i] = g.value(path+"/[]", depth+1)
		}
		return "[" + strings.Join(elements, ",") + "]"
	}
	return g.pick(g.sorts[shape%len(g.sorts)]...)
}

// rules returns a few valid rules for paths that the documents are likely to have.
func (g *generator) rules() schema.Rules {
	for {
		rules := schema.Rules{Pins: map[string]string{}}
		for range g.IntN(4) {
			path := g.pick("/a", "/b", "/A") + g.pick("", "", "/a", "/b", "/[]", "/[]/a", "/a/b")
			if g.IntN(3) == 0 {
				rules.Exclude = append(rules.Exclude, path)
			} else {
				rules.Pins[path] = g.pick("boolean", "bigint", "decimal(5,2)", "decimal(18,2)", "decimal(38,0)", "double", "date", "timestamp", "string", "json")
			}
		}
		if rules.Validate() == nil {
			return rules
		}
	}
}
