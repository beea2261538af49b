package metrics_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

const examples = "../../examples/monitoring/"

func send(t *testing.T, client *restclient.Client, method, path, body string) (string, error) {
	response, err := client.Do(t.Context(), method, path, nil, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

// scrapeBusyNode returns the metrics of a node that has done a little of everything.
func scrapeBusyNode(t *testing.T) (string, *node.Node) {
	running := nodetest.Start(t, node.Config{SQL: query.Limits{CacheBytes: 1 << 20}})
	client := restclient.New(running.URL, string(running.Key))
	const orders, count = "/dbs/shop/colls/or%22ders", `{"sql":"SELECT count(*) FROM shop.\"or\"\"ders\""}`
	for _, request := range [][3]string{
		{"POST", "/dbs", `{"id":"shop"}`}, {"POST", "/dbs/shop/colls", `{"id":"or\"ders"}`},
		{"POST", orders + "/docs", `{"id":"a","n":1}`}, {"POST", orders + "/docs", `{"id":"b","n":"one"}`},
		{"GET", orders + "/docs/a", ""}, {"PATCH", "/budget", `{"day":1000000}`}, {"POST", "/sql", count}, {"POST", "/sql", count},
	} {
		if _, err := send(t, client, request[0], request[1], request[2]); err != nil {
			t.Fatalf("%s: %v", request, err)
		}
	}
	subscription, err := client.Do(t.Context(), "GET", orders+"/feed?group=mail&from=beginning", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer subscription.Body.Close()
	if _, err := send(t, client, "GET", orders+"/docs/missing", ""); !errors.Is(err, fault.NotFound) {
		t.Fatal(err)
	}
	text, err := send(t, client, "GET", "/metrics", "")
	if err != nil {
		t.Fatal(err)
	}
	return text, running
}

func readFile(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestMetrics(t *testing.T) {
	text, running := scrapeBusyNode(t)
	for _, line := range []string{
		`freshet_request_duration_seconds_count{operation="write"} 2`,
		`freshet_request_duration_seconds_count{operation="read"} 2`,
		`freshet_request_failures_total{cause="not_found",operation="read"} 1`,
		`freshet_sql_duration_seconds_count{engine="embedded",state="finished"} 2`,
		`freshet_request_failures_total{cause="disk_full",operation="write"} 0`,
		`freshet_sql_duration_seconds_count{engine="embedded",state="failed"} 0`,
		`freshet_changes_total{container="or\"ders",database="shop"} 2`,
		`freshet_sql_cache_hits_total 1`,
		`freshet_sql_budget_limit_bytes{period="day"} 1e+06`,
		`freshet_documents{container="or\"ders",database="shop"} 2`,
		`freshet_columns_widened_to_text{container="or\"ders",database="shop"} 1`,
		`freshet_group_lag_changes{container="or\"ders",database="shop",group="mail"} 2`,
		`freshet_raft_is_leader 1`,
		`freshet_problems 0`,
	} {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	manual := readFile(t, "../../docs/monitoring.md")
	for _, name := range regexp.MustCompile(`# TYPE freshet_(\w+)`).FindAllStringSubmatch(text, -1) {
		if !strings.Contains(manual, "`"+name[1]+"`") {
			t.Errorf("the manual lacks %s", name[1])
		}
	}
	for _, name := range regexp.MustCompile(`freshet_\w+`).FindAllString(readFile(t, examples+"alerts.yml")+readFile(t, examples+"dashboard.json"), -1) {
		if !regexp.MustCompile("\n" + name + "[ {]").MatchString(text) {
			t.Errorf("an example uses %s, which is not served", name)
		}
	}

	var limited struct{ Secret string }
	err := restclient.New(running.URL, string(running.Key)).Call(t.Context(), http.MethodPost, "/keys", map[string]string{"name": "clerk", "database": "shop"}, &limited)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]error{"": fault.Unauthorized, limited.Secret: fault.Forbidden} {
		if _, err := send(t, restclient.New(running.URL, key), "GET", "/metrics", ""); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
