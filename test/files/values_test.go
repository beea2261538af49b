package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

func TestAWrittenValueComesBackOrIsRefused(t *testing.T) {
	r := newRig(t)
	for i, c := range []struct{ value, refusedBy string }{
		{value: `'\x00\xFFa'::BLOB`},
		{value: `[{b: '\xFF'::BLOB, n: 1}, NULL]`},
		{value: `[INTERVAL '1 month 3.000004 seconds', INTERVAL '-3 days', INTERVAL 2000 HOUR]`},
		{value: `TIMETZ '10:00:00+02'`},
		{value: `{n: '123456789012345678901234567890123456789012345'::BIGNUM, b: '0101'::BIT}`},
		{value: `[123456789012345678901234567890]::HUGEINT[1]`},
		{value: `MAP {1: 9007199254740993::HUGEINT}`},
		{value: `MAP {'a': 12345678901234567890.123456789}`},
		{value: `' a' || chr(13) || chr(10) || 'b' || chr(13)`},
		{value: `{j: ['[0.30000000000000004,"0.1234567890123456789",123456789012345678901234567890]'::JSON]}`},
		{`'[0.1234567890123456789]'::JSON`, "json"},
		{`{j: ['0.1234567890123456789'::JSON]}`, "csv json"},
		{`1::VARIANT`, "csv json"},
		{`union_value(a := 1)`, "csv json"},
	} {
		for _, format := range []string{"csv", "json", "parquet"} {
			name, query := fmt.Sprint(format, i), "SELECT "+c.value+" AS v"
			written := r.sql("CREATE EXTERNAL TABLE " + name + " WITH (LOCATION = '" + name + "." + format + "', DATA_SOURCE = taxi) AS " + query)
			if refused := strings.Contains(c.refusedBy, format); refused != (written.Code == "BadRequest") {
				t.Errorf("writing %s as %s gave %q", c.value, format, written)
			} else if !refused {
				r.expect("FROM "+name, r.sql(query).String())
			}
		}
	}
}

func TestAFileReplacedWithItsTimeKeptIsLookedIntoAgain(t *testing.T) {
	r := newRig(t)
	const query = "SELECT a FROM OPENROWSET(BULK 'f.csv', DATA_SOURCE = taxi)"
	r.write("f.csv", "a,b\n100,2\n")
	r.expect(query, "100")
	path := filepath.Join(r.source, "f.csv")
	before, err := os.Stat(path)
	expect.NoError(t, err)
	r.write("f.csv", "b,a\n2,1.5\n")
	expect.NoError(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	r.expect(query, "1.5")
}

func TestAFractionSentAsTextIsNotRounded(t *testing.T) {
	r := newRig(t)
	r.put("shop.orders", `{"id":"1.50","n":5}`)
	for query, want := range map[string]string{
		"SELECT n + $1 FROM shop.orders":                       "6.50",
		"SELECT 2.0::DECIMAL(2,1) * ?":                         "3.000",
		"SELECT count(*) FROM shop.orders WHERE n - 3 = $1":    "0",
		"SELECT count(*) FROM shop.orders WHERE n - 3 > $1":    "1",
		"SELECT count(*) FROM shop.orders WHERE n - 3 IN ($1)": "0",
		"SELECT coalesce(nullif(n, 5), $1) FROM shop.orders":   "1.50",
		"SELECT n FROM shop.orders WHERE id = $1":              "5",
		"SELECT typeof($1)":                                    "VARCHAR",
	} {
		if got := r.sql(query, "1.50").String(); got != want {
			t.Errorf("%s gave %s, want %s", query, got, want)
		}
	}
}
