package backup_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

// answers returns what the node says to each kind of read, leaving out those that fail.
func answers(t *testing.T, n *process.Node) map[string]string {
	got := map[string]string{}
	for _, request := range [][3]string{
		{http.MethodGet, "/dbs/db/colls/c/docs/needle"},
		{http.MethodGet, "/dbs/db/colls/c/docs"},
		{http.MethodGet, "/dbs/db/colls/c/export"},
		{http.MethodGet, "/dbs/db/colls/c/feed?from=beginning&follow=false"},
		{http.MethodPost, "/sql", `{"sql":"SELECT count(*) FROM db.c"}`},
		{http.MethodPost, "/sql", `{"sql":"SELECT * FROM db.c ORDER BY id"}`},
		{http.MethodPost, "/sql", `{"sql":"SELECT * FROM documents('db.c') ORDER BY id"}`},
	} {
		response, err := n.Client().Do(t.Context(), request[0], request[1], suite.Header("Accept", "text/csv"), strings.NewReader(request[2]))
		if err != nil {
			if strings.Contains(err.Error(), "no document") {
				got[fmt.Sprint(request)] = err.Error()
			}
			continue
		}
		if body, err := io.ReadAll(response.Body); err == nil && !strings.Contains(string(body), "damaged") {
			got[fmt.Sprint(request)] = string(body)
		}
		_ = response.Body.Close()
	}
	return got
}

func load(t *testing.T, n *suite.Node, step int, mode ...string) {
	var lines strings.Builder
	for i := 0; i < 600; i += step {
		fmt.Fprintf(&lines, `{"id":"d%03d","n":%d}`+"\n", i, i*step)
	}
	input := filepath.Join(t.TempDir(), "input.jsonl")
	expect.NoError(t, os.WriteFile(input, []byte(lines.String()), 0o600))
	n.CLI(append([]string{"import", "db.c", input}, mode...)...)
	n.CLI("flush")
}

func TestADamagedFileIsNamedAndNeverServed(t *testing.T) {
	t.Parallel()
	whole := suite.Start(t, binary)
	path := whole.CreateContainer("db", `{"id":"c"}`)
	put(whole, path, `{"id":"needle","n":123456}`)
	load(t, whole, 1)
	load(t, whole, 4, "--upsert") // enough deleted rows for a vector in a file
	whole.Restart()
	put(whole, path, `{"id":"only in the log"}`)
	put(whole, path, `{"id":"last"}`)
	whole.CLI("flush")
	want := answers(t, whole.Node)
	if len(want) != 7 {
		t.Fatalf("the whole node answers only %v", slices.Sorted(maps.Keys(want)))
	}
	whole.Kill()

	// After SIGKILL the lake is ahead of the checkpoint.
	before := files(t, whole.Data)
	equal(t, "check", succeeds(t, "check", "--data", whole.Data), "No damage found. Containers: 1, documents: 603, archived rows: 0.\n")
	for path, content := range files(t, whole.Data) {
		if before[path] != content {
			t.Errorf("check changed %s", path)
		}
	}

	// Each case flips a bit wherever a file has the text, or else at the offset.
	for name, damage := range map[string]struct {
		pattern, text string
		offset        int
	}{
		"feed segment":    {pattern: "store/current/feeds/*/*.seg", text: "123456"},
		"feed offsets":    {pattern: "store/current/feeds/*/*.off", offset: 16},
		"index key":       {pattern: "store/current/index.db", text: "needle"},
		"index counts":    {pattern: "store/current/index.db", text: "601,"},
		"Raft log":        {pattern: "raft/*.log", text: "only in the log"},
		"Raft state":      {pattern: "raft/state", text: "numbers"},
		"one Raft state":  {pattern: "raft/state", offset: 30},
		"Parquet data":    {pattern: "lake/db/c/*.parquet", offset: 60},
		"Parquet footer":  {pattern: "lake/db/c/*.parquet", text: "needle"},
		"deletion vector": {pattern: "lake/db/c/*.bin", offset: 60},
		"commit's rows":   {pattern: "lake/db/c/_delta_log/*.json", text: "601,"},
		"commit's time":   {pattern: "lake/db/c/_delta_log/*.json", offset: 65},
	} {
		t.Run(name, func(t *testing.T) {
			data := filepath.Join(t.TempDir(), "data")
			expect.NoError(t, os.CopyFS(data, os.DirFS(whole.Data)))
			var damaged []string
			for path, content := range files(t, data) {
				if match, _ := filepath.Match(filepath.Join(data, damage.pattern), path); !match || !strings.Contains(content, damage.text) {
					continue
				}
				damaged = append(damaged, filepath.Base(path))
				if damage.text == "" {
					flip(t, path, damage.offset)
					continue
				}
				expect.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(content, damage.text, string(damage.text[0]^1)+damage.text[1:])), 0o600))
			}
			_, err := offline(t, "check", "--data", data)
			expect.Error(t, err, "exit status 3", "damaged", "offset")
			if !slices.ContainsFunc(damaged, func(name string) bool { return strings.Contains(err.Error(), name) }) {
				t.Errorf("%v names none of %v", err, damaged)
			}
			n := describe(t, data)
			defer n.Kill()
			if err := n.Start(t.Context()); err != nil {
				expect.Error(t, err, "damaged")
				return
			}
			for request, answer := range answers(t, n) {
				equal(t, request, answer, want[request])
			}
		})
	}
}

func TestCheckFindsALakeThatDisagrees(t *testing.T) {
	t.Parallel()
	n := suite.Start(t, binary)
	archive(t, n, "events")
	n.StopAndCheck()
	expect.NoError(t, os.RemoveAll(filepath.Join(n.Data, "lake", "db")))
	fails(t, "lacks 2 rows", "check", "--data", n.Data)
}
