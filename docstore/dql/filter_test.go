package dql_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

// describe shows ranges by the probes that lie in them.
func describe(c dql.Condition) string {
	var parts []string
	switch {
	case c.Op == dql.Always:
		return "always"
	case c.Op != dql.Match:
		for _, term := range c.Terms {
			parts = append(parts, describe(term))
		}
		return "(" + strings.Join(parts, map[dql.Op]string{dql.And: " and ", dql.Or: " or "}[c.Op]) + ")"
	case c.Values != nil:
		return fmt.Sprintf("%s is %v", c.Path, c.Values)
	}
	for _, probe := range []string{"", "null", "false", "true", "1", "2", "3", `"a"`, `"ab"`, `"b"`, "[]"} {
		if v := value.OfJSON(probe); inRanges(c.Ranges, v) {
			parts = append(parts, v.String())
		}
	}
	return fmt.Sprintf("%s covers %v", c.Path, parts)
}

func inRanges(ranges []dql.Range, v value.Value) bool {
	key := append(v.AppendKey(nil), 0xFF, 0xFF) // as an index would add to it
	return slices.ContainsFunc(ranges, func(r dql.Range) bool { return bytes.Compare(r.Low, key) <= 0 && bytes.Compare(key, r.High) < 0 })
}

func admits(c dql.Condition, doc []byte) (admitted bool) {
	switch c.Op {
	case dql.And:
		return !slices.ContainsFunc(c.Terms, func(term dql.Condition) bool { return !admits(term, doc) })
	case dql.Or:
		return slices.ContainsFunc(c.Terms, func(term dql.Condition) bool { return admits(term, doc) })
	case dql.Match:
		value.Extract(doc, c.Path, func(v value.Value) {
			listed := slices.ContainsFunc(c.Values, func(w value.Value) bool { return value.Compare(v, w) == 0 })
			admitted = admitted || inRanges(c.Ranges, v) && (c.Values == nil || listed)
		})
		return admitted
	}
	return true
}

var symbol = regexp.MustCompile(`#\w`)

var grammar = map[string][]string{
	"#D": {`{"a":#J,"b":#J,"l":[#J,#J,#J]}`, `{"a":#J,"l":#J}`, `{"b":#J,"l":[{"a":#J},{"a":#J,"l":[#J]}]}`},
	"#J": {"#V", "#V", "#V", `{"a":#V}`, `{"a":#V,"b":{"a":#V,"b":#V}}`, "[#V,#V]"},
	"#V": {"null", "true", "false", "1", "1.0", "2", "3", `"a"`, `"ab"`, `"B"`, `""`},
	"#K": {"#V", "#V", "#V", "#V", "#J", "undefined", "NaN", `{"b":{"a":#V}}`},
	"#P": {"c.a", "c.a", "c.b", "c.a.a", "c.l", "c.l[0]", "c.l[1].a", "t", "t", "t.a"},
	"#O": {"=", "=", "!=", "<", "<=", ">", ">="},
	"#S": {
		"#P #O #K", "#K #O #P", "#P #O #P", "#P", "NOT #P", "#P IN (#K, #K)", "#P NOT IN (#K)", "#P BETWEEN #K AND #K", "#P BETWEEN #K AND #P",
		"IS_DEFINED(#P)", "NOT IS_DEFINED(#P)", "IS_NULL(#P)", "NOT IS_NULL(#P)", "IS_STRING(#P)", "IS_BOOL(#P)", "IS_NUMBER(#P)",
		"STARTSWITH(#P, #K)", "STARTSWITH(#P, 'b', true)", "STRINGEQUALS(#P, #K)", "#P LIKE 'a%'", "#P LIKE '_b'", "#P LIKE 'aab' ESCAPE 'a'",
		"ARRAY_CONTAINS(#P, #K)", "ARRAY_CONTAINS(c.l, #K, true)", "ARRAY_CONTAINS([#K, #K], #P)", "ARRAY_CONTAINS_ANY(#P, #K, #K)",
		"ARRAY_CONTAINS_ALL(#P, #K, #K)", "#K",
	},
	"#C": {
		"#S", "#S", "#S", "#S", "#S", "#S", "(#S AND #C)", "(#C OR #C)", "(#S OR #S) AND #S", "NOT (#C)", "(#C) = #K",
		"EXISTS(SELECT 1 FROM t IN #P WHERE #C)", "EXISTS(SELECT COUNT(1) FROM t IN c.l WHERE #C)",
	},
	"#Q": {
		"SELECT 1 FROM c JOIN t IN c.l WHERE #C", "SELECT 1 FROM c JOIN c.b t WHERE #C", "SELECT 1 FROM c JOIN (SELECT VALUE 1) t WHERE #C",
		"SELECT 1 FROM c JOIN (SELECT VALUE #P FROM t IN c.l WHERE #C) t WHERE #C",
		"SELECT 1 FROM c JOIN (SELECT VALUE COUNT(1) FROM t IN c.l WHERE #C) t WHERE #C",
	},
}

func generate(random *rand.Rand, text string) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		return generate(random, grammar[name][random.IntN(len(grammar[name]))])
	})
}

func TestFilterAdmitsEveryMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var docs [][]byte
	for range 100 {
		docs = append(docs, []byte(generate(random, "#D")))
	}
	var narrowed, matched int
	for range 4000 {
		text := generate(random, "#Q")
		query, err := dql.Compile(text, nil, nil)
		if err != nil && strings.Contains(err.Error(), "NaN") { // in an array
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		run := query.Start(t.Context(), testEnv)
		for _, doc := range docs {
			admitted := admits(query.Filter, doc)
			if !admitted {
				narrowed++
			}
			err := run.Rows(dql.Document{Body: doc}, func(dql.Row) bool {
				if matched++; !admitted {
					t.Fatalf("%s matches %s, which %s leaves out", text, doc, describe(query.Filter))
				}
				return false
			})
			if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
		}
	}
	if narrowed < 50_000 || matched < 20_000 {
		t.Errorf("only %d documents were left out and %d matched, which proves little", narrowed, matched)
	}
}
