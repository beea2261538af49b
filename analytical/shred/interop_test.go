//go:build interop

package shred_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
)

// interopTable is a table whose every batch is a file and a commit. No batch makes an earlier file stale.
type interopTable struct {
	name    string
	rules   schema.Rules
	batches [][]string
}

func interopTables() []interopTable {
	var odd []string
	for _, key := range []string{"a b", " lead", "a.b", ",;{}()=", `q\"q`, "q'q", "b`t", `t\tt`, `n\nn`, `\u0001`, `s\\l/`, "größe", "日本", "😀", "*", "^a.*$", "1", "[]", "a:b", "list", "element"} {
		odd = append(odd, fmt.Sprintf(`"%s":%d`, key, len(odd)))
	}
	names := strings.Join(odd, ",")
	var repetitive []string
	for i := range 50_000 {
		repetitive = append(repetitive, fmt.Sprintf(`{"few":"v%d","grows":%d,"early":%s,"l":[%d,null]}`, i%5, max(i-20_000, 0), []string{"7", "null"}[min(i/100, 1)], i%3))
	}
	deep := func(open, closing string, times int) string {
		return `{"v":` + strings.Repeat(open, times) + "1" + strings.Repeat(closing, times) + "}"
	}
	return []interopTable{
		{name: "names", batches: [][]string{{fmt.Sprintf(`{%s,"s":{%[1]s},"l":[{%[1]s}]}`, names)}}},
		{name: "types", rules: schema.Rules{Pins: map[string]string{"/d9": "decimal(9,2)", "/d18": "decimal(18,4)"}}, batches: [][]string{{
			`{"b":false,"i":-9223372036854775808,"big":-99999999999999999999999999999999999999,"f":0.1,"d9":-19.99,"d18":12345678901234.5678}`,
			`{"day":"0001-01-01","at":"0001-01-01T00:00:00Z","s":"","j":{"a":1},"e":{},"l":[],"ll":[[1,null],[],null],"n":null,"ln":[null]}`,
			`{"day":"9999-12-31","at":"2024-05-01T10:00:00.123456-07:00","s":"é\u0000","j":[1],"sn":{"x":null},"b":true,"big":1}`,
		}}},
		{name: "added", batches: [][]string{
			{`{"s":{"x":1,"d":{"p":1}},"l":[{"a":1},{}],"n":null}`, `{"s":{},"l":[]}`},
			{`{"s":{"z":"new","d":{"q":true}},"l":[{"b":{"c":[1]}}],"top":{"k":1},"n":5}`},
		}},
		{name: "pages", batches: [][]string{repetitive}},
		{name: "deep_objects", batches: [][]string{{deep(`{"a":`, "}", 127), "{}"}}},
		{name: "deep_arrays", batches: [][]string{{deep("[", "]", 127), "{}"}}},
		{name: "deepest", batches: [][]string{{`{"v":` + strings.Repeat(`[{"a":{"b":{"c":`, 20) + "1" + strings.Repeat("}}}]", 20) + "}", "{}"}}},
		{name: "deep_mixed", batches: [][]string{{deep(`[{"a":`, "}]", 63), "{}"}}},
	}
}

func writeInteropTables(t *testing.T, dir string) {
	store, err := lake.Open(t.Context(), dir, lake.Options{})
	expect.NoError(t, err)
	defer func() { expect.NoError(t, store.Close()) }()
	for _, c := range interopTables() {
		table, state := store.Table(c.name), apply(t, schema.NewState(), c.rules.Directive())
		snapshot, err := table.Refresh(t.Context())
		expect.NoError(t, err)
		rows := rowsOf(slices.Concat(c.batches...)...)
		for _, batch := range c.batches {
			older := state.Layout()
			layout := observe(t, state, rows[:len(batch)]).Layout()
			if stale := layout.Stale(older); stale != nil {
				t.Fatalf("%s: %q are stale", c.name, stale)
			}
			local := filepath.Join(t.TempDir(), "batch.parquet")
			expect.NoError(t, os.WriteFile(local, write(t, layout, shred.Options{Purpose: shred.ForCompaction}, rows[:len(batch)]), 0o600))
			file, err := table.Upload(t.Context(), local, lake.StatsOptions{Skip: []string{schema.DocColumn}})
			expect.NoError(t, err)
			snapshot, err = table.Commit(t.Context(), snapshot, lake.Commit{
				Operation: "WRITE", Schema: new(layout.DeltaSchema()), Mode: lake.ModeVectors, Add: []*lake.File{file},
			})
			expect.NoError(t, err)
			rows = rows[len(batch):]
		}
	}
}

func TestPolarsFindsEveryValue(t *testing.T) {
	dir := t.TempDir()
	writeInteropTables(t, dir)
	for _, c := range interopTables() {
		rows := fmt.Sprint(len(slices.Concat(c.batches...)))
		out, err := exec.CommandContext(t.Context(), "python3", "testdata/check_columns.py", filepath.Join(dir, c.name), rows).CombinedOutput()
		if err != nil {
			t.Errorf("%s: %v\n%s", c.name, err, out)
		}
	}
}
