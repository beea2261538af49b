package rest_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
)

const itemsPath = "/dbs/d/colls/c/docs"

// expect makes a request whose answer must have the status and hold the text.
func (e *exchange) expect(status int, text, method, path, body string, headers ...string) (http.Header, string) {
	e.t.Helper()
	response, answer, err := e.do(method, path, body, headers...)
	if err != nil || response.StatusCode != status || !strings.Contains(answer, text) {
		e.t.Fatalf("%s %s: got %d %.300s, %v; want %d with %s", method, path, response.StatusCode, answer, err, status, text)
	}
	return response.Header, answer
}

func (e *exchange) withItems() *exchange {
	e.expect(201, "", "POST", "/dbs", `{"id":"d"}`)
	e.expect(201, "", "POST", "/dbs/d/colls", `{"id":"c"}`)
	return e
}

func systemProperty(t *testing.T, resource, name string) string {
	t.Helper()
	var members map[string]any
	if err := json.Unmarshal([]byte(resource), &members); err != nil {
		t.Fatal(err)
	}
	return members[name].(string)
}

func TestASelfLinkNamesItsDocument(t *testing.T) {
	e := start(t).withItems()
	_, created := e.expect(201, "", "POST", itemsPath, `{"id":"a b"}`)
	self := "/" + systemProperty(t, created, "_self")
	e.expect(200, `"n":1`, "PUT", self, `{"id":"a b","n":1}`)
	e.expect(200, `"n":2`, "PATCH", self, `[{"op":"incr","path":"/n","value":1}]`)
	e.expect(200, `"id":"a b"`, "GET", self, "")
	e.expect(404, "", "GET", itemsPath+"/"+systemProperty(t, created, "_rid"), "")
	e.expect(204, "", "DELETE", self, "")
	e.expect(201, "", "POST", itemsPath, `{"id":"a b"}`)
	e.expect(404, "_rid", "GET", self, "")
}

func TestSessionTokensAndTheFeedShareOneScaleAcrossARestart(t *testing.T) {
	config, etag := node.Config{Data: t.TempDir()}, ""
	wantLSN := func(header http.Header, lsn string) {
		t.Helper()
		if token := header.Get("x-ms-session-token"); !strings.HasPrefix(token, "0:-1#"+lsn+"#1=") {
			t.Fatalf("the session token is %q; want the LSN %s", token, lsn)
		}
	}
	t.Run("before", func(t *testing.T) {
		e := (&exchange{t: t, node: nodetest.Start(t, config), last: http.Header{}}).withItems()
		e.expect(201, "", "POST", itemsPath, `{"id":"a"}`)
		header, _ := e.expect(200, `"_lsn":1}`, "GET", itemsPath, "", "A-IM: Incremental feed")
		etag = header.Get("Etag")
		e.expect(201, "", "POST", itemsPath, `{"id":"b"}`)
	})
	e := &exchange{t: t, node: nodetest.Start(t, config), last: http.Header{}}
	for _, mode := range []string{"A-IM: Incremental feed", "A-IM: Full-Fidelity Feed"} {
		header, _ := e.expect(200, `"_count":1`, "GET", itemsPath, "", mode, "If-None-Match: "+etag)
		wantLSN(header, "2")
		if header, _ = e.expect(304, "", "GET", itemsPath, "", mode, "If-None-Match: $LAST"); header.Get("Etag") != `"2"` {
			t.Fatalf("the etag is %s", header.Get("Etag"))
		}
	}
	header, _ := e.expect(201, "", "POST", itemsPath, `{"id":"c"}`)
	wantLSN(header, "3")
	header, _ = e.expect(409, "", "POST", itemsPath, `{"id":"c"}`)
	wantLSN(header, "3")
	header, _ = e.expect(404, "", "GET", itemsPath+"/z", "")
	wantLSN(header, "3")
	for token, status := range map[string]int{header.Get("x-ms-session-token"): 200, "0:1#99#3=98,1:-1#5": 200, "0:57": 200, "soon": 400} {
		e.expect(status, "", "GET", itemsPath+"/c", "", "x-ms-consistency-level: Session", "x-ms-session-token: "+token)
	}
}

func TestAClientOfADroppedContainerIsToldOfItsSuccessor(t *testing.T) {
	e := start(t).withItems()
	_, old := e.expect(200, "", "GET", "/dbs/d/colls/c", "")
	intended := "x-ms-cosmos-intended-collection-rid: " + systemProperty(t, old, "_rid")
	e.expect(201, "", "POST", itemsPath, `{"id":"a"}`, intended)
	e.expect(204, "", "DELETE", "/dbs/d/colls/c", "")
	if header, _ := e.expect(404, "", "GET", itemsPath+"/a", "", intended); header.Get("x-ms-substatus") != "1003" {
		t.Fatalf("the substatus is %q", header.Get("x-ms-substatus"))
	}
	e.expect(201, "", "POST", "/dbs/d/colls", `{"id":"c","partitionKey":{"paths":["/k"]}}`)
	if header, _ := e.expect(400, "", "POST", itemsPath, `{"id":"a"}`, intended); header.Get("x-ms-substatus") != "1024" {
		t.Fatalf("the substatus is %q", header.Get("x-ms-substatus"))
	}
	e.expect(200, `"_count":0`, "GET", itemsPath, "")
}

func TestBatchesThatCannotBeRun(t *testing.T) {
	const batch = "x-ms-cosmos-is-batch-request: true"
	e := start(t).withItems()
	create := func(members string) string {
		return `{"operationType":"Upsert","resourceBody":{"id":"a"` + members + `}}`
	}
	large := create(`,"text":"` + strings.Repeat("x", 1<<20) + `"`)
	e.expect(400, ".NET", "POST", itemsPath, "\x81\xf1\xd8\xff\x7f", batch)
	e.expect(400, "1 to 100", "POST", itemsPath, "["+strings.Repeat(create("")+",", 100)+create("")+"]", batch)
	e.expect(413, "2 MB", "POST", itemsPath, "["+large+","+large+"]", batch)
	e.expect(207, "not UTF-8", "POST", itemsPath, "["+create(",\"text\":\"\xe9\"")+"]", batch)
	e.expect(200, `"_count":0`, "GET", itemsPath, "")
}

func TestHeadersAsAzuresGoSDKWritesThem(t *testing.T) {
	e := start(t).withItems()
	e.expect(201, "", "POST", itemsPath, `{"id":"😀\u0007\""}`, `x-ms-documentdb-partitionkey: ["\U0001f600\a\""]`)
	e.expect(400, "JSON array", "GET", itemsPath+"/a", "", `x-ms-documentdb-partitionkey: ["\xff"]`)
	e.expect(200, `"_count":1`, "GET", itemsPath, "", "A-IM: Incremental feed", "If-Modified-Since: Thu, 01 Jan 2026 00:00:00 UTC")
}
