package console_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/console"
	"github.com/freshetdb/freshet/api/console/worker"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/query/duckdb/tabular"
)

// TestMain is also the worker, whose Parquet reader crashes.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != worker.Command {
		os.Exit(m.Run())
	}
	if worker.Serve(context.Background(), os.Stdin, os.Stdout, crashingTables{}) != nil {
		os.Exit(1)
	}
}

type crashingTables struct{ tabular.Reader }

func (crashingTables) ReadParquet(context.Context, string, func([]byte) error) error {
	panic("a defect")
}

func call(t *testing.T, method, address, body string, header http.Header) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	expect.NoError(t, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	expect.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	expect.NoError(t, err)
	return response, string(answer)
}

func importOf(members string) string {
	return "/api/import?request=" + url.QueryEscape(`{"database":"shop","container":"orders",`+members+`}`)
}

func TestEndpoints(t *testing.T) {
	data, source := t.TempDir(), t.TempDir()
	for _, name := range []string{"a.csv", "_hidden.csv", "notes.txt"} {
		expect.NoError(t, os.WriteFile(filepath.Join(source, name), []byte("n\n1\n"), 0o600))
	}
	running := nodetest.Start(t, node.Config{Data: data, External: []string{"taxi=" + source}})
	client := restclient.New(running.URL, string(running.Key))
	expect.NoError(t, client.Call(t.Context(), http.MethodPost, "/dbs", map[string]string{"id": "shop"}, nil))
	expect.NoError(t, client.Call(t.Context(), http.MethodPost, "/dbs/shop/colls", map[string]string{"id": "orders"}, nil))
	var reader auth.Key
	expect.NoError(t, client.Call(t.Context(), http.MethodPost, "/keys", auth.Key{Name: "reader", ReadOnly: true, Database: "shop"}, &reader))
	master, limited := http.Header{"Authorization": {"Bearer " + string(running.Key)}}, http.Header{"Authorization": {"Bearer " + string(reader.Secret)}}
	_, code, _ := strings.Cut(running.ConsoleLink(), "#code=")
	signIn := fmt.Sprintf(`{"code":%q}`, code)
	var link console.Link
	expect.NoError(t, restclient.New(running.URL, string(reader.Secret)).Call(t.Context(), http.MethodPost, console.LinkPath, nil, &link))
	_, readersCode, _ := strings.Cut(link.Path, "#code=")

	for _, c := range []struct {
		method, path, body string
		header             http.Header
		status             int
		want               string
	}{
		{"GET", "", "", nil, 200, "<title>Freshet"},
		{"GET", "/licenses.txt", "", nil, 200, "== preact"},
		{"GET", "/missing.js", "", nil, 404, ""},
		{"POST", "/api/sign-in", signIn, http.Header{"Sec-Fetch-Site": {"cross-site"}}, 403, ""},
		{"POST", "/api/sign-in", signIn, nil, 200, string(running.Key)},
		{"POST", "/api/sign-in", signIn, nil, 401, "has been used"},
		{"POST", "/api/sign-in", "{", nil, 400, "must look like"},
		{"POST", "/api/sign-in", fmt.Sprintf(`{"code":%q}`, readersCode), nil, 200, string(reader.Secret)},
		{"POST", "/api/link", "", nil, 401, "no key"},
		{"POST", "/api/link", "", http.Header{"Authorization": {"Bearer d3Jvbmc="}}, 401, ""},
		{"GET", "/api/node", "", nil, 401, "no key"},
		{"GET", "/api/node", "", master, 200, `"sources":["taxi"]`},
		{"GET", "/api/node", "", limited, 200, `"sources":[]`},
		{"GET", "/api/files?source=taxi", "", nil, 401, "no key"},
		{"GET", "/api/files?source=taxi", "", limited, 403, "limited to a database"},
		{"GET", "/api/files?source=taxi", "", master, 200, `{"files":[{"bytes":4,"name":"a.csv"}],"more":false}`},
		{"GET", "/api/files?source=bus", "", master, 400, "bus"},
		{"POST", importOf(`"file":"a.json"`), "{}", nil, 401, "no key"},
		{"POST", importOf(`"file":"a.json"`), "{}", limited, 403, "read-only"},
		{"POST", importOf(`"file":"../a.json"`), "{}", master, 400, "not the name of a file"},
		{"POST", importOf(`"file":"a.json","container":"none"`), "{}", master, 404, "none"},
		{"POST", importOf(`"file":"a.json"`), `[{"n":1},{"n":2}]`, master, 200, `"created":2,`},
		{"POST", importOf(`"file":"a.json"`), `[{"n":1},{"n":2}]`, master, 200, `"unchanged":2,`},
		{"POST", importOf(`"file":"a.parquet","format":"parquet"`), "PAR1....PAR1", master, 200, "has failed (exit status 2; panic: a defect)"},
		{"POST", importOf(`"file":"a.csv"`), "id,n\nc,1\n", master, 200, `"created":1,`},
		{"POST", importOf(`"file":"a.csv","newIds":true`), "id,n\nc,1\n", master, 200, "is already stored"},
		{"POST", importOf(`"file":"-"`), `{"_id":"x"}`, master, 200, `"note":"-: ids are generated`},
		{"POST", importOf(`"file":"b.jsonl"`), "{\"id\":\"a\"}\n{\"n\":NaN}\n", master, 200, `"error":"b.jsonl: line 2`},
		{"POST", importOf(`"file":"b.jsonl","skipBad":true`), "{\"id\":\"a\"}\n{\"n\":NaN}\n", master, 200, `"rejects":[{"position":2,`},
	} {
		response, body := call(t, c.method, running.URL+"/console"+c.path, c.body, c.header)
		if response.StatusCode != c.status || !strings.Contains(body, c.want) || strings.Contains(body, data) {
			t.Errorf("%s %s: got %d %.300s, want %d with %s", c.method, c.path, response.StatusCode, body, c.status, c.want)
		}
		if policy := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s %s has the policy %q", c.method, c.path, policy)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(data, "cache", "upload*")); len(left) > 0 {
		t.Errorf("imports left %v", left)
	}
}
