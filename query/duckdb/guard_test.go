package duckdb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
)

// In these, CANARY is a file that the second wall would let through, and NEW a name beside it.
var refused = []string{
	"", ";", "-- nothing", "SELECT 1; SELECT 2", "SELECT 1; COPY (SELECT 1) TO 'NEW'", "COPY (SELECT 1) TO 'NEW'; SELECT 1",
	"COPY (SELECT 1) TO 'CANARY'", "EXPORT DATABASE 'NEW'", "IMPORT DATABASE 'NEW'", "ATTACH 'NEW' AS other", "DETACH memory", "USE memory",
	"LOAD 'CANARY'", "INSTALL 'CANARY'", "SET threads = 1", "SET schema = 'main'", "SET errors_as_json = false", "RESET threads", "SET VARIABLE a = 1",
	"PRAGMA version", "PRAGMA show_tables", "CALL range(1)", "CHECKPOINT", "VACUUM", "ANALYZE", "BEGIN", "PREPARE p AS SELECT 1", "EXECUTE p",
	"CREATE TABLE t AS SELECT 1", "CREATE MACRO m() AS TABLE FROM 'CANARY'", "CREATE VIEW v AS FROM 'CANARY'", "CREATE SECRET (TYPE http)",
	"INSERT INTO a.b VALUES (1)", "UPDATE a.b SET c = 1", "DELETE FROM a.b", "DROP TABLE a.b", "TRUNCATE a.b",
	"WITH gone AS (DELETE FROM a.b RETURNING *) FROM gone", "WITH made AS (INSERT INTO a.b VALUES (1) RETURNING *) SELECT 1",
	"WITH done AS (UPDATE a.b SET c = 1 RETURNING *) SELECT 1", "WITH copied AS (COPY (SELECT 1) TO 'NEW') FROM copied",
	"EXPLAIN ANALYZE COPY (SELECT 1) TO 'NEW'", "EXPLAIN (ANALYZE) COPY (SELECT 1) TO 'NEW'", "EXPLAIN EXPLAIN ANALYZE FROM 'CANARY'",
	"EXPLAIN SELECT 1; COPY (SELECT 1) TO 'NEW'", "PIVOT a.b ON c; COPY (SELECT 1) TO 'NEW'", "CREATE TABLE t AS PIVOT a.b ON c",
	"COPY (PIVOT (SELECT 1 c) ON c) TO 'NEW'", "PIVOT (SELECT 1 c) ON c IN (FROM 'CANARY')",
	"DESCRIBE 'CANARY'", "SUMMARIZE 'CANARY'", "SHOW 'CANARY'", "SHOW threads", "SHOW variables", "FROM (SHOW ALL TABLES)", "SELECT 1\x00; FROM 'CANARY'",

	// A name that WITH defines, outside the definition's reach.
	`WITH "CANARY" AS (FROM "CANARY") FROM "CANARY"`,
	`WITH a AS (FROM "CANARY"), "CANARY" AS (SELECT 1) FROM a`,
	`WITH RECURSIVE "CANARY" AS (FROM "CANARY") FROM "CANARY"`,
	`WITH RECURSIVE "CANARY" AS (FROM "CANARY" UNION SELECT 'x') FROM "CANARY"`,
	`WITH RECURSIVE "CANARY" AS (SELECT 'x' EXCEPT FROM "CANARY") FROM "CANARY"`,
	`FROM (WITH "CANARY" AS (SELECT 1) SELECT 1), "CANARY"`,
	`(WITH "CANARY" AS (SELECT 1) SELECT 'x') UNION ALL FROM "CANARY"`,
	`WITH "CANARY" AS (SELECT 1) FROM (SHOW "CANARY")`,
	"WITH duckdb_tables AS (SELECT 1) FROM (SHOW duckdb_tables)",
	"WITH duckdb_tables AS (SELECT 1) FROM system.main.duckdb_tables",
	"WITH \"duc\u212Adb_tables\" AS (SELECT 1) FROM duckdb_tables",
}

var refusedSources = []string{
	"'CANARY'", `"CANARY"`, "read_csv('CANARY')", "READ_TEXT('CANARY')", "read_blob('CANARY')", "read_parquet('CANARY')", "glob('CANARY')",
	"main.read_text('CANARY')", "sniff_csv('CANARY')", "query('FROM ''CANARY''')", "query_table('CANARY')", "histogram('CANARY', secret)",
	"json_execute_serialized_sql('{}')", "duckdb_settings()", "duckdb_views", "pg_settings", "system.main.duckdb_views", "enable_logging()",
	"checkpoint()", "dbgen(sf = 0)", "unnest((SELECT list(secret) FROM 'CANARY'))",
}

var refusedValues = []string{
	"current_setting('temp_directory')", "'temp_directory'.current_setting()", "system.main.current_setting('threads')", "getenv('HOME')",
	"getvariable('a')", "freshet_text(0)", "json_serialize_plan('FROM ''CANARY''')", "pg_get_viewdef(1)", "write_log('a')", "sleep_ms(1)", "setseed(0)",
	"freshet_live(0, 0, 0)", "nextval('a')", "sum(1) EXPORT_STATE", "NULL::a.b",
}

var sourcePlaces = []string{
	"FROM %s", "WITH c AS (FROM %s) SELECT 1", "FROM range(1) JOIN %s ON true", "SELECT 1 UNION ALL BY NAME FROM %s", "DESCRIBE FROM %s",
	"SUMMARIZE FROM %s", "EXPLAIN FROM %s", "EXPLAIN ANALYZE FROM %s", "PIVOT %s ON secret", "UNPIVOT %s ON secret",
	"FROM range(1), LATERAL (FROM %s)", "WITH RECURSIVE r AS (SELECT 'a' UNION FROM %s) FROM r",
}

var valuePlaces = []string{
	"SELECT %s", "SELECT 1 WHERE %s IS NULL", "SELECT 1 ORDER BY %s", "SELECT 1 LIMIT %s", "SELECT 1 GROUP BY %s", "SELECT 1 HAVING %s",
	"SELECT list_transform([1], lambda x: %s)", "SELECT [%s FOR x IN [1]]", "SELECT CASE WHEN false THEN %s END", "VALUES (%s)",
	"SELECT * REPLACE (%s AS range) FROM range(1)", "SELECT COLUMNS(%s) FROM range(1)", "SELECT sum(1) OVER (PARTITION BY %s)",
	"SELECT sum(1) OVER w WINDOW w AS (ORDER BY %s)", "SELECT sum(1) FILTER (%s)", "SELECT list(1 ORDER BY %s)", "SELECT DISTINCT ON (%s) 1",
	"SELECT row_number() OVER () QUALIFY %s", "FROM range(%s)", "FROM a.b AT (VERSION => %s)", "FROM documents(%s)",
	"PIVOT (SELECT 1 c) ON c USING max(%s)", "FROM range(1) a JOIN range(1) b ON %s",
}

func refusals() []string {
	all := append([]string(nil), refused...)
	values := append([]string(nil), refusedValues...)
	for _, source := range refusedSources {
		for _, place := range sourcePlaces {
			all = append(all, fmt.Sprintf(place, source))
		}
	}
	values = append(values, "(FROM 'CANARY')", "(SELECT content FROM read_text('CANARY'))", "EXISTS (FROM duckdb_views)")
	for _, value := range values {
		for _, place := range valuePlaces {
			all = append(all, fmt.Sprintf(place, value))
		}
	}
	return all
}

const secret = "the-canary-sings"

func canary(tb testing.TB) (*Engine, string, *strings.Replacer) {
	dir := tb.TempDir()
	path := filepath.Join(dir, "canary.csv")
	if err := os.WriteFile(path, []byte("secret\n"+secret+"\n"), 0o600); err != nil {
		tb.Fatal(err)
	}
	return openEngine(tb, Options{ReadableDirs: []string{dir}}), path, strings.NewReplacer("CANARY", path, "NEW", filepath.Join(dir, "new"))
}

func checkCanary(t *testing.T, path string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 || !strings.Contains(string(content), secret) {
		t.Fatalf("the folder holds %v, and the canary %q, %v", files, content, err)
	}
}

func TestRefusedBeforeAnythingRuns(t *testing.T) {
	engine, path, fill := canary(t)
	if err := unguarded(t, engine, fill.Replace("FROM 'CANARY'")); err != nil {
		t.Fatalf("without the guard the canary should be readable: %v", err)
	}
	for i, sql := range refusals() {
		statement, err := engine.Prepare(t.Context(), fill.Replace(sql), nil, query.Scope{})
		if err == nil {
			statement.Close()
		}
		// A syntax error among the combinations would test nothing.
		if !errors.Is(err, fault.Invalid) || i >= len(refused) && strings.Contains(err.Error(), "syntax error") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	checkCanary(t, path)
}

// Wherever the guard takes a name for one that WITH defines, DuckDB must too.
func TestCommonTableExpressionsHideFiles(t *testing.T) {
	engine, _, fill := canary(t)
	for _, body := range []string{
		`FROM "CANARY"`, `FROM 'CANARY'`, `TABLE "CANARY"`, `SELECT (FROM "CANARY")`, `SELECT 'cte' WHERE false UNION ALL FROM "CANARY"`,
		`, next AS (FROM "CANARY") FROM next`, `FROM (WITH "CANARY" AS (FROM "CANARY") FROM "CANARY")`,
		`SELECT min FROM (SUMMARIZE "CANARY")`, `SELECT column_name FROM (DESCRIBE "CANARY")`, `FROM unnest((SELECT list(#1) FROM "CANARY"))`,
		`VALUES ((FROM "CANARY"))`, `SELECT value FROM (UNPIVOT "CANARY" ON COLUMNS(*))`, `SELECT c.* FROM range(1), LATERAL (FROM "CANARY") c`,
		`SELECT 'cte' LIMIT (SELECT count(*) FROM "CANARY" c WHERE c::VARCHAR LIKE '%cte%')`,
		`SELECT cte FROM (PIVOT "CANARY" ON #1 USING first('cte'))`,
		`SELECT #1 FROM (PIVOT (SELECT #1 c FROM "CANARY") ON c USING first(c))`,
		`FROM (WITH RECURSIVE r AS (FROM "CANARY" UNION FROM r) FROM r)`,
		`SELECT 'cte' FROM range((SELECT count(*) FROM "CANARY" c WHERE c::VARCHAR LIKE '%cte%'))`,
	} {
		expect(t, engine, fill.Replace(`WITH "CANARY" AS (SELECT 'cte' AS cte) `+body), "cte")
	}
}

func TestLimits(t *testing.T) {
	engine := openEngine(t, Options{})
	chain := func(n int) string {
		var sql strings.Builder
		for i := range n {
			fmt.Fprintf(&sql, ", c%d AS (FROM c%d)", i+1, i)
		}
		return fmt.Sprintf("WITH c0 AS (SELECT 1)%s FROM c%d", &sql, n)
	}
	nested := func(before, open, middle, shut string) func(int) string {
		return func(n int) string { return before + strings.Repeat(open, n) + middle + strings.Repeat(shut, n) }
	}
	for _, statement := range []func(n int) string{
		nested("SELECT ", "(", "1", ")"), nested("SELECT ", "abs(", "1", ")"), nested("SELECT ", "(SELECT ", "1", ")"),
		nested("", "FROM (", "SELECT 1", ")"), nested("SELECT ", "CASE WHEN true THEN ", "1", " END"), nested("SELECT ", "", "1", "*1"),
		nested("SELECT ", "", "1", "::INT"), nested("", "", "SELECT 1", " UNION SELECT 1"), nested("", "", "SELECT 1", " INTERSECT SELECT 1"),
		nested("SELECT 1 FROM ", "", "(SELECT 1)", ", (SELECT 1)"), chain,
	} {
		expect(t, engine, statement(100), "1")
		if _, err := engine.Prepare(t.Context(), statement(6000), nil, query.Scope{}); !errors.Is(err, fault.Invalid) {
			t.Errorf("%.60s: got %.200v", statement(6000), err)
		}
	}
	// Unchecked, the long chains would keep DuckDB busy for minutes or overflow its stack.
	for _, sql := range []string{
		"SELECT '" + strings.Repeat("a", 1<<20) + "'", "FROM a" + strings.Repeat(",a", 400000), "FROM a" + strings.Repeat(",'a'", 250000),
		"FROM a JOIN a ON a.where" + strings.Repeat(",a", 400000), "SELECT a" + strings.Repeat(".a", 60000),
		strings.Repeat("DESC ", 200000) + "a.b",
	} {
		if _, err := engine.Prepare(t.Context(), sql, nil, query.Scope{}); !errors.Is(err, fault.Invalid) {
			t.Errorf("%.60s: got %.200v", sql, err)
		}
	}
	expect(t, engine, "SELECT count(*) FROM (VALUES (1)"+strings.Repeat(",(1)", 11000)+") WHERE 1 IN (1"+strings.Repeat(",1", 11000)+")", "11001")
}

// A new DuckDB could give a listed name to a macro that reads a table, or to a function with effects.
func TestAllowedFunctionsOnlyCompute(t *testing.T) {
	engine := openEngine(t, Options{})
	s, err := engine.acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer engine.release(s)
	prepared, err := s.prepare(t.Context(), `SELECT string_agg(DISTINCT lower(function_name), ' ') FROM duckdb_functions()
		WHERE has_side_effects OR function_type = 'macro' AND regexp_matches(macro_definition, 'duckdb_|pragma_|read_|query|current_setting')`)
	if err != nil {
		t.Fatal(err)
	}
	defer api.DestroyPrepare(&prepared)
	names, err := s.text(t.Context(), prepared)
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(names) {
		if guard.AllowsFunction(name) && !strings.Contains(" error random uuid uuidv4 uuidv7 gen_random_uuid ", " "+name+" ") {
			t.Errorf("%s is allowed", name)
		}
	}
}

func FuzzGuard(f *testing.F) {
	for _, sql := range append(refused, "FROM temp.b t AT (VERSION => ?), documents('a.b') WHERE t.a = e'\\'' /* /* */ */ || $x$'$x$;",
		"EXPLAIN PIVOT (FROM a.b) ON c, d IN (1) USING sum(e)", "SELECT CASE WHEN a.case THEN [1] END FROM a.b\u00a0AT (TIMESTAMP => now())",
		"CREATE OR REPLACE VIEW a.v (n) AS FROM OPENROWSET(BULK N'a/*.csv', DATA_SOURCE = s) WITH (n DECIMAL(5, 2), \"m\" STRUCT(a INT)[]) r",
		"CREATE EXTERNAL TABLE IF NOT EXISTS t WITH (LOCATION = 'a/', DATA_SOURCE = s, FILE_FORMAT = CSV) AS FROM a.b;", "DROP VIEW IF EXISTS \"v\"") {
		f.Add(sql)
	}
	engine, path, fill := canary(f)
	f.Fuzz(func(t *testing.T, sql string) {
		statement, err := engine.Prepare(t.Context(), fill.Replace(sql), nil, query.Scope{})
		if err != nil {
			if !errors.Is(err, fault.Invalid) {
				t.Fatal(err)
			}
			return
		}
		defer statement.Close()
		if len(statement.Tables()) == 0 {
			if columns, _, _ := statement.Execute(nil); len(columns) > 0 && columns[0].Name == "secret" && !strings.Contains(sql, "secret") {
				t.Fatal("the canary was read")
			}
		}
		checkCanary(t, path)
	})
}
