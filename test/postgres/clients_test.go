//go:build interop

package postgres

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command.Path, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

// serverProgram finds a program of the PostgreSQL that has its server on PATH.
func serverProgram(t *testing.T, name string) string {
	return filepath.Join(filepath.Dir(must(filepath.EvalSymlinks(must(exec.LookPath("postgres"))(t)))(t)), name)
}

// startForTools also has a view, and puts the node into the variables that libpq reads.
func startForTools(t *testing.T) func(name string, args ...string) string {
	t.Parallel()
	s := start(t)
	connect(t, s.address()).want("CREATE VIEW shop.paid AS SELECT id, price::numeric(10,2) AS price FROM shop.orders WHERE paid", "")
	host, port, _ := net.SplitHostPort(s.PGAddress)
	return func(name string, args ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), name, args...)
		command.Env = append(os.Environ(), "PGHOST="+host, "PGPORT="+port, "PGUSER=freshet", "PGDATABASE=freshet", "PGPASSWORD="+string(s.Key),
			"PGCLIENTENCODING=UTF8", "PGGSSENCMODE=disable", "LC_ALL=C")
		defer func() {
			if t.Failed() {
				last, _ := connect(t, s.address()).ask("SELECT sql FROM sys.queries WHERE state <> 'running' ORDER BY started DESC LIMIT 1", sameNumber)
				t.Log("the last statement: ", last)
			}
		}()
		return output(t, command)
	}
}

func TestPsql(t *testing.T) {
	run := startForTools(t)
	const columns = "id|text|||\nqty|bigint|||\nprice|double precision|||\npaid|boolean|||\nplaced|timestamp with time zone|||\nday|date|||\n" +
		"address|json|||\ntags|json|||\n_ts|timestamp with time zone|||"
	// The psql beside the server may be newer than the first on PATH, and each version asks in its own way.
	for _, psql := range []string{"psql", serverProgram(t, "psql")} {
		for command, start := range map[string]string{
			`\dt`:            "hr|people|table|freshet\nshop|orders|table|freshet",
			`\dt+ shop.*`:    "shop|orders|table|freshet|permanent|heap|",
			`\dv`:            "shop|paid|view|freshet",
			`\d`:             "hr|people|table|freshet\nshop|orders|table|freshet\nshop|paid|view|freshet",
			`\d shop.orders`: columns,
			`\d orders`:      columns,
			`\d+ orders`:     "id|text||||",
			`\d+ shop.paid`:  "id|text||||plain|\nprice|numeric(10,2)||||plain|",
			`\dn`:            "hr|freshet\npublic|freshet\nshop|freshet",
			`\l`:             "freshet|freshet|UTF8|",
			`\du`:            "freshet|",
			`\df`:            "",
			`\di`:            "",
			"SHOW TABLES":    "hr|people",
			"SELECT address, tags FROM orders WHERE id = 'a'": `{"city":"Oslo","geo":{"lat":59.9139}}|["new","gift"]`,
		} {
			if got := run(psql, "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", command); !strings.HasPrefix(got, start) || strings.Contains(got, "ERROR") {
				t.Errorf("%s %s\n got %s\nwant %s", psql, command, got, start)
			}
		}
	}
}

func TestPsycopgAndSQLAlchemy(t *testing.T) {
	startForTools(t)("python3", "testdata/python_clients.py")
}

func TestJDBC(t *testing.T) {
	run := startForTools(t)
	const version = "42.7.15"
	jars := must(filepath.Abs("../../.cache/jars"))(t)
	jar := filepath.Join(jars, "postgresql-"+version+".jar")
	if _, err := os.Stat(jar); err != nil {
		run("mvn", "-q", "dependency:copy", "-Dartifact=org.postgresql:postgresql:"+version, "-DoutputDirectory="+jars)
	}
	run("java", "-Duser.timezone=America/New_York", "-cp", jar, "testdata/Jdbc.java")
}
