package find_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/find"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func numbered(t testing.TB, nodes, count int) *cluster {
	c := newCluster(t, nodes, `{"id":"c","defaultTtl":-1,"changeFeedPolicy":{"retentionDuration":1}}`)
	c.fill(count, func(i int) string { return fmt.Sprintf(`{"id":"d%d","n":%d,"v":"old"}`, i, i) })
	return c
}

// started returns the request for what follows a first page of two rows.
func (n *node) started(text string) find.Request {
	page, err := n.page(find.Options{}, find.Request{Text: text, Limit: 2})
	expect.NoError(n.cluster.t, err)
	return find.Request{Text: text, Continuation: page.Continuation}
}

func TestWhatLaterPagesShow(t *testing.T) {
	const rows = `SELECT VALUE CONCAT(c.id, "=", ToString(c.n), c.v) FROM c WHERE c.n < 50`
	for text, want := range map[string]string{
		rows:                   `["d2=2new" "d3=-1new" "d7=7old" "later=9new"]`,
		rows + " ORDER BY c.n": `["d2=2new" "d3=3old" "d7=7old"]`,
		"SELECT DISTINCT VALUE c.n FROM c ORDER BY c.n": `[2 3 4 5 6 7]`,
	} {
		c := numbered(t, 1, 8)
		c.upsert(`{"id":"d6","n":6,"v":"old","ttl":5}`)
		rest := c.nodes[0].started(text)
		c.upsert(`{"id":"d0","n":20,"v":"new"}`)
		c.upsert(`{"id":"d2","n":2,"v":"new"}`)
		c.upsert(`{"id":"d3","n":-1,"v":"new"}`)
		c.upsert(`{"id":"d4","n":99,"v":"new"}`)
		c.write(docstore.Operation{Kind: docstore.Delete, ID: "d5"})
		c.upsert(`{"id":"later","n":9,"v":"new"}`)
		c.pass(10 * time.Second)
		if got, _ := c.nodes[0].all(find.Options{}, rest); fmt.Sprint(got) != want {
			t.Errorf("%s: got %v; want %s", text, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	c := numbered(t, 2, 300)
	n := c.nodes[0]
	refuses := func(options find.Options, request find.Request, kind fault.Kind, text string) {
		t.Helper()
		_, err := n.page(options, request)
		expect.ErrorIs(t, err, kind, text)
	}
	refuses(find.Options{WholeBytes: 1000}, find.Request{Text: "SELECT DISTINCT c.id FROM c"}, fault.TooLarge, "distinct rows or groups")
	refuses(find.Options{MaxTime: time.Nanosecond}, find.Request{Text: "SELECT VALUE SUM(c.n) FROM c"}, fault.Invalid, "was stopped after")

	ordered, distinct := n.started("SELECT * FROM c ORDER BY c.n"), n.started("SELECT DISTINCT c.n FROM c")
	for _, continuation := range []string{"?", "AAAAAAAA", ordered.Continuation[1:], distinct.Continuation} {
		refuses(find.Options{}, find.Request{Text: ordered.Text, Continuation: continuation}, fault.Invalid, "not made by this query")
	}

	c.upsert(`{"id":"d9","n":-1}`)
	c.pass(time.Hour)
	expect.Eventually(t, "the horizon passes the change", func() bool {
		n.compact()
		return n.container().Feed.Horizon() > 300
	})
	n.restart()
	refuses(find.Options{}, ordered, fault.Gone, "retention")
	refuses(find.Options{}, distinct, fault.Gone, "retention")

	behind := c.nodes[1]
	c.nodes = c.nodes[:1]
	c.upsert(`{"id":"d9","n":-2}`)
	if _, err := behind.page(find.Options{}, n.started("SELECT * FROM c")); !errors.Is(err, find.ErrBehind) {
		t.Fatalf("a node that is behind gave %v", err)
	}
}

func TestAnOrderThatTheDefinitionDecidesEndsWithIt(t *testing.T) {
	const definition = `{"id":"c","computedProperties":[{"name":"rank","query":"SELECT VALUE %sc.n FROM c"}]}`
	c := numbered(t, 1, 8)
	c.redefine(fmt.Sprintf(definition, "+"))
	n := c.nodes[0]
	computed, stored := n.started("SELECT * FROM c ORDER BY c.rank"), n.started("SELECT * FROM c ORDER BY c.n")
	c.redefine(fmt.Sprintf(definition, "-"))
	_, err := n.page(find.Options{}, computed)
	expect.ErrorIs(t, err, fault.Gone, "definition has changed")
	if rest, _ := n.all(find.Options{}, stored); len(rest) != 6 {
		t.Errorf("got %v", rest)
	}
}

func TestCountingAllReadsNoDocument(t *testing.T) {
	c := newCluster(t, 1, `{"id":"c","partitionKey":{"paths":["/k"]}}`)
	c.fill(30, func(i int) string { return fmt.Sprintf(`{"id":"d%d","k":%d,"ttl":%d}`, i, i%3, 1+i) })
	counts := func(key docstore.PartitionKey, want int) {
		t.Helper()
		request := find.Request{Text: "SELECT VALUE [COUNT(1), COUNT(c) + COUNT(c.id)] FROM c", Scope: docstore.Scope{Key: key}}
		if got, took := c.nodes[0].all(find.Options{}, request); got[0] != fmt.Sprintf("[%d,%d]", want, 2*want) || took.Read != 0 {
			t.Errorf("%s: got %v from %d documents; want %d", key, got, took.Read, want)
		}
	}
	counts("", 30)
	counts("[1]", 10)
	c.redefine(`{"id":"c","partitionKey":{"paths":["/k"]},"defaultTtl":-1}`)
	c.pass(6500 * time.Millisecond)
	counts("", 24)
	counts("[1]", 8)
	if got, _ := c.nodes[0].all(find.Options{}, find.Request{Text: "SELECT VALUE [COUNT(1), COUNT(c.x), COUNT(undefined)] FROM c"}); got[0] != "[24,0,0]" {
		t.Errorf("got %v", got)
	}
}

func TestPagesAreEmptyUntilTheIndexOfALongScanIsBuilt(t *testing.T) {
	c := numbered(t, 1, 5000)
	for text, want := range map[string]string{
		"SELECT VALUE c.n FROM c WHERE c.n = 4999":        "[4999]",
		"SELECT TOP 2 VALUE c.n FROM c ORDER BY c.v DESC": "[4999 4998]",
	} {
		options, request := find.Options{IndexWait: time.Nanosecond, LongScan: 1000}, find.Request{Text: text}
		if got, took := c.nodes[0].all(options, request); fmt.Sprint(got) != want || took.Read > 3 {
			t.Errorf("%s: got %v from %d documents", text, got, took.Read)
		}
	}
}

func TestASmallPartOfAContainerWaitsForNoIndex(t *testing.T) {
	c := newCluster(t, 1, `{"id":"c","partitionKey":{"paths":["/k"]}}`)
	c.fill(1000, func(i int) string { return fmt.Sprintf(`{"id":"d%d","k":"%d","n":%d}`, i, i%100, i) })
	request := find.Request{Text: `SELECT VALUE c.n FROM c WHERE c.k = "7" AND c.n > 900`}
	if got, took := c.nodes[0].all(find.Options{Few: 2}, request); fmt.Sprint(got) != "[907]" || took.Read != 10 {
		t.Errorf("got %v from %d documents", got, took.Read)
	}
}

func TestLaterPagesOfAWholeQueryReadNothingUntilAPurge(t *testing.T) {
	c := numbered(t, 1, 50)
	n, request := c.nodes[0], find.Request{Text: "SELECT DISTINCT VALUE c.id FROM c", Limit: 1}
	first, err := n.page(find.Options{}, request)
	expect.NoError(t, err)
	request.Continuation = first.Continuation
	if second, err := n.page(find.Options{}, request); err != nil || second.Read != 0 || string(second.Rows[0]) != `"d1"` {
		t.Fatalf("got %+v, %v", second, err)
	}
	c.apply(n.PurgeCommand(n.container(), []string{"d1"}))
	_, err = n.page(find.Options{}, request)
	expect.ErrorIs(t, err, fault.Gone, "purged")
}

func TestRewritingEachPageDoesNotSlowTheNext(t *testing.T) {
	c := numbered(t, 1, 1000)
	n, request := c.nodes[0], find.Request{Text: "SELECT VALUE c.n FROM c ORDER BY c.n", Limit: 10}
	for next := 0; next < 1000; {
		page, err := n.page(find.Options{}, request)
		if err != nil || len(page.Rows) != 10 || page.Read > 100 {
			t.Fatalf("from %d: %d rows of %d documents read, %v", next, len(page.Rows), page.Read, err)
		}
		for _, row := range page.Rows {
			if string(row) != fmt.Sprint(next) {
				t.Fatalf("got %s; want %d", row, next)
			}
			c.upsert(`{"id":"d%d","n":%d}`, next, 5000+next)
			c.upsert(`{"id":"d%d","n":-1}`, 999-next)
			next++
		}
		request.Continuation = page.Continuation
	}
}

func TestLargePagesAndOffsets(t *testing.T) {
	c := numbered(t, 1, 3000)
	n := c.nodes[0]
	for _, options := range []find.Options{{WholeBytes: 10_000}, {WholeBytes: 10_000, Scan: true}} {
		for text, want := range map[string]string{
			"SELECT VALUE c.n FROM c OFFSET 2500 LIMIT 2":                   "[2500 2501]",
			"SELECT VALUE c.n FROM c ORDER BY c.n DESC OFFSET 2998 LIMIT 5": "[1 0]",
			"SELECT VALUE c.n FROM c OFFSET 9223372036854775807 LIMIT 5":    "[]",
			"SELECT DISTINCT TOP 2 VALUE c.n FROM c ORDER BY c.n DESC":      "[2999 2998]",
			"SELECT TOP 0 * FROM c":                                         "[]",
			"SELECT VALUE 1 + 1":                                            "[2]",
		} {
			if got, _ := n.all(options, find.Request{Text: text}); fmt.Sprint(got) != want {
				t.Errorf("%s: got %v; want %s", text, got, want)
			}
		}
	}
	for i := range 5 {
		c.upsert(`{"id":"large%d","n":%d,"text":%q}`, i, -1-i, strings.Repeat("x", 1500<<10))
	}
	for _, text := range []string{"SELECT * FROM c WHERE c.n < 0", "SELECT * FROM c WHERE c.n < 0 ORDER BY c.n", "SELECT DISTINCT c.id, c.text FROM c WHERE c.n < 0"} {
		request := find.Request{Text: text, Limit: math.MaxInt32}
		first, err := n.page(find.Options{}, request)
		if all, _ := n.all(find.Options{}, request); err != nil || len(first.Rows) != 2 || len(slices.Compact(sorted(all))) != 5 || len(all) != 5 {
			t.Errorf("%s: %d rows, of which %d on the first page: %v", text, len(all), len(first.Rows), err)
		}
	}
}
