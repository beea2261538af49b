package rest_test

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/unity"
	"github.com/freshetdb/freshet/internal/expect"
)

// tour makes requests of a node through a referee.
type tour struct {
	*referee
	key string
}

type tourAnswer struct {
	body   string
	header http.Header
}

func (a tourAnswer) find(pattern string) string {
	return append(regexp.MustCompile(pattern).FindStringSubmatch(a.body), "", "")[1]
}

// ask takes the request as "METHOD PATH", and headers as "Name: value".
func (t tour) ask(status int, line, body string, headers ...string) tourAnswer {
	t.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, _ := http.NewRequestWithContext(t.t.Context(), method, t.url+path, strings.NewReader(body))
	for _, header := range append([]string{"Authorization: Bearer " + t.key, "Content-Type: application/json"}, headers...) {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.t.Errorf("%s: %v", line, err)
		return tourAnswer{}
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || status != 0 && response.StatusCode != status {
		t.t.Errorf("%s answered %d %s (%v), want %d", line, response.StatusCode, answer, err, status)
	}
	return tourAnswer{string(answer), response.Header}
}

const (
	toured    = "/dbs/shop/colls/orders"
	asQuery   = "Content-Type: application/query+json"
	asBatch   = "x-ms-cosmos-is-batch-request: true"
	asLines   = "Content-Type: application/x-ndjson"
	selectAll = `{"query":"SELECT * FROM c WHERE c.id != @id","parameters":[{"name":"@id","value":null}]}`
)

func TestRealRequestsAndAnswersFitOpenAPI(t *testing.T) {
	running := nodetest.Start(t, node.Config{})
	visit := tour{newReferee(t, running.URL), string(running.Key)}
	for _, part := range []func(){visit.catalog, visit.documents, visit.feed, visit.lake, visit.sql, visit.keys, visit.otherProtocols, visit.drop} {
		part()
	}
	second := nodetest.Start(t, node.Config{Join: visit.url, Key: running.Key})
	visit.ask(204, "PUT /leader", `{}`)
	visit.ask(200, "GET /cluster", "")
	visit.ask(204, "PUT /leader", `{"id":"`+visit.ask(200, "GET /status", "").find(`"node":"(\w+)"`)+`"}`)
	visit.ask(204, "DELETE /members/"+visit.ask(200, "GET /cluster", "").find(`"id":"(\w+)","role":"\w+","url":"`+second.URL), "")
	visit.wantEveryAnswerSeen()
}

func (t tour) readTwice(path string) {
	t.ask(304, "GET "+path, "", "If-None-Match: "+t.ask(200, "GET "+path, "").header.Get("Etag"))
}

func (t tour) catalog() {
	t.ask(200, "GET /status", "")
	t.ask(200, "POST /flush", "")
	t.ask(200, "GET /queries", "")
	t.ask(201, "POST /dbs", `{"id":"shop"}`, "x-ms-offer-throughput: 400")
	t.ask(409, "POST /dbs", `{"id":"shop"}`)
	t.ask(401, "GET /dbs", "", "Authorization: Bearer wrong")
	t.ask(201, "POST /dbs/shop/colls", `{"id":"orders"}`, `x-ms-cosmos-offer-autopilot-settings: {"maxThroughput":4000}`)
	t.ask(200, "PUT "+toured, `{"id":"orders","partitionKey":{"paths":["/id"],"kind":"Hash"},"defaultTtl":-1,"analyticalStorageTtl":-1,`+
		`"changeFeedPolicy":{"retentionDuration":60,"maxBytes":1000000},"lake":{"sync":true,"timeTravelSeconds":600,"deletionVectors":true,`+
		`"changeDataFeed":true,"clusterBy":["/n"],"bloomFilters":["/code"],"pins":{"/price":"decimal(9,2)"},"exclude":["/note"]}}`)
	t.ask(404, "GET /dbs/absent/colls/orders", "")
	for _, list := range []string{"/dbs", "/dbs/shop/colls", "/offers"} {
		t.ask(200, "GET "+list, "", "x-ms-max-item-count: 1")
		t.ask(200, "POST "+list, selectAll, asQuery)
	}
	for _, path := range []string{"/dbs/shop", toured, toured + "/pkranges"} {
		t.readTwice(path)
	}
	offer := "/offers/" + t.ask(200, "GET /offers", "").find(`"id":"([^"]+)"`)
	t.ask(200, "PUT "+offer, t.ask(200, "GET "+offer, "").body)
	t.ask(200, "GET "+toured+"/schema", "")
}

func (t tour) documents() {
	const docs = toured + "/docs"
	t.ask(201, "POST "+docs, `{"id":"1","code":1,"price":"free","tags":[null]}`)
	t.ask(200, "POST "+docs, `{"id":"1","code":"a","n":1}`, "x-ms-documentdb-is-upsert: true")
	t.ask(201, "POST "+docs, `{"id":"2","ttl":-1}`, "Prefer: return=minimal")
	t.readTwice(docs + "/1")
	t.ask(412, "PUT "+docs+"/2", `{"id":"2"}`, `If-Match: "stale"`)
	t.ask(200, "PUT "+docs+"/2", `{"id":"2","n":2}`, `x-ms-documentdb-partitionkey: ["2"]`)
	t.ask(200, "PATCH "+docs+"/2", `[{"op":"set","path":"/note","value":null}]`)
	t.ask(200, "PATCH "+docs+"/2", `{"condition":"FROM c WHERE c.n = 2","operations":[{"op":"move","from":"/note","path":"/old"}]}`)
	t.ask(200, "POST "+docs, `[{"operationType":"Create","resourceBody":{"id":"3"}},{"operationType":"Read","id":"3"}]`, asBatch)
	t.ask(207, "POST "+docs, `[{"operationType":"Delete","id":"absent"},{"operationType":"Delete","id":"3"}]`, asBatch,
		"x-ms-cosmos-batch-atomic: false", "x-ms-cosmos-batch-continue-on-error: true")
	t.ask(200, "POST "+docs, `{"query":"SELECT VALUE c.n FROM c"}`, "x-ms-documentdb-isquery: true", "x-ms-documentdb-populatequerymetrics: true")
	t.ask(200, "POST "+docs, selectAll, asQuery, "x-ms-cosmos-is-query-plan-request: true")
	first := t.ask(200, "GET "+docs, "", "x-ms-max-item-count: 1")
	t.ask(200, "GET "+docs, "", "x-ms-continuation: "+first.header.Get("x-ms-continuation"),
		"x-ms-consistency-level: Session", "x-ms-session-token: "+first.header.Get("x-ms-session-token"))
	polled := t.ask(200, "GET "+docs, "", "A-IM: Incremental feed")
	t.ask(304, "GET "+docs, "", "A-IM: Full-Fidelity Feed", "If-None-Match: "+polled.header.Get("Etag"))
	t.ask(200, "POST "+toured+"/import?upsert=true", `{"id":"4"}`+"\n"+`{"id":"5"}`, asLines)
	t.ask(207, "POST "+toured+"/import?keepGoing=true", "not JSON", asLines)
	t.ask(200, "GET "+toured+"/export", "")
	t.ask(204, "DELETE "+docs+"/4", "")
	t.ask(200, "POST "+toured+"/operations/partitionkeydelete?confirm=true", "", `x-ms-documentdb-partitionkey: ["5"]`)
}

func (t tour) feed() {
	t.ask(200, "POST "+toured+"/purge", `{"ids":["2"]}`)
	events := t.ask(200, "GET "+toured+"/feed?follow=false&allVersions=true&from=beginning", "")
	changes := regexp.MustCompile(`(?m)^data: (\{"seq".*)$`).FindAllStringSubmatch(events.body, -1)
	if len(changes) == 0 {
		t.t.Errorf("the feed has no change: %s", events.body)
	}
	for _, data := range changes {
		var change any
		_ = json.Unmarshal([]byte(data[1]), &change) // nil fits no schema
		if err := t.spec.Components.Schemas["FeedChange"].Value.VisitJSON(change); err != nil {
			t.t.Error(err)
		}
	}
	t.ask(200, "GET "+toured+"/groups", "")
	token := t.ask(200, "GET "+toured+"/feed?follow=false&group=billing", "").find(`(?s).*\nid: (\S+)`)
	t.ask(204, "POST "+toured+"/groups/billing/acknowledge", `{"token":"`+token+`","leave":true}`)
	t.ask(200, "GET "+toured+"/groups", "")
	t.ask(204, "POST "+toured+"/groups/billing/reset", `{"from":"now"}`)
	t.ask(204, "DELETE "+toured+"/groups/billing", "")
}

func (t tour) lake() {
	t.ask(204, "POST "+toured+"/schema", `{"action":"pin","path":"/n","type":"double"}`)
	t.ask(200, "POST "+toured+"/flush", "")
	for _, line := range []string{"GET " + toured + "/schema", "POST /flush", "GET /status", "GET /metrics", "GET /backup"} {
		t.ask(200, line, "")
	}
	t.ask(200, "GET /healthz", "", "Authorization: ")
	t.ask(200, "HEAD /healthz", "", "Authorization: ")
}

func (t tour) sql() {
	const statement = `{"sql":"SELECT id, n, NULL FROM orders WHERE id != ?","params":["x"],"paramTypes":["VARCHAR"],"database":"shop",` +
		`"engine":"embedded","timeZone":"UTC","timeoutMs":60000,"noCache":true}`
	for _, accept := range []string{"application/json", "text/csv", "application/vnd.apache.arrow.stream"} {
		t.ask(200, "POST /sql", statement, "Accept: "+accept)
	}
	t.ask(400, "POST /sql", `{"sql":"SELECT $a FROM absent WHERE","params":{"a":1}}`)
	var slow sync.WaitGroup
	slow.Go(func() {
		t.ask(0, "POST /sql", `{"sql":"SELECT sum(hash(range)) FROM range(1000000000000)","timeoutMs":30000}`)
	})
	var id string
	expect.Eventually(t.t, "the slow query runs", func() bool {
		id = t.ask(200, "GET /queries", "").find(`"id":"(\w+)","state":"running"[^}]*hash`)
		return id != ""
	})
	t.ask(204, "DELETE /queries/"+id, "")
	slow.Wait()
	t.ask(200, "PATCH /budget", `{"month":1000000000000}`)
	t.ask(200, "GET /budget", "")
}

func (t tour) keys() {
	t.ask(201, "POST /keys", `{"name":"reports","readOnly":true,"database":"shop"}`)
	t.ask(200, "GET /keys", "")
	t.ask(200, "POST /keys/reports/rotate", "")
	t.ask(403, "GET /keys", "", "Authorization: Bearer "+t.ask(200, "GET /keys/reports", "").find(`"secret":"([^"]+)"`))
	t.ask(204, "DELETE /keys/reports", "")
}

func (t tour) otherProtocols() {
	t.ask(200, "GET /", "")
	t.ask(200, "GET /addresses", "", "Authorization: ")
	const delta = "/delta/v1/catalogs/freshet/schemas/shop/tables/orders"
	for _, path := range []string{
		"/catalogs", "/catalogs/freshet", "/schemas?catalog_name=freshet", "/schemas/freshet.shop", "/tables?schema_name=shop",
		"/tables/freshet.shop.orders", delta, delta + "/credentials",
	} {
		t.ask(200, "GET "+unity.Path+path, "")
	}
	t.ask(404, "GET "+unity.Path+"/tables/freshet.shop.absent", "")
	t.ask(200, "POST "+unity.Path+"/temporary-table-credentials", "")

	fill := strings.NewReplacer("{db}", "shop", "{container}", "orders", "{id}", "1", "{name}", "x")
	for path, item := range t.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			switch line := method + " " + fill.Replace(path); {
			case !slices.Contains(operation.Tags, "Unsupported"):
			case operation.RequestBody != nil:
				t.ask(0, line, selectAll, asQuery)
			default:
				t.ask(0, line, "")
			}
		}
	}
}

func (t tour) drop() {
	t.ask(204, "DELETE "+toured+"?confirm=true", "")
	t.ask(200, "GET /status", "")
	t.ask(200, "POST "+toured+"/undrop", "")
	t.ask(204, "DELETE /dbs/shop?confirm=true", "")
}
