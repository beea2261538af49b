//go:build interop

package spark

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/query/spark/connect"
	"github.com/freshetdb/freshet/query/spark/dialect"
)

// Spark would answer most of these differently, without an error, if it were sent the text.
const expressions = `l[1]; l[-1]; l[9]; l[n]; s['a b']; s."a b"; db.t.n; "text"; items[1].sku; [n, 2][2]; ARRAY[n]; {'k': n}; MAP {'k': n}['k']
	n / 2; 1.00 / 3; 7 // 2; -7 // 2; -7 % 3; 2 ^ n; n & 1; ~n; - -n; 1_000; 1e2; text || n; x'6162'
	f::INT; 2.5::INT; (-2.5)::INT; '7'::BIGINT; true::INT; TRY_CAST(text AS INT); f::DECIMAL; 1.255::DECIMAL(4,2); 9007199254740993::BIGINT::HUGEINT
	'a\b'; 'it''s'; '${env:HOME}'; e'two\nlines'; '\u0041'; text LIKE 'a\%'; text NOT ILIKE 'A%'; 'a%' LIKE 'a!%' ESCAPE '!'; text SIMILAR TO 'a'; text ~ 'a'
	trim(BOTH 'a' FROM text); ltrim(text, 'a'); rtrim(text, 'b'); position('b' IN text); substring(text FROM 2 FOR 1)
	extract(dow FROM day); extract(isodow FROM day); extract(year FROM day); extract(second FROM _ts); extract(epoch FROM day)
	(day + INTERVAL 1 MONTH)::DATE; (day - INTERVAL '90' DAY)::DATE; (day + INTERVAL '2 weeks')::DATE; INTERVAL 90 MINUTE; [INTERVAL 1 YEAR]
	TIMESTAMP '2024-01-02 03:04:05'; TIMESTAMPTZ '2024-01-02 03:04:05+02'; current_date > day
	n IN (1, NULL); n NOT BETWEEN 2 AND 3; n IS DISTINCT FROM 1; (n = 1) IS TRUE; n IN [1, 5]; CASE n WHEN 1 THEN 'one' END; coalesce(n, 0)
	n NOT IN [1, NULL]; n IN []; trim(chr(160) || text || ' '); rtrim(text || ' '); {'k': n, 'l': l}::JSON::VARCHAR; n::JSON::VARCHAR
	'[null,"null",1]'->>0; '[null,"null",1]'->>1; '{"l":[null,"null",1]}'->>'$.l[2]'; '{"k":1}'::JSON->>'k'
	row_number() OVER (ORDER BY n); rank() OVER (ORDER BY n DESC NULLS FIRST); count(*) OVER (); lag(n, 1, 0) OVER (ORDER BY id)
	sum(n) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW); last_value(n IGNORE NULLS) OVER (ORDER BY id)`

func TestBothEnginesReadAStatementAlike(t *testing.T) {
	n := start(t)
	n.create("t", "",
		`{"id":"1","n":1,"f":2.5,"text":"a\\b","day":"2024-01-07","l":[10,20],"s":{"a b":"x"},"items":[{"sku":"p"},{"sku":"q"}]}`,
		`{"id":"2","n":2,"f":3.5,"text":"ab","day":"2024-01-31","l":[30],"items":[]}`,
		`{"id":"3"}`)
	var items []string
	for expression := range strings.FieldsFuncSeq(expressions, func(r rune) bool { return r == ';' || r == '\n' }) {
		name := strings.NewReplacer(`"`, `""`, "$", "").Replace(strings.TrimSpace(expression))
		items = append(items, fmt.Sprintf(`%s AS "%d: %s"`, expression, len(items), name))
	}
	n.agree("SELECT " + strings.Join(items, ", ") + " FROM db.t ORDER BY id")
	for _, sql := range []string{
		`SELECT n, n + 1, l[1], items[1].sku, upper(id) FROM db.t ORDER BY n LIMIT 2 OFFSET 1`,
		`SELECT n, grouping(n, f) AS g, count(*), count(DISTINCT f), max(f) FILTER (WHERE n > 1) AS m FROM db.t GROUP BY ROLLUP (n, f) ORDER BY ALL`,
		`SELECT n = ANY([1, NULL]) AS a, n NOT IN (SELECT 1) AS b FROM (VALUES (1), (2), (NULL)) t(n)
			WHERE (n IN (SELECT 2)) IS NOT false OR n NOT IN (SELECT 2) ORDER BY n`,
		`SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY f) AS p, string_agg(id, '-' ORDER BY id DESC) AS s FROM db.t`,
		`SELECT t.id, item.sku, v, i FROM db.t, unnest(items) u(item), unnest(l) WITH ORDINALITY w(v, i) JOIN range(2) r ON r.range = i - 1 ORDER BY ALL`,
		`SELECT * EXCLUDE (col1) FROM (VALUES (1, 2), (NULL, 3), (1, 4)) QUALIFY row_number() OVER (PARTITION BY col0 ORDER BY col1) = 1 ORDER BY 1 DESC`,
		`WITH RECURSIVE r(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM r WHERE k < 3), t AS (FROM r EXCEPT SELECT 2) SELECT k, count(*) FROM t GROUP BY ALL ORDER BY k`,
		`SELECT id, x.double FROM db.t a LEFT JOIN LATERAL (SELECT a.n * 2 AS double) x ON true ANTI JOIN generate_series(2, 2) g(n) ON a.n = g.n
			WHERE id IN (SELECT id FROM db.t) ORDER BY id`,
	} {
		n.agree(sql)
	}
	n.agree(`SELECT id, $text AS a, $big AS b, $exact AS c, $object.k AS d, $none AS e, $list AS f, $double AS g FROM db.t
		WHERE n IN $list AND n = ANY($list) AND day > $day ORDER BY id LIMIT $limit`,
		`{"text":"'); ${env:HOME} \\ \u0000","big":123456789012345678901234567890,"exact":0.10,"object":{"k":[1.5,2]},"none":null,"list":[1,2],"double":1e-7,`+
			`"day":"2024-01-01","limit":1}`)
	epochs, err := n.ask(t.Context(), "spark", wire.SQLRequest{
		TimeZone: "America/New_York",
		SQL:      `SELECT extract(epoch FROM DATE '1970-07-01'), extract(epoch FROM TIMESTAMP '1970-01-01 00:00:01.5'), extract(epoch FROM TIMESTAMPTZ '1970-01-01')`,
	})
	if err != nil || epochs.text() != `[[15638400,1.5,18000]]` {
		t.Errorf("in New York, the epochs are %s, %v", epochs.text(), err)
	}
	if got := n.onSpark(`SELECT transform(l, x -> x + n), filter(l, lambda x, i: i = 0), get_json_object('{"a":1}', '$.a') FROM db.t WHERE id = '1'`); got.text() != `[[[11,21],[10],"1"]]` {
		t.Errorf("Spark's own functions gave %s", got.text())
	}
	for sql, want := range map[string]string{
		`SELECT _doc FROM db.t`:                      "cannot be resolved",
		`SELECT _metadata.file_path FROM db.t`:       "cannot be resolved",
		`SELECT text::INT FROM db.t`:                 "cannot be cast",
		`SELECT 7.5 // 2`:                            "data type mismatch",
		`SELECT reflect('java.lang.Math', 'abs', 1)`: "not available",
	} {
		if _, err := n.ask(t.Context(), "spark", wire.SQLRequest{SQL: sql}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), n.Data) {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}

func TestSparkHasEveryListedFunction(t *testing.T) {
	address, err := connect.ParseAddress(cluster.Address)
	expect.NoError(t, err)
	client, err := connect.Open(address, nil)
	expect.NoError(t, err)
	defer client.Close()
	stream, err := client.Run(t.Context(), connect.Query{SQL: "SHOW SYSTEM FUNCTIONS", TimeZone: "UTC"})
	expect.NoError(t, err)
	defer stream.Close()
	missing := dialect.Functions()
	for batch, err := stream.Next(); err == nil; batch, err = stream.Next() {
		for row := range int(batch.NumRows()) {
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == batch.Column(0).ValueStr(row) })
		}
	}
	if len(missing) > 0 {
		t.Errorf("Spark lacks %v, so a user's function could take those names", missing)
	}
}
