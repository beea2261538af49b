package rest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func (e *exchange) want(status int, method, path, body string) string {
	e.t.Helper()
	response, answer, err := e.do(method, path, body)
	if err != nil || response.StatusCode != status {
		e.t.Fatalf("%s %s: %s %.300s (%v), want %d", method, path, response.Status, answer, err, status)
	}
	return answer
}

const docs = "/dbs/shop/colls/orders/docs"

func startShop(t *testing.T) *exchange {
	e := start(t)
	e.want(http.StatusCreated, "POST", "/dbs", `{"id":"shop"}`)
	e.want(http.StatusCreated, "POST", "/dbs/shop/colls", `{"id":"orders"}`)
	return e
}

func TestLimitsOfADocument(t *testing.T) {
	e := startShop(t)
	sized := func(id string, size int) string {
		return fmt.Sprintf(`{"id":"%s","v":"%s"}`, id, strings.Repeat("x", size-len(id)-len(`{"id":"","v":""}`)))
	}
	nested := func(id string, depth int) string {
		return fmt.Sprintf(`{"id":"%s","n":%s1%s}`, id, strings.Repeat("[", depth-1), strings.Repeat("]", depth-1))
	}
	e.want(http.StatusCreated, "POST", docs, sized("largest", 2<<20))
	e.want(http.StatusCreated, "POST", docs, nested("deepest", 128))
	for _, refused := range []struct {
		status      int
		body, cause string
	}{
		{http.StatusRequestEntityTooLarge, sized("a", 2<<20+1), "2 MB"},
		{http.StatusRequestEntityTooLarge, sized("b", 8<<20+1), "2 MB"},
		{http.StatusBadRequest, nested("c", 129), "128"},
		{http.StatusBadRequest, nested("d", 500_000), "128"},
	} {
		if answer := e.want(refused.status, "POST", docs, refused.body); !strings.Contains(answer, refused.cause) {
			t.Errorf("%s does not name the limit %s", answer, refused.cause)
		}
	}
	answer := e.want(http.StatusOK, "POST", "/sql", `{"sql":"SELECT id, length(v) FROM shop.orders ORDER BY id"}`)
	if want := fmt.Sprintf(`"rows":[["deepest",null],["largest",%d]]`, 2<<20-23); !strings.Contains(answer, want) {
		t.Errorf("got %s, want %s", answer, want)
	}
}

func TestSystemPropertiesAreTheServers(t *testing.T) {
	e := startShop(t)
	type stored struct {
		RID  string `json:"_rid"`
		Self string `json:"_self"`
		ETag string `json:"_etag"`
		Time int64  `json:"_ts"`
	}
	write := func(status int, method, path string) (s stored) {
		if err := json.Unmarshal([]byte(e.want(status, method, path, `{"id":"1","_rid":"mine","_etag":"mine","_ts":5}`)), &s); err != nil {
			t.Fatal(err)
		}
		if s.ETag != e.last.Get("Etag") || s.Time < 1e9 || !strings.HasSuffix(s.Self, "/docs/"+s.RID+"/") {
			t.Errorf("%+v, with the header %s", s, e.last.Get("Etag"))
		}
		return s
	}
	created, replaced := write(http.StatusCreated, "POST", docs), write(http.StatusOK, "PUT", docs+"/1")
	e.want(http.StatusNoContent, "DELETE", docs+"/1", "")
	again := write(http.StatusCreated, "POST", docs)
	if created.RID != replaced.RID || created.ETag == replaced.ETag || again.RID == created.RID {
		t.Errorf("created %+v, replaced %+v, created again %+v", created, replaced, again)
	}
	byRID, _, _ := strings.Cut(again.Self, "docs/")
	e.want(http.StatusOK, "GET", "/"+byRID+"docs/1", "")
}

func TestErrorAfterTheFirstRowCutsTheAnswerOff(t *testing.T) {
	e := start(t)
	const failsLate = `{"sql":"SELECT CASE WHEN range < 3000000 THEN range ELSE error('late') END FROM range(3000001)"}`
	for _, accept := range []string{"application/json", "text/csv", "application/vnd.apache.arrow.stream"} {
		response, answer, err := e.do("POST", "/sql", failsLate, "Accept: "+accept)
		if response.StatusCode != http.StatusOK || err == nil || json.Valid([]byte(answer)) {
			t.Errorf("%s: %s, %d bytes, error %v", accept, response.Status, len(answer), err)
		}
	}
}

func TestOverloadIsRefusedWithADelay(t *testing.T) {
	e := startShop(t)
	held := int64(0)
	for share := int64(1 << 30); share > 0; share /= 2 {
		if e.node.Service.Reserve(share) == nil {
			held += share
		}
	}
	e.want(http.StatusTooManyRequests, "POST", docs, `{"id":"1"}`)
	if e.last.Get("x-ms-retry-after-ms") != "100" || e.last.Get("Retry-After") != "1" {
		t.Errorf("headers: %v", e.last)
	}
	e.node.Service.Release(held)
	e.want(http.StatusCreated, "POST", docs, `{"id":"1"}`)
}
