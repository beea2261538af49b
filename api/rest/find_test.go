package rest_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestQueryMetrics(t *testing.T) {
	e := start(t)
	post := func(path, body string, headers ...string) map[string][]string {
		t.Helper()
		response, answer, err := e.do("POST", path, body, headers...)
		if err != nil || response.StatusCode >= 300 {
			t.Fatal(answer, err)
		}
		return response.Header
	}
	post("/dbs", `{"id":"shop"}`)
	post("/dbs/shop/colls", `{"id":"orders"}`)
	for i := range 20 {
		post("/dbs/shop/colls/orders/docs", fmt.Sprintf(`{"id":"%d","n":%d,"é":%d}`, i, i, i%10))
	}
	query := func(text, option string) map[string][]string {
		return post("/dbs/shop/colls/orders/docs", `{"query":"`+text+`"}`, "x-ms-documentdb-isquery: true", option+": True")
	}

	const filter = `SELECT VALUE c.n FROM c WHERE c['é'] = 3 AND c.n % 13 = 0`
	headers := query(filter, "x-ms-documentdb-populatequerymetrics")
	want := "retrievedDocumentCount=2;retrievedDocumentSize=48;outputDocumentCount=1;outputDocumentSize=2;indexUtilizationRatio=0.50"
	if got := headers["X-Ms-Documentdb-Query-Metrics"][0]; !strings.HasSuffix(got, want) || headers["X-Ms-Cosmos-Index-Utilization"] != nil {
		t.Errorf("got %v; want only query metrics, with %s", headers, want)
	}

	first, err := base64.StdEncoding.DecodeString(query(filter, "x-ms-cosmos-populateindexmetrics")["X-Ms-Cosmos-Index-Utilization"][0])
	want = `{"UtilizedSingleIndexes":[{"IndexSpec":"/é/?","IndexPreciseSet":true,"IndexImpactScore":"High"}],` +
		`"PotentialSingleIndexes":[],"UtilizedCompositeIndexes":[],"PotentialCompositeIndexes":[]}`
	if err != nil || string(first) != want {
		t.Errorf("got %s, %v; want %s", first, err, want)
	}

	second, err := url.PathUnescape(query("SELECT * FROM c ORDER BY c.n DESC, c.id", "x-ms-cosmos-populateindexmetrics-V2")["X-Ms-Cosmos-Index-Utilization"][0])
	want = `{"UtilizedIndexes":{"SingleIndexes":[],"CompositeIndexes":[{"IndexSpecs":["/n DESC","/id ASC"]}]},` +
		`"PotentialIndexes":{"SingleIndexes":[],"CompositeIndexes":[]}}`
	if err != nil || second != want {
		t.Errorf("got %s, %v; want %s", second, err, want)
	}
}
