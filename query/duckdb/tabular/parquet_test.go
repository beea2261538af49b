package tabular

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

func readParquet(t *testing.T, path string) (rows []string, err error) {
	err = Reader{}.ReadParquet(t.Context(), path, func(object []byte) error {
		rows = append(rows, string(object))
		return nil
	})
	return rows, err
}

func TestParquetValuesAreExact(t *testing.T) {
	cases := [][2]string{
		{"12345678901234567890.123456789::DECIMAL(38,9)", "12345678901234567890.123456789"},
		{"-0.5::DECIMAL(2,2)", "-0.50"},
		{"18446744073709551615::UBIGINT", "18446744073709551615"},
		{"[0.1::DOUBLE, 1e300, 'nan', '-inf', NULL]", `[0.1,1e+300,"NaN","-Infinity",null]`},
		{"0.1::FLOAT", "0.1"},
		{"'2023-11-14 22:13:20.123456789'::TIMESTAMP_NS", `"2023-11-14T22:13:20.123456789"`},
		{"'2023-11-14 22:13:20.123456789+01'::TIMESTAMPTZ_NS", `"2023-11-14T21:13:20.123456789Z"`},
		{"'2023-11-14 22:13:20+01'::TIMESTAMPTZ", `"2023-11-14T21:13:20Z"`},
		{"DATE '2024-02-29'", `"2024-02-29"`},
		{`'\xFF\x00'::BLOB`, `"/wA="`},
		{`'a "b" ' || chr(10) || chr(0)`, `"a \"b\" \n\u0000"`},
		{`{"it's %s": [{n: 1.10, l: [[], [true]]}, NULL], e: NULL::INT}`, `{"it's %s":[{"n":1.10,"l":[[],[true]]},null],"e":null}`},
		{"MAP {1: {a: 'x'}, 2: NULL}", `{"1":{"a":"x"},"2":null}`},
		{"MAP {'k': []::INT[]}", `{"k":[]}`},
		{`'{"n":123456789012345678901234567890}'::JSON`, `{"n":123456789012345678901234567890}`},
		{"NULL::INT[]", "null"},
	}
	database, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	path := filepath.Join(t.TempDir(), "file")
	for _, c := range cases {
		if _, err := database.Exec("COPY (SELECT " + c[0] + " AS v) TO " + sqltext.String(path) + " (FORMAT parquet)"); err != nil {
			t.Fatal(err)
		}
		if got, err := readParquet(t, path); err != nil || !slices.Equal(got, []string{`{"v":` + c[1] + "}"}) {
			t.Errorf("%s: got %s (%v), want %s", c[0], got, err, c[1])
		}
	}
}

func writeParquet[T any](t *testing.T, rows ...T) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := parquet.WriteFile(path, rows); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestParquetKeepsNamesAndSparkTimestamps(t *testing.T) {
	type pair struct {
		Lower int32 `parquet:"name"`
		Upper int32 `parquet:"Name"`
	}
	type row struct {
		Lower []pair             `parquet:"a,list"`
		Upper deprecated.Int96   `parquet:"A"`
		Times []deprecated.Int96 `parquet:"times,list"`
	}
	firstNanosecond := deprecated.Int96{1, 0, 2440588}
	got, err := readParquet(t, writeParquet(t, row{[]pair{{1, 2}}, firstNanosecond, []deprecated.Int96{firstNanosecond}}))
	want := `{"a":[{"name":1,"Name":2}],"A":"1970-01-01T00:00:00.000000001","times":["1970-01-01T00:00:00.000000001"]}`
	if err != nil || !slices.Equal(got, []string{want}) {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestParquetRefusesWhatItWouldRound(t *testing.T) {
	type row struct {
		Wide [21]byte `parquet:"wide,decimal(0:50)"`
	}
	if _, err := readParquet(t, writeParquet(t, row{})); err == nil || !strings.Contains(err.Error(), "50 digits") {
		t.Errorf("got %v", err)
	}
}

func TestDamageInTheMiddleIsNoShortSuccess(t *testing.T) {
	type row struct{ N int64 }
	path := filepath.Join(t.TempDir(), "file")
	if err := parquet.WriteFile(path, make([]row, 400000), parquet.MaxRowsPerRowGroup(100000)); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	clear(content[len(content)*3/4 : len(content)*7/8])
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	if rows, err := readParquet(t, path); err == nil || len(rows) == 0 {
		t.Errorf("got %d rows and the error %v", len(rows), err)
	}
}

func TestEngineOpensOnlyItsFile(t *testing.T) {
	type row struct{ N int64 }
	e, err := open(t.Context(), writeParquet(t, row{}), mostMemory)
	if err != nil {
		t.Fatal(err)
	}
	defer e.close()
	err = e.query(t.Context(), "SELECT N::VARCHAR FROM read_parquet("+sqltext.String(writeParquet(t, row{}))+")", func([][]byte) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "Permission") {
		t.Errorf("got %v", err)
	}
}
