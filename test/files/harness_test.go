package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/query"
)

// rig is a node whose source "taxi" is a folder of the test's.
type rig struct {
	t      *testing.T
	node   *node.Node
	source string
	key    auth.Secret
}

func newRig(t *testing.T) *rig {
	// The folder's name would be a glob, a Hive partition and the end of a string, if it were not kept as text.
	source := filepath.Join(t.TempDir(), "it's [a]*?", "zone=7")
	expect.NoError(t, os.MkdirAll(source, 0o700))
	return startRig(t, source, node.Config{External: []string{"taxi=" + source}})
}

func startRig(t *testing.T, source string, config node.Config) *rig {
	r := &rig{t: t, source: source, node: nodetest.Start(t, config)}
	r.key = r.node.Key
	return r
}

func (r *rig) call(method, path, body string) (int, []byte) {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.node.URL+path, strings.NewReader(body))
	expect.NoError(r.t, err)
	request.Header.Set("Authorization", "Bearer "+string(r.key))
	response, err := http.DefaultClient.Do(request)
	expect.NoError(r.t, err)
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body) // an error after the first row breaks the connection
	return response.StatusCode, content
}

// put creates db.container if need be, and adds documents.
func (r *rig) put(container, documents string) {
	r.t.Helper()
	database, name, _ := strings.Cut(container, ".")
	r.call("POST", "/dbs", fmt.Sprintf(`{"id":%q}`, database))
	r.call("POST", "/dbs/"+database+"/colls", fmt.Sprintf(`{"id":%q}`, name))
	for document := range strings.Lines(documents) {
		if status, body := r.call("POST", "/dbs/"+database+"/colls/"+name+"/docs", document); status != http.StatusCreated {
			r.t.Fatalf("%s: %s", document, body)
		}
	}
}

// as makes later calls with a new key of these rights, or with the master key if it has no name.
func (r *rig) as(rights auth.Key) {
	r.t.Helper()
	if r.key = r.node.Key; rights.Name != "" {
		ctx, err := r.node.Service.Authenticate(r.t.Context(), "Bearer "+string(r.key))
		expect.NoError(r.t, err)
		key, err := r.node.Service.CreateKey(ctx, rights)
		expect.NoError(r.t, err)
		r.key = key.Secret
	}
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.source, name)
	expect.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.NoError(r.t, os.WriteFile(path, []byte(content), 0o600))
}

// tree lists all that lies below a folder, a name a line.
func tree(t *testing.T, dir string) string {
	var names []string
	expect.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
		return err
	}))
	return strings.Join(names[1:], "\n")
}

type answer struct {
	Columns       []query.Column
	Rows          [][]json.RawMessage
	Stats         query.Stats
	Code, Message string
}

func (r *rig) sql(statement string, params ...any) (a answer) {
	r.t.Helper()
	request, err := json.Marshal(map[string]any{"sql": statement, "params": params})
	expect.NoError(r.t, err)
	if _, body := r.call("POST", "/sql", string(request)); json.Unmarshal(body, &a) != nil {
		a.Code, a.Message = "Broken", string(body)
	}
	return a
}

// String gives a row a line, as the manual prints them, or the error.
func (a answer) String() string {
	if a.Code != "" {
		return a.Code + ": " + strings.ReplaceAll(a.Message, "\n\n", "\n")
	}
	lines := make([]string, len(a.Rows))
	for i, row := range a.Rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			var compact bytes.Buffer
			if string(cell) == "null" {
				cells[j] = "NULL"
			} else if json.Unmarshal(cell, &cells[j]) != nil && json.Compact(&compact, cell) == nil {
				cells[j] = compact.String()
			}
		}
		lines[i] = strings.Join(cells, " | ")
	}
	return strings.Join(lines, "\n")
}

func (r *rig) expect(statement, want string) {
	r.t.Helper()
	if got := r.sql(statement).String(); got != want {
		r.t.Errorf("%s\ngot  %s\nwant %s", statement, got, want)
	}
}
