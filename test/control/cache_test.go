package control

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
)

// wantAnswer also says whether the answer must come from the cache.
func wantAnswer(t *testing.T, client *restclient.Client, request wire.SQLRequest, want string) {
	t.Helper()
	a, err := ask(t, client, request)
	got := string(a.Rows)
	if a.Stats.Cached {
		got = "cached " + got
	}
	if err != nil || got != want {
		t.Errorf("%s\n got %.200s, %v\nwant %s", request.SQL, got, err, want)
	}
}

func TestTheCacheAnswersAsTheEngineWould(t *testing.T) {
	node, random := startShop(t, "--sql-cache", "1MiB"), rand.New(rand.NewPCG(8, 7))
	node.SQL("CREATE VIEW shop.v AS FROM shop.orders")
	other := node.CreateContainer("other", `{"id":"orders"}`)
	clients := []*restclient.Client{node.REST, clientWithKey(node, "other", "--database", "other")}
	requests := []wire.SQLRequest{
		sql("FROM shop.orders ORDER BY id"), sql("FROM shop.v ORDER BY ALL"), sql("SELECT column_name, column_type FROM (DESCRIBE shop.orders)"),
		sql("SELECT id, _doc FROM documents('shop.orders') ORDER BY id"), sql("SELECT count(*) FROM shop.orders, other.orders"),
		{SQL: "SELECT count(*) FROM orders", Database: "shop"}, {SQL: "SELECT count(*) FROM orders", Database: "other"},
		{SQL: "SELECT count(*), ? FROM shop.orders", Params: json.RawMessage("[1]")}, {SQL: "SELECT count(*), ? FROM shop.orders", Params: json.RawMessage("[2]")},
		{SQL: "SELECT count(*), ? FROM shop.orders", Params: json.RawMessage("[2]"), ParamTypes: []string{"VARCHAR"}},
		sql("SELECT hour(max(_ts)) FROM shop.orders"), {SQL: "SELECT hour(max(_ts)) FROM shop.orders", TimeZone: "Asia/Tokyo"},
		sql("SELECT {a: [n], m: MAP {id: 'x'::ENUM('x')}, j: '[1]'::JSON, u: union_value(k := id)} FROM shop.orders ORDER BY id"),
		sql("SELECT max(version) FROM sys.history, shop.orders"),
	}
	upsert := func(container string) {
		values := []string{"1", "2.5", `"text"`, "null"}
		node.Send(http.MethodPost, container+"/docs", fmt.Sprintf(`{"id":"%d","n":%s}`, random.IntN(4), values[random.IntN(4)]), wire.HeaderIsUpsert, "true")
	}
	changes := []func(){
		func() { upsert(orders) },
		func() { upsert(other) },
		func() { node.Send(http.MethodPost, "/flush", "") },
		func() { node.CLI("schema", "pin", "shop.orders", "/n", []string{"double", "string"}[random.IntN(2)]) },
		func() {
			node.SQL("DROP VIEW shop.v")
			node.SQL(fmt.Sprintf("CREATE VIEW shop.v AS SELECT id, %d FROM shop.orders", random.Int()))
		},
		func() { // the new container soon reaches the position of the old
			node.Send(http.MethodDelete, orders, "")
			node.CreateContainer("shop", `{"id":"orders"}`)
			upsert(orders)
		},
	}
	hits := 0
	for step := range 3 * len(changes) {
		changes[step/3]()
		for _, request := range requests {
			for _, client := range clients {
				got, err := ask(t, client, request)
				if !got.Stats.Cached {
					continue
				}
				hits++
				uncached := request
				uncached.NoCache = true
				want, wantErr := ask(t, client, uncached)
				if err != nil || wantErr != nil || want.Stats.Cached || string(got.Rows) != string(want.Rows) || string(got.Columns) != string(want.Columns) {
					t.Fatalf("step %d, %+v:\n got %s %s, %v\nwant %s %s, %v", step, request, got.Columns, got.Rows, err, want.Columns, want.Rows, wantErr)
				}
			}
		}
	}
	if hits < 50 {
		t.Errorf("only %d answers came from the cache", hits)
	}
}

func TestWhatTheCacheDoesNotKeep(t *testing.T) {
	files := t.TempDir()
	if err := os.WriteFile(filepath.Join(files, "f.csv"), []byte("a\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	node := startShop(t, "--sql-cache", "1MiB", "--external", "files="+files)
	node.Send(http.MethodPost, "/flush", "")
	node.SQL("CREATE VIEW shop.recent AS FROM shop.orders WHERE _ts < now() + INTERVAL 1 DAY")
	version := strings.Trim(node.SQL("SELECT max(version) FROM sys.history"), "[]")
	for _, from := range []string{
		"shop.recent", "shop.orders WHERE random() < 2", "shop.orders WHERE current_date > DATE '2000-01-01'", "shop.orders WHERE uuid() IS NOT NULL",
		"shop.orders WHERE age(_ts) IS NOT NULL", "shop.orders WHERE localtimestamp IS NOT NULL", "shop.orders WHERE ago(INTERVAL 1 DAY) < _ts",
		"shop.orders USING SAMPLE 5 ROWS", "shop.orders AT (VERSION => " + version + ")", "shop.orders, sys.containers",
		"shop.orders, OPENROWSET(BULK 'f.csv', DATA_SOURCE = files, FORMAT = CSV)",
	} {
		for range 2 {
			wantAnswer(t, node.REST, sql("SELECT count(*) FROM "+from), "[[1]]")
		}
	}

	// It holds sixteen results of the largest size.
	large := func(n, bytes int) wire.SQLRequest {
		return sql(fmt.Sprintf("SELECT repeat(id, %d) AS c%d FROM shop.orders", bytes, n))
	}
	cached := func(request wire.SQLRequest) bool {
		a, err := ask(t, node.REST, request)
		if err != nil {
			t.Fatal(err)
		}
		return a.Stats.Cached
	}
	for n := range 30 {
		cached(large(n, 50_000))
	}
	if !cached(large(29, 50_000)) || cached(large(0, 50_000)) || cached(large(0, 70_000)) || cached(large(0, 70_000)) {
		t.Error("the cache does not keep to its size")
	}
}

func TestRevokedKeysAndPurgedDocumentsGetNothingFromTheCache(t *testing.T) {
	node := startShop(t, "--sql-cache", "1MiB")
	reports, secret := clientWithKey(node, "reports"), sql("SELECT id FROM shop.orders WHERE id <> 'a secret'")
	wantAnswer(t, reports, secret, `[["a"]]`)
	node.CLI("budget", "--query", "1")
	wantAnswer(t, reports, secret, `cached [["a"]]`)
	node.CLI("budget", "--query", "0")
	node.CLI("keys", "revoke", "reports")
	_, err := ask(t, reports, secret)
	expect.Error(t, err, "revoked")

	node.CLI("purge", "shop.orders", "a")
	if listed := node.Send(http.MethodGet, "/queries", ""); strings.Contains(listed, "secret") {
		t.Errorf("the list of queries has outlived the purge: %s", listed)
	}
	wantAnswer(t, node.REST, secret, `[]`)
}
