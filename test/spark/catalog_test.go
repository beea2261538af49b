//go:build interop

package spark

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
)

func run(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append(os.Environ(), env...)
	output, err := process.Output(command)
	expect.NoError(t, err)
	return output
}

// standInConnector builds testdata/connector. The connector's own jar is not part of these tests.
func standInConnector(t *testing.T) (jar string) {
	venv, classes := filepath.Dir(filepath.Dir(cluster.Python)), t.TempDir()
	classPath, _ := filepath.Glob(filepath.Join(venv, "lib", "*", "site-packages", "pyspark", "jars"))
	classPath = append(classPath, filepath.Join(filepath.Dir(venv), "spark-jars"))
	run(t, nil, "javac", "-proc:none", "-cp", strings.Join(classPath, "/*:")+"/*", "-d", classes, "testdata/connector/UCSingleCatalog.java")
	jar = filepath.Join(t.TempDir(), "connector.jar")
	run(t, nil, "jar", "--create", "--file", jar, "-C", classes, ".")
	return jar
}

// oddLake starts a node whose lake's path needs escaping, and returns a key that may only read db.
func oddLake(t *testing.T, folder string) (n node, key string) {
	n = start(t, "--lake", filepath.Join(t.TempDir(), folder))
	n.create("empty", "")
	n.create("Größe %41.x", "", `{"id":"1","zip code":{"a":[1]}}`, `{"id":"2"}`)
	n.CLI("flush")
	n.remove("Größe %41.x", "2")
	n.CreateContainer("staff", `{"id":"pay"}`)
	var made auth.Key
	expect.NoError(t, json.Unmarshal([]byte(n.Send(http.MethodPost, "/keys", `{"name":"reports","readOnly":true,"database":"db"}`)), &made))
	return n, string(made.Secret)
}

func TestSparkFindsContainersWithThePrintedSettings(t *testing.T) {
	n, key := oddLake(t, "my läke")
	s, settings := openSession(t), n.CLI("spark-settings")
	if strings.Contains(settings, n.Key) {
		t.Fatal("the settings show the key")
	}
	s.want(nil, "spark.addArtifacts(%q)", standInConnector(t))
	for word := range strings.Lines(run(t, []string{"FRESHET_KEY=" + key}, "sh", "-c", `printf '%s\n' `+settings)) {
		// The cluster has the other settings from its start.
		if name, value, _ := strings.Cut(strings.TrimSpace(word), "="); strings.HasPrefix(name, "spark.sql.catalog.freshet") {
			s.want(nil, "spark.conf.set(%q, %q)", name, value)
		}
	}
	s.want([]string{"1 [1]"}, "sql(%q)", "SELECT id, `zip code`.a FROM freshet.db.`Größe %41.x`")
	s.want(nil, "sql(%q)", "SELECT id FROM freshet.db.empty")
	s.wantError("TABLE_OR_VIEW_NOT_FOUND", "sql(%q)", "SELECT id FROM freshet.staff.pay")

	n.create("new", `"changeDataFeed":true`, `{"id":"1"}`)
	s.want([]string{"id", "_ts", "_seq", "_doc"}, "spark.table('freshet.db.new').columns")
	n.put("new", `{"id":"1","added":true}`)
	s.want([]string{"1 True"}, "sql(%q)", "SELECT id, added FROM freshet.db.new")
	s.want([]string{"update_preimage None", "update_postimage True"}, "sql(%q)", "SELECT _change_type, added FROM table_changes('freshet.db.new', 1)")
}

func TestPolarsFindsContainers(t *testing.T) {
	n, key := oddLake(t, "my läke %41 #1")
	got := run(t, nil, "python3", "-c", `
import sys, polars as pl
catalog = pl.Catalog(sys.argv[1], bearer_token=sys.argv[2], require_https=False)
for c in catalog.list_catalogs():
    for db in catalog.list_namespaces(c.name):
        for table in sorted(t.name for t in catalog.list_tables(c.name, db.name)):
            rows = catalog.scan_table(c.name, db.name, table).collect()
            assert catalog.get_table_info(c.name, db.name, table).get_polars_schema().names() == rows.columns
            print(c.name, db.name, table, rows.drop("_ts", "_seq", "_doc").to_dicts())`, n.URL(), key)
	if want := "freshet db Größe %41.x [{'id': '1', 'zip code': {'a': [1]}}]\nfreshet db empty []\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
