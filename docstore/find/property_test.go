package find_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/find"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

var seeds = flag.Uint64("seeds", 2, "how many workloads the property tests run")

const population = 150

// workload writes and queries at random. A document's number decides its id, its key and g; writes change the rest.
type workload struct {
	*cluster
	*rand.Rand
}

func eachWorkload(t *testing.T, settings string, run func(t *testing.T, w workload)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := workload{newCluster(t, 2, `{"id":"c","partitionKey":{"paths":["/t","/u"]},`+settings+`,"indexingPolicy":{
				"includedPaths":[{"path":"/*"}],"excludedPaths":[{"path":"/hidden/?"}],"compositeIndexes":[
				[{"path":"/g"},{"path":"/a","order":"descending"}],[{"path":"/a"},{"path":"/b","order":"descending"},{"path":"/g"}]]}}`),
				rand.New(rand.NewPCG(seed, 7))}
			w.fill(population, w.document)
			run(t, w)
		})
	}
}

func (w workload) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// value is of any type. The long strings differ only past what an index or a token holds.
func (w workload) value() string {
	switch w.IntN(10) {
	case 0:
		return w.pick("null", "true", "false", "[1]", `{"x":1}`, "1.0", "-0.5", "9007199254740993")
	case 1, 2:
		return fmt.Sprintf(`"%s%d"`, strings.Repeat("x", []int{250, 253, 254, 255, 900}[w.IntN(5)]), w.IntN(3))
	case 3, 4:
		return w.pick(`""`, `"a"`, `"ab"`, `"a\u0000"`, `"é"`, `"x"`)
	}
	return fmt.Sprint(w.IntN(8))
}

func keyOf(i int) (t, u string) {
	return []string{`"p"`, `"p"`, `"q"`, "1", "null"}[i%5], []string{`"v"`, `"w"`}[i%2]
}

func (w workload) document(i int) string {
	t, u := keyOf(i)
	body := fmt.Sprintf(`{"id":"d%d","t":%s,"u":%s,"g":%d,"tags":[%s,%s],"items":[{"k":%s},{}]`, i, t, u, i%3, w.value(), w.value(), w.value())
	for _, name := range []string{"a", "b", "hidden"} {
		if w.IntN(8) > 0 {
			body += fmt.Sprintf(`,%q:%s`, name, w.value())
		}
	}
	if w.IntN(10) == 0 {
		body += `,"ttl":` + w.pick("-1", "30", "300")
	}
	return body + "}"
}

// change returns the ids that it deleted.
func (w workload) change(count int) (deleted []string) {
	for range count {
		if i := w.IntN(population + 20); w.IntN(5) > 0 {
			w.upsert("%s", w.document(i))
		} else {
			t, u := keyOf(i)
			deleted = append(deleted, fmt.Sprint("d", i))
			w.write(docstore.Operation{Kind: docstore.Delete, ID: fmt.Sprint("d", i), Key: docstore.PartitionKey("[" + t + "," + u + "]")})
		}
	}
	return deleted
}

func (w workload) anyNode() *node { return w.nodes[w.IntN(len(w.nodes))] }

func (w workload) disturb() {
	switch n := w.anyNode(); w.IntN(40) {
	case 0:
		n.restart()
	case 1:
		n.crash()
	case 2, 3, 4:
		n.compact()
	case 5, 6:
		expect.NoError(w.t, errors.Join(n.Checkpoint(), n.TendIndexes()))
	}
}

func (w workload) anyOptions() find.Options {
	options := find.Options{Few: []int64{1, 1, 4, 30}[w.IntN(4)], Scan: w.IntN(8) == 0}
	if w.IntN(5) == 0 {
		options.PageTime = time.Nanosecond
	}
	if w.IntN(5) == 0 {
		options.IndexWait, options.LongScan = time.Nanosecond, w.Int64N(2)
	}
	return options
}

func (w workload) condition(depth int) string {
	path := w.pick("c.a", "c.a", "c.b", "c.hidden")
	switch choice := w.IntN(14); {
	case depth > 0 && choice < 5:
		return "(" + w.condition(depth-1) + " AND " + w.condition(depth-1) + ")"
	case depth > 0 && choice < 7:
		return "(" + w.condition(depth-1) + " OR " + w.condition(depth-1) + ")"
	}
	return w.pick(
		path+" = "+w.value(), path+w.pick(" < ", " <= ", " > ", " >= ", " != ")+w.value(), path+" > "+w.value(),
		path+" IN ("+w.value()+", "+w.value()+", "+w.value()+")", "("+path+" BETWEEN 2 AND 6)", "NOT IS_DEFINED("+path+")",
		"STARTSWITH("+path+`, "`+w.pick("a", "x", strings.Repeat("x", 300))+`")`, "ARRAY_CONTAINS(c.tags, "+w.value()+")",
		"EXISTS(SELECT 1 FROM i IN c.items WHERE i.k >= "+w.value()+")", fmt.Sprint("c.g = ", w.IntN(3)), "c.g = 1", "c.g < 2",
		"c.t = "+w.pick(`"p"`, "1", "null"), `c.t IN ("p", "q")`, `(c.t = "p" AND c.u = "v")`, fmt.Sprintf(`c.id IN ("d0", "d%d")`, w.IntN(population)),
		fmt.Sprint("c._ts >= ", w.now.Load()/1e6-w.Int64N(100)))
}

func (w workload) order() string {
	return w.pick("", "", "", " ORDER BY c.a", " ORDER BY c.a DESC", " ORDER BY c.b DESC", " ORDER BY c.g, c.a DESC", " ORDER BY c.g DESC, c.a",
		" ORDER BY c.b DESC, c.g", " ORDER BY c.a DESC, c.b, c.g DESC", " ORDER BY c._ts DESC", " ORDER BY c.hidden")
}

func (w workload) scope() docstore.Scope {
	key, bounds := w.pick("", "", "", "", `["p"]`, `["p","v"]`, `[1,"w"]`), [][2]string{{}, {}, {}, {"", "20"}, {"20", "FF"}}[w.IntN(5)]
	scope, err := w.nodes[0].container().Definition.Key.ParseScope(key, bounds[0], bounds[1])
	expect.NoError(w.t, err)
	return scope
}

// evaluate answers from a list of the documents, without this package.
func (w workload) evaluate(request find.Request) []string {
	n := w.nodes[0]
	listed, err := n.List(n.container(), request.Scope.Key, "", math.MaxInt32)
	expect.NoError(w.t, err)
	var documents [][]byte
	for _, d := range listed.Documents {
		if n.container().Definition.Key.InRange(request.Scope, d.Key) {
			documents = append(documents, d.AppendJSON(nil))
		}
	}
	query, err := dql.Compile(request.Text, nil, nil)
	expect.NoError(w.t, err)
	rows, err := query.All(w.t.Context(), dql.Env{}, documents)
	expect.NoError(w.t, err)
	return texts(rows)
}

// pages reads each page on any node, with any plan and size.
func (w workload) pages(request find.Request, between func()) (rows []string, err error) {
	n, options := w.anyNode(), w.anyOptions()
	for {
		if w.IntN(3) == 0 {
			n, options = w.anyNode(), w.anyOptions()
		}
		request.Limit = []int{1, 3, 10, 40, 1000}[w.IntN(5)]
		page, err := n.page(options, request)
		if rows = append(rows, texts(page.Rows)...); err != nil || page.Continuation == "" {
			return rows, err
		}
		request.Continuation = page.Continuation
		between()
	}
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

func TestIndexesAnswerAsAScanDoes(t *testing.T) {
	eachWorkload(t, `"defaultTtl":2000,"changeFeedPolicy":{"retentionDuration":1}`, func(t *testing.T, w workload) {
		for range 250 {
			w.change(w.IntN(4))
			w.pass(time.Duration(w.IntN(8)) * time.Second)
			if w.disturb(); w.IntN(20) == 0 {
				commands, err := w.nodes[0].DueCommands(w.now.Load())
				for _, command := range commands {
					w.apply(command, err)
				}
			}
			where := w.pick("", " WHERE "+w.condition(0), " WHERE "+w.condition(2), " WHERE "+w.condition(2))
			request := find.Request{Scope: w.scope(), Text: w.pick(
				"SELECT c.id, c.a FROM c"+where+w.order(), "SELECT * FROM c"+where+w.order(), "SELECT c.id, x FROM c JOIN x IN c.tags"+where+w.order(),
				"SELECT DISTINCT VALUE c.g FROM c"+where+w.order(), "SELECT VALUE COUNT(1) FROM c"+where, "SELECT c.g, COUNT(c.a) AS n FROM c"+where+" GROUP BY c.g")}
			scanned, _ := w.nodes[0].all(find.Options{Scan: true}, find.Request{Text: request.Text, Scope: request.Scope, Limit: 10_000})
			if want := w.evaluate(request); !slices.Equal(sorted(scanned), sorted(want)) {
				t.Fatalf("%+v\nscanned   %v\nevaluated %v", request, scanned, want)
			}
			if offset, limit := w.IntN(12), w.IntN(30); w.IntN(3) == 0 {
				request.Text += fmt.Sprintf(" OFFSET %d LIMIT %d", offset, limit)
				scanned = scanned[min(offset, len(scanned)):min(offset+limit, len(scanned))]
			}
			if paged, err := w.pages(request, func() {}); err != nil || !slices.Equal(paged, scanned) {
				t.Fatalf("%+v: %v\npaged   %v\nscanned %v", request, err, paged, scanned)
			}
		}
	})
}

func idOf(t testing.TB, row string) string {
	var fields struct{ ID string }
	expect.NoError(t, json.Unmarshal([]byte(row), &fields))
	return fields.ID
}

func TestPagingUnderWrites(t *testing.T) {
	eachWorkload(t, `"changeFeedPolicy":{"retentionDuration":1}`, func(t *testing.T, w workload) {
		for range 40 {
			w.pass(time.Hour) // compaction may take what is older than the query
			where, order := w.pick("", " WHERE c.g = 1", " WHERE c.g < 2", ` WHERE c.t = "p"`), w.order()
			request := find.Request{Scope: w.scope(), Text: w.pick("SELECT c.id FROM c", "SELECT c.id FROM c JOIN x IN c.tags") + where + order}
			whole := w.IntN(4) == 0
			if whole {
				request.Text = w.pick("SELECT DISTINCT VALUE c.b FROM c"+where+order, "SELECT c.a, COUNT(1) AS n FROM c"+where+" GROUP BY c.a")
			}
			before, _ := w.nodes[0].all(find.Options{Scan: true}, request)
			var deleted []string
			paged, err := w.pages(request, func() {
				deleted = append(deleted, w.change(w.IntN(6))...)
				w.disturb()
			})
			if !whole {
				passing := func(row string) bool { return slices.Contains(deleted, idOf(t, row)) || !slices.Contains(before, row) }
				paged = slices.DeleteFunc(paged, passing)
				before = slices.DeleteFunc(slices.Clone(before), passing)
			}
			if err != nil || !slices.Equal(paged, before) {
				t.Fatalf("%+v: %v\npaged  %v\nbefore %v", request, err, paged, before)
			}
		}
	})
}

// Once retention has taken the history, a query goes on rightly or is refused. Without ORDER BY it always goes on.
func TestPagingPastRetention(t *testing.T) {
	eachWorkload(t, `"changeFeedPolicy":{"retentionDuration":1}`, func(t *testing.T, w workload) {
		for range 25 {
			order := w.order()
			request := find.Request{Text: "SELECT c.id FROM c WHERE c.g = 1" + order}
			before, _ := w.nodes[0].all(find.Options{Scan: true}, request)
			var deleted []string
			paged, err := w.pages(request, func() {
				deleted = append(deleted, w.change(1)...)
				w.pass(time.Hour)
				w.anyNode().compact()
			})
			passing := func(row string) bool { return slices.Contains(deleted, idOf(t, row)) || !slices.Contains(before, row) }
			paged, want := slices.DeleteFunc(paged, passing), slices.DeleteFunc(slices.Clone(before), passing)
			if order != "" && errors.Is(err, fault.Gone) {
				want, err = want[:min(len(paged), len(want))], nil
			}
			if err != nil || !slices.Equal(paged, want) {
				t.Fatalf("%+v: %v\npaged %v\nwant  %v", request, err, paged, want)
			}
		}
	})
}
