package rest_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/rest"
)

// signed makes a request as an SDK would. signs is the resource's type and link, with a space between.
func (e *exchange) signed(status int, secret, method, path, signs, body string, headers ...string) (http.Header, string) {
	e.t.Helper()
	key, _ := base64.StdEncoding.DecodeString(secret)
	mac, date := hmac.New(sha256.New, key), time.Now().UTC().Format(http.TimeFormat)
	kind, link, _ := strings.Cut(signs, " ")
	fmt.Fprintf(mac, "%s\n%s\n%s\n%s\n\n", strings.ToLower(method), kind, link, strings.ToLower(date))
	token := url.QueryEscape("type=master&ver=1.0&sig=" + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	response, answer, err := e.do(method, path, body, append(headers, "Authorization: "+token, "x-ms-date: "+date)...)
	if err != nil || response.StatusCode != status {
		e.t.Fatalf("%s %s: %s %.300s (%v), want %d", method, path, response.Status, answer, err, status)
	}
	return response.Header, answer
}

func (e *exchange) links(path string) (rid, self string) {
	e.t.Helper()
	var resource map[string]any
	if err := json.Unmarshal([]byte(e.want(http.StatusOK, "GET", path, "")), &resource); err != nil {
		e.t.Fatal(err)
	}
	return resource["_rid"].(string), "/" + resource["_self"].(string)
}

func TestASignatureHasTheRightsOfItsKey(t *testing.T) {
	e := startShop(t)
	e.want(http.StatusCreated, "POST", "/dbs", `{"id":"hidden"}`)
	e.want(http.StatusCreated, "POST", "/dbs/hidden/colls", `{"id":"orders"}`)
	reader := strings.TrimPrefix(e.newKey(`{"name":"reader","readOnly":true,"database":"shop"}`), "Authorization: Bearer ")
	const orders = "docs dbs/shop/colls/orders"

	e.signed(http.StatusCreated, string(e.node.Key), "POST", docs, orders, `{"id":"a b+%"}`)
	e.signed(http.StatusOK, reader, "GET", "/"+docs+"/a%20b+%25/", orders+"/docs/a b+%", "")
	e.signed(http.StatusUnauthorized, reader, "GET", docs+"/a%20b+%25", "docs a b+%", "")
	e.signed(http.StatusForbidden, reader, "POST", docs, orders, `{"id":"2"}`)
	if header, _ := e.signed(http.StatusForbidden, reader, "GET", "/dbs/hidden/colls/orders/pkranges", "pkranges dbs/hidden/colls/orders", ""); header.Get("x-ms-content-path") != "" {
		t.Error("the answer tells of a container that the key may not see")
	}
	_, answer := e.signed(http.StatusOK, reader, "GET", "/offers", "offers", "")
	var list struct{ Offers []struct{ ID string } }
	if err := json.Unmarshal([]byte(answer), &list); err != nil || len(list.Offers) != 1 {
		t.Fatalf("the offers of one database are %s (%v)", answer, err)
	}
	offer := list.Offers[0].ID
	e.signed(http.StatusForbidden, reader, "PUT", "/offers/"+offer, "offers "+strings.ToLower(offer), `{"content":{"offerThroughput":500}}`)

	e.want(http.StatusNoContent, "DELETE", "/keys/reader", "")
	e.signed(http.StatusUnauthorized, reader, "GET", docs, orders, "")
}

func TestRangesAreReadByRIDUntilNotModified(t *testing.T) {
	e := startShop(t)
	rid, self := e.links("/dbs/shop/colls/orders")
	key, signs := string(e.node.Key), "pkranges "+strings.ToLower(rid)
	header, answer := e.signed(http.StatusOK, key, "GET", self+"pkranges", signs, "", "A-IM: Incremental feed")
	if !json.Valid([]byte(answer)) || !strings.Contains(answer, `"id":"0","minInclusive":"","maxExclusive":"FF"`) || !strings.Contains(answer, self[1:]) {
		t.Error(answer)
	}
	if header.Get("x-ms-content-path") != rid || header.Get("x-ms-alt-content-path") != "dbs/shop/colls/orders" {
		t.Error(header)
	}
	e.signed(http.StatusNotModified, key, "GET", self+"pkranges", signs, "", "A-IM: Incremental feed", "If-None-Match: $LAST")
}

func TestAStaleContainerIsToldApart(t *testing.T) {
	e := startShop(t)
	rid, _ := e.links("/dbs/shop/colls/orders")
	create := func(status int) string {
		header, _ := e.signed(status, string(e.node.Key), "POST", docs, "docs dbs/shop/colls/orders", `{"id":"1"}`, "x-ms-cosmos-intended-collection-rid: "+rid)
		return header.Get("x-ms-substatus")
	}
	create(http.StatusCreated)
	e.want(http.StatusNoContent, "DELETE", "/dbs/shop/colls/orders", "")
	missing := create(http.StatusNotFound)
	e.want(http.StatusCreated, "POST", "/dbs/shop/colls", `{"id":"orders"}`)
	if stale := create(http.StatusBadRequest); missing != "1003" || stale != "1024" {
		t.Errorf("the substatus is %q while the container is gone, and %q once it is made again", missing, stale)
	}
}

func TestTheAccountNamesTheAddressThatTheClientUsed(t *testing.T) {
	e := start(t)
	server := rest.New(e.node.Service, slog.New(slog.DiscardHandler))
	for _, c := range []struct{ url, proto, host, want string }{
		{"http://db:1234/", "", "", "http://db:1234/"},
		{"https://[::1]:99//", "http", "", "https://[::1]:99/"},
		{"http://inner:8081/", "https", "outer.example, middle", "https://outer.example/"},
	} {
		request, answer := httptest.NewRequest(http.MethodGet, c.url, nil), httptest.NewRecorder()
		request.Header = http.Header{"Authorization": {"Bearer " + string(e.node.Key)}, "X-Forwarded-Proto": {c.proto}, "X-Forwarded-Host": {c.host}}
		if server.ServeHTTP(answer, request); strings.Count(answer.Body.String(), `"databaseAccountEndpoint":"`+c.want+`"`) != 2 {
			t.Errorf("%v: %s", c, answer.Body)
		}
	}
}

func TestAMountTakesItsPathAndNoOther(t *testing.T) {
	teapot := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
	server := rest.New(start(t).node.Service, slog.New(slog.DiscardHandler), rest.Mount{Path: "/d", Handler: teapot})
	for path, want := range map[string]int{"/d": http.StatusTeapot, "/d/a/b": http.StatusTeapot, "/dbs": http.StatusUnauthorized} {
		answer := httptest.NewRecorder()
		if server.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil)); answer.Code != want {
			t.Errorf("%s: %d, want %d", path, answer.Code, want)
		}
	}
}

func TestARIDGivesNoRightsOfAName(t *testing.T) {
	e := startShop(t)
	rid, _ := e.links("/dbs/shop")
	e.expect(http.StatusBadRequest, "form of a _rid", "POST", "/dbs", `{"id":"`+rid+`"}`)
	own, namesake := e.newKey(`{"name":"own","database":"shop"}`), e.newKey(`{"name":"namesake","database":"`+rid+`"}`)
	for _, path := range []string{"", "/colls", "/colls/orders/docs"} {
		e.expect(http.StatusOK, "", "GET", "/dbs/"+rid+path, "", own)
		e.expect(http.StatusForbidden, "", "GET", "/dbs/"+rid+path, "", namesake)
	}
	e.expect(http.StatusForbidden, "", "DELETE", "/dbs/"+rid, "", namesake)
}

func TestAnSDKKeepsTheSettingsThatItDoesNotKnow(t *testing.T) {
	e := startShop(t)
	const path, lake, history = "dbs/shop/colls/orders", `"lake":{"sync":false}`, `"changeFeedPolicy":{"retentionDuration":99999}`
	replace := func(members string) string {
		_, answer := e.signed(http.StatusOK, string(e.node.Key), "PUT", "/"+path, "colls "+path, `{"id":"orders",`+members+`}`)
		return answer
	}
	replace(lake + "," + history)
	if answer := replace(`"defaultTtl":5`); !strings.Contains(answer, lake) || !strings.Contains(answer, history) {
		t.Error(answer)
	}
	if answer := replace(`"lake":null`); strings.Contains(answer, "lake") || strings.Contains(answer, "defaultTtl") || !strings.Contains(answer, history) {
		t.Error(answer)
	}
	e.signed(http.StatusBadRequest, string(e.node.Key), "PUT", "/"+path, "colls "+path, `null`)
}

func TestTheFeedOfASuccessorRefusesOlderETags(t *testing.T) {
	e := startShop(t)
	const incremental = "A-IM: Incremental feed"
	e.want(http.StatusCreated, "POST", docs, `{"id":"old"}`)
	old, _ := e.expect(http.StatusOK, `"old"`, "GET", docs, "", incremental)
	e.want(http.StatusNoContent, "DELETE", "/dbs/shop", "")
	e.want(http.StatusCreated, "POST", "/dbs", `{"id":"shop"}`)
	e.want(http.StatusCreated, "POST", "/dbs/shop/colls", `{"id":"orders"}`)
	start, _ := e.expect(http.StatusNotModified, "", "GET", docs, "", incremental)
	e.want(http.StatusCreated, "POST", docs, `{"id":"1"}`)
	e.want(http.StatusCreated, "POST", docs, `{"id":"2"}`)
	e.expect(http.StatusBadRequest, "dropped container", "GET", docs, "", incremental, "If-None-Match: "+old.Get("Etag"))
	for _, etag := range []string{start.Get("Etag"), `"0"`} {
		header, _ := e.expect(http.StatusOK, `"_count":2`, "GET", docs, "", incremental, "If-None-Match: "+etag)
		if lsn := strings.Trim(header.Get("Etag"), `"`); !strings.HasPrefix(header.Get("x-ms-session-token"), "0:-1#"+lsn+"#") {
			t.Error(header)
		}
	}
}

func TestThroughputIsCommittedWithItsOwner(t *testing.T) {
	e := startShop(t)
	view := func() uint64 {
		view, err := e.node.Service.View(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return view.CatalogVersion
	}
	before := view()
	e.expect(http.StatusCreated, "", "POST", "/dbs", `{"id":"more"}`, "x-ms-offer-throughput: 600")
	e.expect(http.StatusCreated, "", "POST", "/dbs/more/colls", `{"id":"c"}`, "x-ms-offer-throughput: 700")
	if changes := view() - before; changes != 2 {
		t.Errorf("two creates changed the catalog %d times", changes)
	}
	e.want(http.StatusOK, "PUT", "/dbs/more/colls/c", `{"id":"c"}`)
	e.expect(http.StatusOK, "[400,600,700]", "POST", "/offers", `{"query":"SELECT VALUE o.content.offerThroughput FROM o"}`, "x-ms-documentdb-isquery: true")
}
