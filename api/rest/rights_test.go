package rest_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

func (e *exchange) newKey(definition string) (authorization string) {
	e.t.Helper()
	var key struct{ Secret string }
	if err := json.Unmarshal([]byte(e.want(http.StatusCreated, "POST", "/keys", definition)), &key); err != nil {
		e.t.Fatal(err)
	}
	return "Authorization: Bearer " + key.Secret
}

func TestNamedKeysKeepToTheirRights(t *testing.T) {
	e := startShop(t)
	e.want(http.StatusCreated, "POST", "/dbs", `{"id":"hidden"}`)
	e.want(http.StatusCreated, "POST", "/dbs/hidden/colls", `{"id":"orders"}`)
	e.want(http.StatusCreated, "POST", "/dbs/hidden/colls/orders/docs", `{"id":"1","hidden":1}`)
	e.want(http.StatusCreated, "POST", docs, `{"id":"1"}`)
	reader, shopkeeper := e.newKey(`{"name":"reader","readOnly":true}`), e.newKey(`{"name":"shopkeeper","database":"shop"}`)

	type request struct{ method, path, body string }
	expect := func(authorization, database string, requests []request, refused bool) {
		t.Helper()
		for _, r := range requests {
			path := strings.ReplaceAll(r.path, "DB", database)
			response, answer, _ := e.do(r.method, path, strings.ReplaceAll(r.body, "DB", database), authorization)
			if forbidden := response.StatusCode == http.StatusForbidden; forbidden != refused || response.StatusCode >= 500 {
				t.Errorf("%s %s: %s %s", r.method, path, response.Status, answer)
			}
		}
	}
	const orders = "/dbs/DB/colls/orders"
	reads := []request{
		{"GET", "/dbs/DB", ""}, {"GET", "/dbs/DB/colls", ""}, {"GET", orders, ""}, {"GET", orders + "/docs", ""}, {"GET", orders + "/docs/1", ""},
		{"GET", orders + "/schema", ""}, {"GET", orders + "/export", ""}, {"POST", orders + "/flush", ""}, {"GET", "/dbs/DB/colls/none", ""},
	}
	writes := []request{
		{"POST", orders + "/docs", `{"id":"2"}`}, {"PUT", orders + "/docs/1", `{"id":"1"}`}, {"DELETE", orders + "/docs/1", ""},
		{"POST", orders + "/import", `{"id":"3"}`}, {"POST", orders + "/schema", `{"action":"infer"}`},
		{"POST", orders + "/schema", `{"action":"exclude","path":"/a"}`}, {"POST", orders + "/purge", `{"ids":["1"]}`},
		{"PUT", orders, `{"id":"orders"}`}, {"POST", "/dbs/DB/colls", `{"id":"new"}`}, {"DELETE", orders, ""}, {"POST", orders + "/undrop", ""},
		{"POST", "/dbs", `{"id":"DB"}`}, {"DELETE", "/dbs/DB", ""},
	}
	administration := []request{
		{"GET", "/keys", ""}, {"GET", "/keys/primary", ""}, {"POST", "/keys", `{"name":"more"}`}, {"POST", "/keys/primary/rotate", ""},
		{"DELETE", "/keys/reader", ""}, {"GET", "/invitation", ""}, {"POST", "/members", `{}`}, {"DELETE", "/members/x", ""},
		{"PUT", "/leader", `{}`}, {"GET", "/cluster", ""},
	}
	const allowed, refused = false, true
	expect(reader, "hidden", reads, allowed)
	expect(reader, "shop", writes, refused)
	expect(reader, "", administration, refused)
	expect(shopkeeper, "hidden", append(reads, writes...), refused)
	expect(shopkeeper, "", administration, refused)
	var shop struct {
		RID string `json:"_rid"`
	}
	if err := json.Unmarshal([]byte(e.want(http.StatusOK, "GET", "/dbs/shop", "")), &shop); err != nil {
		t.Fatal(err)
	}
	if _, answer, _ := e.do("GET", "/dbs/"+shop.RID+"/colls/none", "", shopkeeper); !strings.Contains(answer, `has no container \"none\"`) {
		t.Errorf("by _rid: %s", answer)
	}
	expect(shopkeeper, "shop", append(reads, writes...), allowed)

	// The shop is gone by now, so even the errors have only the other database to suggest.
	for _, r := range []request{
		{"GET", "/dbs", ""}, {"GET", "/status", ""}, {"POST", "/flush", ""}, {"GET", "/dbs/shop", ""}, {"GET", docs, ""}, {"POST", docs, `{"id":"1"}`},
		{"POST", "/sql", `{"sql":"SHOW TABLES"}`}, {"POST", "/sql", `{"sql":"FROM sys.sync"}`}, {"POST", "/sql", `{"sql":"FROM sys.columns"}`},
		{"POST", "/sql", `{"sql":"FROM hiden.orders"}`},
	} {
		if _, answer, _ := e.do(r.method, r.path, r.body, shopkeeper); strings.Contains(answer, "hidden") {
			t.Errorf("%v leaks: %s", r, answer)
		}
	}
	if response, answer, _ := e.do("POST", "/sql", `{"sql":"FROM hidden.orders"}`, shopkeeper); response.StatusCode != http.StatusBadRequest {
		t.Errorf("SQL reaches another database: %s", answer)
	}

	e.want(http.StatusBadRequest, "POST", "/keys", `{"name":"typo","read_only":true}`)
	e.want(http.StatusBadRequest, "DELETE", "/keys/primary", "")
	e.want(http.StatusNoContent, "DELETE", "/keys/reader", "")
	if response, _, _ := e.do("GET", "/dbs", "", reader); response.StatusCode != http.StatusUnauthorized {
		t.Errorf("a revoked key gets %s", response.Status)
	}
}
