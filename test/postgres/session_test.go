package postgres

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/node/nodetest"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
)

func wantRefusal(t *testing.T, address, code string) {
	t.Helper()
	if _, err := pgx.Connect(t.Context(), address); codeOf(err) != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

func TestKeys(t *testing.T) {
	s := start(t)
	wantRefusal(t, address(s.Node, "d3Jvbmc=", ""), "28P01")
	wantRefusal(t, address(s.Node, string(s.Key), "user=postgres"), "28000")
	wantRefusal(t, address(s.Node, string(s.Key), "dbname=shop"), "3D000")

	admin := must(s.Service.Authenticate(t.Context(), "Bearer "+string(s.Key)))(t)
	key := must(s.Service.CreateKey(admin, auth.Key{Name: "analyst", Database: "shop", ReadOnly: true}))(t)
	c := connect(t, address(s.Node, string(key.Secret), "require_auth=scram-sha-256"))
	c.want("SELECT current_schema, count(*) FROM orders", "shop|4")
	c.want("SELECT * FROM hr.people", "ERROR 42P01")
	c.want("CREATE VIEW shop.v AS SELECT 1", "ERROR 42501")
	c.want("SELECT table_schema, table_name FROM information_schema.tables", "shop|orders")
	c.want("SELECT count(*) FROM pg_class c, pg_namespace n, pg_attribute a WHERE n.nspname = 'hr' OR c.relname = 'people' OR a.attname = 'name'", "0")
	c.want("SET search_path = hr; SELECT * FROM people", "ERROR 42P01")

	expect.NoError(t, s.Service.RevokeKey(admin, "analyst"))
	if c.want("SELECT 1", "ERROR 28000"); !c.IsClosed() {
		t.Error("the connection outlived its key")
	}
}

func TestTLS(t *testing.T) {
	issuer := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	issuer.Close()
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		expect.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	certificate := write("CERTIFICATE", issuer.Certificate().Raw)
	n := nodetest.Start(t, node.Config{TLSCert: certificate, TLSKey: write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey))(t))})
	connect(t, address(n, string(n.Key), "sslmode=verify-full&sslrootcert="+url.QueryEscape(certificate))).want("SELECT 1", "1")
	wantRefusal(t, address(n, string(n.Key), "sslmode=disable"), "28000")
}

func TestSettingsAndTransactions(t *testing.T) {
	s := start(t)
	c := connect(t, address(s.Node, string(s.Key), `application_name=first&options=-c%20app.note%3Da%5C%20b%20--statement-timeout%3D5min`))
	for _, step := range [][2]string{
		{"SELECT current_setting('app.note'), current_setting('statement_timeout'), current_setting('nope', true)", "a b|5min|NULL"},
		{"SHOW /*names*/ datestyle", "DateStyle; ISO, MDY"},
		{"SHOW TRANSACTION ISOLATION LEVEL", "read committed"},
		{"SHOW nope", "ERROR 42704"},
		{"SET server_version = 1", "ERROR 55P02"},
		{"BEGIN; SET application_name = 'second'; ROLLBACK; SHOW application_name", "first"},
		{"BEGIN; SET application_name = 'second'; SET LOCAL application_name TO third; SHOW application_name", "third"},
		{"SAVEPOINT a; SELECT nope", "ERROR 42703"},
		{"SELECT 1", "ERROR 25P02"},
		{"ROLLBACK TO SAVEPOINT a; RELEASE a; COMMIT; SHOW application_name", "second"},
		{"SELECT set_config('app.note', 'c', false); SHOW app.note", "c"},
		{"BEGIN READ ONLY; CREATE VIEW v AS SELECT 1", "ERROR 25006"},
		{"COMMIT; DISCARD ALL; SELECT setting FROM pg_settings WHERE name IN ('application_name', 'app.note') ORDER BY 1", "a b; first"},
		{"SET TIME ZONE 'Asia/Kolkata'; SELECT placed, placed::date FROM shop.orders WHERE id = 'a'", "2024-02-01 05:00:05.25+05:30|2024-02-01"},
		{"SELECT count(*) FROM shop.orders WHERE placed >= '2024-02-01'", "3"},
		{"SET timezone = 'GMT+5'; SELECT timestamptz '2024-01-01 00:00:00Z'", "2023-12-31 19:00:00-05"},
		{"SET timezone = 'Mars/Olympus'", "ERROR 22023"},
		{"RESET timezone; SELECT count(*) FROM shop.orders WHERE placed >= '2024-02-01'", "2"},
	} {
		c.want(step[0], step[1])
	}
	if c.want("SET TIME ZONE 'Europe/Oslo'", ""); c.PgConn().ParameterStatus("TimeZone") != "Europe/Oslo" {
		t.Error("the client was not told of its zone")
	}
}

func TestSearchPath(t *testing.T) {
	s := start(t)
	c := connect(t, s.address())
	c.want("SELECT count(*) FROM orders, freshet.hr.people", "4")
	s.create("hr", "orders", `{"id":"only"}`)
	c.want("SELECT count(*) FROM orders", "ERROR 42P09")
	c.want("SET search_path = hr, shop; SELECT count(*), current_schema() FROM orders", "1|hr")
	c.want("SET search_path = shop, hr; SELECT count(*) FROM orders JOIN people ON true", "4")
	c.want("SET search_path = shop; SELECT * FROM people", "ERROR 42P01")
	c.want("SELECT relname FROM pg_class WHERE pg_table_is_visible(oid) AND relname !~ '^pg_'", "orders")
	c.want("SELECT attrelid::regclass, attname, atttypid::regtype FROM pg_attribute WHERE attrelid = 'hr.people'::regclass AND attnum = 2", "hr.people|name|text")
}

func TestEngineSetting(t *testing.T) {
	s := start(t)
	c := connect(t, address(s.Node, string(s.Key), "options=-c%20freshet.engine%3Dspark"))
	if _, err := c.ask("SELECT count(*) FROM shop.orders", nil); err == nil || !strings.Contains(err.Error(), "spark") {
		t.Errorf("a node without Spark gave %v", err)
	}
	c.want("SHOW freshet.engine", "spark")
	c.want("SELECT count(*) FROM information_schema.tables", "2")
	c.want("SELECT pg_catalog.format_type(tp, -1) FROM (VALUES ('23'::pg_catalog.oid)) s(tp)", "integer") // psql's \gdesc
	c.want("SET freshet.engine = 'embedded'; SELECT count(*) FROM shop.orders", "4")
}

func TestViewsAndCatalogMeanTheSameOverREST(t *testing.T) {
	s := start(t)
	connect(t, s.address()).want("CREATE VIEW shop.halves AS SELECT qty / 2 AS half FROM orders WHERE id = 'b'", "")
	rows := must(s.rest.SQL(t.Context(), wire.SQLRequest{SQL: "SELECT half || ' ' || table_type || ' ' || data_type FROM shop.halves, " +
		"information_schema.tables JOIN information_schema.columns USING (table_name) WHERE table_name = 'halves'"}))(t)
	defer rows.Close()
	var got string
	for row, err := range rows.All() {
		got += string(must(row, err)(t)[0])
	}
	if got != `"3 VIEW bigint"` {
		t.Errorf("got %s", got)
	}
}

func TestTheGuardStillDecides(t *testing.T) {
	c := connect(t, start(t).address())
	canary := filepath.Join(t.TempDir(), "canary.csv")
	expect.NoError(t, os.WriteFile(canary, []byte("secret\n"), 0o600))
	for _, sql := range []string{
		"SELECT * FROM read_csv('PATH')", "SELECT * FROM 'PATH'", `SELECT * FROM "PATH"`, "COPY (SELECT 1) TO 'PATH'", "ATTACH 'PATH'",
		"SELECT 1; COPY (SELECT 1) TO 'PATH'", "SELECT pg_catalog.pg_read_file('PATH')", "SELECT (FROM read_text('PATH') SELECT size) / 1",
		"SET enable_external_access = true", "BEGIN; DECLARE c CURSOR FOR COPY (SELECT 1) TO 'PATH'",
	} {
		if got, err := c.ask(strings.ReplaceAll(sql, "PATH", canary), sameNumber); codeOf(err) == "" {
			t.Errorf("%s gave %s", sql, got)
		}
	}
	if content := must(os.ReadFile(canary))(t); string(content) != "secret\n" {
		t.Errorf("the canary holds %q", content)
	}
}
