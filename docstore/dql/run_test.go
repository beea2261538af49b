package dql_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/internal/fault"
)

func compile(t testing.TB, text string) *dql.Query {
	t.Helper()
	query, err := dql.Compile(text, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return query
}

func TestQueryDescribesItself(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT * FROM c": "one 0 -1 []",
		"SELECT DISTINCT TOP 3 VALUE c.a FROM c ORDER BY c.a.b DESC, c['x y']": "value distinct one 0 3 [{/a/b true} {/x y false}]",
		"SELECT t FROM c JOIN t IN c.l ORDER BY t, c.a + 1 OFFSET 2 LIMIT 0":   "2 0 [{/ false} {/ false}]",
		"SELECT COUNT(1) FROM c":                               "grouped one 0 -1 []",
		"SELECT * FROM (SELECT TOP 1 * FROM c) d ORDER BY d.a": "grouped one 0 -1 [{/ false}]",
		"SELECT 1": "nofrom one 0 -1 []",
	} {
		q := compile(t, text)
		got := ""
		for i, set := range []bool{q.SelectValue, q.Distinct, q.Grouped, q.NoFrom, q.OneRow} {
			if set {
				got += strings.Fields("value distinct grouped nofrom one")[i] + " "
			}
		}
		if got += fmt.Sprint(q.Offset, q.Limit, q.OrderBy); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSystemPropertiesAreRenderedOnlyWhenNeeded(t *testing.T) {
	for text, want := range map[string]int{
		"SELECT c.a FROM c":                      0,
		"SELECT * FROM c WHERE c.a = 2":          0,
		"SELECT * FROM c WHERE c._ts = 5":        1,
		"SELECT c._ts, c['_rid'], c AS d FROM c": 1,
	} {
		calls := 0
		doc := dql.Document{Body: []byte(`{"a":1}`), Whole: func() []byte { calls++; return []byte(`{"a":1,"_ts":5}`) }}
		if err := compile(t, text).Start(t.Context(), testEnv).Rows(doc, func(dql.Row) bool { return true }); err != nil || calls != want {
			t.Errorf("%s: %d calls, %v", text, calls, err)
		}
	}
}

func TestGroupsBorrowNothingAndHaveAscendingKeys(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT VALUE [c.k, MAX(c.s), MakeSet(c.s)] FROM c GROUP BY c.k ORDER BY COUNT(1) DESC": `["y","s3",["s1","s3"]]["x","s2",["s2"]]`,
		"SELECT VALUE LENGTH(d) FROM (SELECT DISTINCT VALUE c.s FROM c) d":                      `222`,
	} {
		groups := compile(t, text).Start(t.Context(), testEnv).Groups()
		buffer := make([]byte, 0, 64)
		for i, key := range []string{"y", "x", "y"} {
			if err := groups.Add(dql.Document{Body: fmt.Appendf(buffer, `{"k":%q,"s":"s%d"}`, key, i+1)}); err != nil {
				t.Fatal(err)
			}
			clear(buffer[:cap(buffer)])
		}
		var got, previous []byte
		err := groups.Rows(func(row dql.Row) bool {
			if bytes.Compare(previous, row.SortKey) >= 0 {
				t.Errorf("%s: the key of %s does not ascend", text, row.Value)
			}
			got, previous = row.Value.AppendJSON(got), bytes.Clone(row.SortKey)
			return true
		})
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func repeated(item, separator string, count int) string {
	return strings.TrimSuffix(strings.Repeat(item+separator, count), separator)
}

func largeDocument() []byte {
	return fmt.Appendf(nil, `{"l":[%s],"s":"%s"}`, repeated("1", ",", 2000), strings.Repeat("a", 1<<20))
}

func TestLimits(t *testing.T) {
	const joined = " FROM c JOIN x IN c.l JOIN y IN c.l JOIN z IN c.l"
	for _, c := range []struct {
		text    string
		kind    fault.Kind
		message string
	}{
		{"SELECT VALUE " + strings.Repeat("(", 100_000), fault.Invalid, "levels deep"},
		{"SELECT VALUE " + strings.Repeat("NOT -[{a:", 10_000), fault.Invalid, "levels deep"},
		{"SELECT VALUE " + strings.Repeat("1?1:", 10_000), fault.Invalid, "levels deep"},
		{"SELECT * FROM " + strings.Repeat("(SELECT * FROM ", 10_000), fault.Invalid, "levels deep"},
		{"SELECT VALUE " + repeated("1", "+", 100_000), fault.Invalid, "levels deep"},
		{"SELECT VALUE c" + strings.Repeat(".a", 100_000) + " FROM c", fault.Invalid, "levels deep"},
		{"SELECT VALUE '" + strings.Repeat("a", 512<<10) + "'", fault.Invalid, "bytes long"},
		{"SELECT 1 FROM c" + strings.Repeat(" JOIN c.l[0]", 11), fault.Invalid, "at most 10 JOINs"},
		{"SELECT 1 FROM c ORDER BY " + repeated("c.a", ",", 33), fault.Invalid, "at most 32"},
		{"SELECT VALUE RegexMatch('a', '" + strings.Repeat("a{1000}", 11) + "')", fault.Invalid, "repeats too much"},
		{"SELECT VALUE c.s LIKE c.s FROM c", fault.Invalid, "too long"},
		{"SELECT VALUE RegexMatch(c.s, '(a*){900}b') FROM c", fault.TooLarge, "steps"},
		{"SELECT VALUE INDEX_OF(c.s, LEFT(c.s, 500000) || 'b') FROM c", fault.TooLarge, "steps"},
		{"SELECT VALUE COUNT(1)" + joined, fault.TooLarge, "steps"},
		{"SELECT VALUE REPLACE(c.s, 'a', c.s) FROM c", fault.TooLarge, "more than 8 MB"},
		{"SELECT VALUE CONCAT(" + repeated("c.s", ",", 100) + ") FROM c", fault.TooLarge, "more than 8 MB"},
		{"SELECT VALUE StringJoin(StringSplit(LEFT(c.s, 999), 'a'), c.s) FROM c", fault.TooLarge, "more than 8 MB"},
		{"SELECT VALUE ARRAY(SELECT VALUE c.s FROM x IN c.l) FROM c", fault.TooLarge, "more than 8 MB"},
		{"SELECT VALUE CHOOSE(1, " + repeated("c.s || c.s", ",", 40) + ") FROM c", fault.TooLarge, "64 MB of memory"},
		{"SELECT VALUE MakeList(c.s) FROM c JOIN x IN c.l", fault.TooLarge, "64 MB of memory"},
		{"SELECT VALUE 1 FROM c JOIN x IN c.l GROUP BY c.s, RAND()", fault.TooLarge, "64 MB of memory"},
		{"SELECT VALUE FIRST(SELECT VALUE c.s FROM x IN c.l ORDER BY x) FROM c", fault.TooLarge, "64 MB of memory"},
	} {
		query, err := dql.Compile(c.text, nil, nil)
		if err == nil {
			_, err = query.All(t.Context(), testEnv, [][]byte{largeDocument()})
		}
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%.80s: got %v, want %s", c.text, err, c.message)
		}
	}
}

func TestLargeButFairQueriesRun(t *testing.T) {
	ids := make([]string, 20_000)
	for i := range ids {
		ids[i] = fmt.Sprint(i)
	}
	parameters := []dql.Parameter{{Name: "@ids", Value: json.RawMessage("[" + strings.Join(ids, ",") + "]")}}
	for text, want := range map[string]string{
		"SELECT VALUE COUNT(1) FROM x IN c.l WHERE x IN (" + strings.Join(ids, ",") + ")":                  "2000",
		"SELECT VALUE COUNT(1) FROM x IN c.l WHERE ARRAY_CONTAINS(@ids, x)":                                "2000",
		"SELECT VALUE 1 FROM c WHERE c.l[0] = " + strings.Join(ids, " OR c.l[0] = "):                       "1",
		"SELECT VALUE 1 FROM c WHERE c.s != " + strings.Join(ids[:100], " AND c.s != "):                    "1",
		"SELECT VALUE COUNT([LEFT(x, 50000)]) FROM c JOIN (SELECT VALUE LEFT(c.s, 50000)) x JOIN y IN c.l": "2000",
	} {
		query, err := dql.Compile(text, parameters, nil)
		if err != nil {
			t.Fatalf("%.80s: %v", text, err)
		}
		if rows, err := query.All(t.Context(), testEnv, [][]byte{largeDocument()}); err != nil || string(rows[0]) != want {
			t.Errorf("%.80s: got %s, %v", text, rows, err)
		}
	}
}

func TestNestedOrdersAreCompiledOnce(t *testing.T) {
	compile(t, strings.Repeat("SELECT VALUE 1 FROM x IN [1] ORDER BY VectorDistance([1], ARRAY(", 60)+"SELECT VALUE 1"+strings.Repeat("))", 60))
}

func TestLargePolygonAgainstManyPoints(t *testing.T) {
	const corners = 3000
	var ring [][2]float64
	for i := range corners + 1 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i%corners) / corners)
		ring = append(ring, [2]float64{10.5 * cos, 10.5 * sin})
	}
	polygon, _ := json.Marshal(map[string]any{"type": "Polygon", "coordinates": []any{ring}})
	var docs [][]byte
	for x := range 100 {
		docs = append(docs, fmt.Appendf(nil, `{"type":"Point","coordinates":[%d,0.1]}`, x))
	}
	for _, space := range []string{"Geography", "Geometry"} {
		settings, _ := dql.ParseSettings(fmt.Appendf(nil, `{"geospatialConfig":{"type":%q}}`, space))
		query, err := dql.Compile("SELECT VALUE COUNT(1) FROM c WHERE ST_WITHIN(c, @area)", []dql.Parameter{{Name: "@area", Value: polygon}}, settings)
		if err != nil {
			t.Fatal(err)
		}
		if rows, err := query.All(t.Context(), testEnv, docs); err != nil || string(rows[0]) != "11" {
			t.Errorf("%s: got %s, %v", space, rows, err)
		}
	}
}

func TestCancellationInterruptsADocument(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	rows := 0
	run := compile(t, "SELECT 1 FROM c JOIN x IN c.l JOIN y IN c.l").Start(ctx, testEnv)
	err := run.Rows(dql.Document{Body: largeDocument()}, func(dql.Row) bool {
		cancel()
		rows++
		return true
	})
	if !errors.Is(err, context.Canceled) || rows > 20_000 {
		t.Errorf("got %v after %d rows", err, rows)
	}
}

func TestRandFollowsFromSeedAndDocument(t *testing.T) {
	query := compile(t, "SELECT VALUE RAND() FROM c")
	draw := func(seed uint64, docs ...[]byte) []json.RawMessage {
		rows, err := query.All(t.Context(), dql.Env{Seed: seed}, docs)
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	a, b := []byte(`{"id":"a"}`), []byte(`{"id":"b"}`)
	if both := draw(1, a, b); bytes.Equal(both[0], both[1]) || !bytes.Equal(both[1], draw(1, b)[0]) || bytes.Equal(both[1], draw(2, b)[0]) {
		t.Errorf("got %s", both)
	}
}

func FuzzQuery(f *testing.F) {
	for _, text := range caseFiles(f) {
		for line := range strings.Lines(text) {
			if input, _, isCase := strings.Cut(strings.TrimPrefix(line, "filter "), " => "); isCase && strings.HasPrefix(input, "SELECT") {
				f.Add(input)
			} else if isCase {
				f.Add("SELECT VALUE " + input)
			}
		}
	}
	doc := []byte(`{"id":"a\n","a":1,"b":{"a":[1.50,"x",null]},"l":[{"a":2},3,"ab"],"a":true}`)
	f.Fuzz(func(t *testing.T, text string) {
		var rows []json.RawMessage
		query, err := dql.Compile(text, nil, nil)
		if err == nil {
			rows, err = query.All(t.Context(), testEnv, [][]byte{doc})
		}
		if err != nil && !errors.Is(err, fault.Invalid) && !errors.Is(err, fault.TooLarge) {
			t.Fatal(err)
		}
		if len(rows) > 0 && !query.Grouped && !admits(query.Filter, doc) {
			t.Fatalf("%s leaves out a match", describe(query.Filter))
		}
		for _, row := range rows {
			if !json.Valid(row) {
				t.Fatalf("the row %s is not JSON", row)
			}
		}
	})
}

func BenchmarkRows(b *testing.B) {
	doc := dql.Document{Body: orderOfAKilobyte()}
	for name, text := range map[string]string{
		"filter":  "SELECT * FROM c WHERE c.status = 'lost' AND c.total > 10",
		"project": "SELECT c.id, c.customer.name, c.total FROM c ORDER BY c.total",
		"join":    "SELECT VALUE i.sku FROM c JOIN i IN c.items WHERE i.quantity > 1",
	} {
		b.Run(name, func(b *testing.B) {
			run := compile(b, text).Start(b.Context(), testEnv)
			b.SetBytes(int64(len(doc.Body)))
			b.ReportAllocs()
			for b.Loop() {
				if err := run.Rows(doc, func(dql.Row) bool { return true }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func orderOfAKilobyte() []byte {
	item := `{"sku":"SKU-104729","name":"Steel water bottle, 750 ml","quantity":2,"price":18.5}`
	return fmt.Appendf(nil, `{"id":"order-1","status":"shipped","total":148,"customer":{"id":"c-17","name":"A. Customer","country":"NO"},"items":[%s],"note":"%s"}`,
		repeated(item, ",", 8), strings.Repeat("Leave it at the door. ", 10))
}
