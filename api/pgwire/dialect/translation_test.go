package dialect_test

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
)

type session struct{}

func (session) ProcessID() uint32 { return 7 }
func (session) Settings() []dialect.Setting {
	return []dialect.Setting{{Name: "a.b", Value: "it's $1 @"}}
}
func (session) UntypedParam(int) string              { return "" }
func (session) IsTypedParam(int) bool                { return false }
func (session) SearchPath() []string                 { return []string{"public", dialect.AnySchema} }
func (session) SchemasWith(string) ([]string, error) { return []string{"My db"}, nil }

func translate(sql string) (*dialect.Translation, error) {
	statements, err := dialect.Split(sql)
	if err != nil {
		return nil, err
	}
	return dialect.Translate(statements[0], session{})
}

func TestTranslate(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT a FROM t /* ; */ -- ;\n ORDER BY a DESC; SELECT 2": `SELECT a FROM "My db".t ORDER BY a DESC NULLS FIRST`,
		"SELECT $7 AS a, pg_get_expr($2) b, $3 c, $7 d":            "SELECT $1 AS a, CAST(NULL AS VARCHAR) b, $2 c, $1 d",
		`SELECT E'\'\\' a, $x$'$x$ b, current_setting('a.b') c`:    `SELECT '''\' a, '''' b, CAST('it''s $1 @' AS VARCHAR) c`,
		"WITH t(a) AS MATERIALIZED (FROM u) TABLE t":               `WITH t(a) AS MATERIALIZED (FROM "My db".u) TABLE t`,
		"SELECT a IS DISTINCT FROM b AS c FROM d.t":                "SELECT a IS DISTINCT FROM b AS c FROM d.t",
		"SELECT 1 - -1 AS a, 1--1\n":                               `SELECT 1 - -1 AS a, 1 AS "?column?"`,
	} {
		if got, err := translate(sql); err != nil || got.SQL != want {
			t.Errorf("%s\n got %+v (%v)\nwant %s", sql, got, err, want)
		}
	}
}

func TestTheEnginesOwnSyntaxPassesThrough(t *testing.T) {
	for _, sql := range []string{
		"FROM d.t AT (VERSION => 3) SELECT * EXCLUDE (a), min(COLUMNS('x.*')), s.*",
		"SELECT {'a': [1, 2][1:2]} AS s, list_transform(l, lambda x: x + 1) AS l, n: 1, a.b.lower() AS c FROM documents('d.t') GROUP BY ALL",
		"PIVOT d.t ON a USING sum(b) GROUP BY c",
		"EXPLAIN ANALYZE SELECT a FROM d.t QUALIFY row_number() OVER (PARTITION BY a) = 1",
		"SUMMARIZE d.t",
		"SELECT * FROM OPENROWSET(BULK 'a/*.csv', DATA_SOURCE = 's', FORMAT = 'CSV') WITH (a INT) AS r",
		"CREATE EXTERNAL TABLE d.t (a VARCHAR) WITH (LOCATION = 'a/', DATA_SOURCE = s, FILE_FORMAT = PARQUET)",
		"DROP EXTERNAL TABLE IF EXISTS t",
		"KILL 'abc'",
	} {
		if got, err := translate(sql); err != nil || got.SQL != sql {
			t.Errorf("%s\n got %+v (%v)", sql, got, err)
		}
	}
}

func TestGrowthIsBounded(t *testing.T) {
	for _, call := range []string{"string_to_array(%, ',')", "round(%)", "sum(%) / 2", "(%)::numeric"} {
		sql := "x"
		for range 60 {
			sql = strings.Replace(call, "%", sql, 1)
		}
		_, err := translate("SELECT " + sql)
		if refusal, ok := errors.AsType[*dialect.Error](err); !ok || refusal.Code != "54001" {
			t.Errorf("%s: got %v", call, err)
		}
	}
}

var seeds = []string{
	"SELECT a/-2, CAST(b AS numeric(3,1)), $1::int[] FROM t x, unnest(c) WITH ORDINALITY u JOIN (v JOIN w USING (k)) ON a = ANY('{1}') ORDER BY 1 DESC",
	`SELECT E'\u00e9\x4\7', $a$b$a$, "q""" /* /* */ */, x OPERATOR(pg_catalog.~) 'a' COLLATE "C", y NOT SIMILAR TO 'a%' AT TIME ZONE 'UTC'`,
	"WITH RECURSIVE t(a) AS (SELECT DISTINCT ON (a) CASE WHEN a THEN interval '1' day END) SELECT sum(a) FILTER (WHERE b) OVER w / 2 FROM pg_settings",
	"SELECT format('%2$I %s', a, b), to_char(a, 'YYYY'), substring(a FOR 2 FROM 1), extract(epoch FROM a), a::regclass::oid, set_config('a', 'b', true), j #>> '{a}'",
}

func checkTranslation(t *testing.T, sql string) {
	dialect.Names(sql)
	statements, _ := dialect.Split(sql)
	for _, statement := range statements {
		translation, err := dialect.Translate(statement, session{})
		if refusal, ok := errors.AsType[*dialect.Error](err); err != nil {
			if !ok || refusal.Offset > len(sql) {
				t.Fatalf("got %#v", err)
			}
			continue
		}
		// Text that stayed text can neither end the statement nor open a string or a comment.
		if again, err := dialect.Split(translation.SQL + "; x"); err != nil || len(again) != 2 || again[0].ParamCount() != len(translation.Params) {
			t.Fatalf("%q became %q: %v", sql, translation.SQL, err)
		}
	}
}

func FuzzTranslate(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(checkTranslation)
}

func TestMangledStatements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := regexp.MustCompile(`'[^']*'|\$?\w+|::|\S`).FindAllString(strings.Join(seeds, " "), -1)
	for range 5000 {
		from := random.IntN(len(pieces))
		words := slices.Clone(pieces[from:min(from+1+random.IntN(20), len(pieces))])
		for range random.IntN(4) {
			words[random.IntN(len(words))] = []string{"", pieces[random.IntN(len(pieces))]}[random.IntN(2)]
		}
		sql := []string{"", "SELECT ", "FROM "}[random.IntN(3)] + strings.Join(words, " ")
		open := strings.Count(sql, "(") - strings.Count(sql, ")")
		checkTranslation(t, strings.Repeat("(", max(-open, 0))+sql+strings.Repeat(")", max(open, 0)))
	}
}
