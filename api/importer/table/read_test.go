package table_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/api/importer/table"
	"github.com/freshetdb/freshet/query/duckdb/tabular"
)

// transcript gives a line for each note, each record and the error.
func transcript(t *testing.T, text string, options table.Options) (lines []string) {
	path := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	options.Note = func(note string) { lines = append(lines, "note "+note) }
	err := table.Read(t.Context(), tabular.Reader{}, path, options, func(r *records.Record) error {
		if r.Problem != "" {
			lines = append(lines, fmt.Sprintf("%d bad <%s> %s", r.Line, r.Source, r.Problem))
		} else {
			lines = append(lines, fmt.Sprintf("%d %s", r.Line, r.Object.JSON))
		}
		return nil
	})
	if err != nil {
		lines = append(lines, "error "+err.Error())
	}
	return lines
}

func TestRead(t *testing.T) {
	type options = table.Options
	for _, c := range []struct {
		name, text string
		options    options
		want       []string // the start of each line
	}{
		{"types", "id,n,x,ok,s\n1,-5,1.50,TRUE,a\n2, 7 ,2e-3,false,\n", options{},
			[]string{`2 {"id":"1","n":-5,"x":1.50,"ok":true,"s":"a"}`, `3 {"id":"2","n":7,"x":2e-3,"ok":false,"s":null}`}},
		{"codes", "a,b,c,d\n007,12345678901234567890,1e5,9007199254740993\n12,1,200,0.5\n", options{},
			[]string{`note line 2: "9007199254740993" in column "d"`, `2 {"a":"007","b":"12345678901234567890","c":"1e5","d":"9007199254740993"}`, `3 {"a":"12","b":"1","c":"200","d":"0.5"}`}},
		{"text stays as it is", "a,b\r\n\" x\r\n\"\"y\"\"\",5\" disk \r\n\r\n'q',#1\n\"\",\x01\r\n", options{},
			[]string{`2 {"a":" x\r\n\"y\"","b":"5\" disk "}`, `5 {"a":"'q'","b":"#1"}`, `6 {"a":"","b":"\u0001"}`}},
		{"all quoted", "\"a\",\"b\"\n\"1\",\"\"", options{}, []string{`2 {"a":1,"b":null}`}},
		{"old Mac lines", "a,b\r1,2\r\r3,4\r", options{}, []string{`2 {"a":1,"b":2}`, `4 {"a":3,"b":4}`}},
		{"empty rows and columns", "a;b;\n1;x;\n;;\n   \n2;y;\n;;\n", options{}, []string{`2 {"a":1,"b":"x"}`, `5 {"a":2,"b":"y"}`}},
		{"space after the delimiter", "a, b\nx, \"y, z\"\nv, w\n", options{}, []string{`2 {"a":"x","b":"y, z"}`, `3 {"a":"v","b":"w"}`}},
		{"tabs without quoting", "a\tb\n\"Hi\" there\t2\n", options{}, []string{`2 {"a":"\"Hi\" there","b":2}`}},
		{"tabs with one broken quote", "a\tb\n\"x\"\t1\n\"y\"z\t2\n", options{}, []string{`2 {"a":"x","b":1}`, "3 bad"}},
		{"a label alone", "a,b\nx,1\nTotal:,1\n", options{}, []string{"note line 3 looks like a row of totals", "2 {", "3 {"}},
		{"totals", "a,b,c\nx,1,5\ny,2.5,6\n Total: ,3.50,n/a\n", options{},
			[]string{"note line 4 is a row of totals, and is left out", `2 {"a":"x","b":1,"c":5}`, `3 {"a":"y","b":2.5,"c":6}`}},
		{"totals with a decimal comma", "a;b\nx;1.000,5\ny;2,5\nSum;1.003\n", options{Decimal: "comma"}, []string{"note line 4 is a row of totals", "2 {", "3 {"}},
		{"totals that are kept", "a,b\nx,1\ny,2\nTotal,3\n", options{AllRows: true}, []string{"2 {", "3 {", `4 {"a":"Total","b":3}`}},
		{"totals that are not last", "a,b\nx,1\ny,2\nTotal,3.5\nz,4\n", options{}, []string{"2 {", "3 {", `4 {"a":"Total","b":3.5}`, "5 {"}},
		{"backslash escapes", "a,b\n\"x \\\"q\\\" y\",2\n", options{}, []string{`2 {"a":"x \"q\" y","b":2}`}},
		{"one column", "name\nx y\nv;w;z\n", options{}, []string{`2 {"name":"x y"}`, `3 {"name":"v;w;z"}`}},
		{"names", ",a,a,a_2, b \n0,1,2,3,4\n", options{}, []string{"note column 3 repeats", `2 {"column1":0,"a":1,"a_3":2,"a_2":3,"b":4}`}},
		{"a word among numbers", "a,b\n1,x\nNA,y\n3,z\n", options{},
			[]string{`note line 3: "NA" in column "a" makes the whole column text; if it means no value, import into an empty container with --null NA`, `2 {"a":"1"`, `3 {"a":"NA"`, "4 {"}},
		{"null", "n,country\n1,\"NA\"\nNA,NA\n\"NA\",NAM\n\\N,SE\n", options{Null: []string{"NA", `\N`}},
			[]string{`2 {"n":1,"country":"NA"}`, `3 {"n":null,"country":null}`, `4 {"n":null,"country":"NAM"}`, `5 {"n":null,"country":"SE"}`}},
		{"header only", "a,b\n", options{}, nil},

		{"title", "Sales, final\n\na;b\n1;2\n3;4\n", options{}, []string{"note the header is line 3", `4 {"a":1,"b":2}`, `5 {"a":3,"b":4}`}},
		{"title from a spreadsheet", "Sales,,\na,b,c\n1,2,3\n", options{}, []string{"note the header is line 2", `3 {"a":1,"b":2,"c":3}`}},
		{"export details", "Exported,2024-01-01\nBy,me\n\na,b,c\n1,2,3\n4,5,6\n", options{}, []string{"note the header is line 4", "5 {", "6 {"}},
		{"separator line", "sep=;\na;b\n1;2\n", options{}, []string{"note the header is line 2", `3 {"a":1,"b":2}`}},
		{"two header rows", "Left,,Right,\na,b,c,d\n1,2,3,4\n", options{}, []string{"error line 1 has no name for column 2"}},
		{"header given", "Left,,Right,\na,b,c,d\n1,2,3,4\n", options{HeaderLine: 2}, []string{`3 {"a":1,"b":2,"c":3,"d":4}`}},
		{"no header", "x,1\ny,2\n", options{}, []string{`error line 1 holds "1", so it may be data`}},
		{"no header, said so", "x,1\n", options{NoHeader: true}, []string{`1 {"column1":"x","column2":1}`}},

		{"wide last row", "a,b\n1,2\n3,4\n5,6,7\n", options{}, []string{"2 {", "3 {", "4 bad <5,6,7> the row has 3 cells"}},
		{"short row", "a,b\n1\n3,4\n", options{}, []string{"2 bad <1> the row has only 1", `3 {"a":3,"b":4}`}},
		{"misplaced quote", "a,b\n\"x\"y,2\n3,4\n", options{}, []string{`2 bad <"x"y,2> a quote is misplaced`, `3 {"a":3,"b":4}`}},
		{"open quote", "a,b\n1,2\n\"x,2\n3,4\n", options{}, []string{"2 {", "3 bad <\"x,2\n3,4> a quote is misplaced"}},

		{"decimal comma", "a;b\n1,5;2,5\n3,5;4,5\n", options{}, []string{`error line 2: "1,5" in column "a" looks like a number with a decimal comma`}},
		{"decimal comma, settled", "a;b\n1.234,5;2,5\n3;4,5\n", options{Decimal: "comma", Text: []string{"b"}}, []string{`2 {"a":1234.5,"b":"2,5"}`, `3 {"a":3,"b":"4,5"}`}},
		{"point between thousands", "a;b\nx;1.234\n", options{}, []string{`error line 2: "1.234" in column "b" may have a decimal point or`}},
		{"grouped thousands", "a,b\nx,\"1,234.5\"\n", options{Decimal: "point"}, []string{`2 {"a":"x","b":1234.5}`}},
		{"wrong decimal mark", "a,b\nx,1.5\n", options{Decimal: "comma"}, []string{`error line 2: "1.5" in column "b" does not fit`}},
		{"day or month", "a,b\nx,01/02/2024\n", options{}, []string{`error line 2: "01/02/2024" in column "b" is a date whose day and month`}},
		{"day first", "a,b\n1.2.2024 3:04 pm,01/02/2024\n", options{Dates: "dmy"}, []string{`2 {"a":"2024-02-01T15:04:00","b":"2024-02-01"}`}},
		{"plainly month first", "a,b\nx,1/31/2024\n", options{}, []string{`note line 2: "1/31/2024" in column "b" stays text; --dates mdy`, `2 {"a":"x","b":"1/31/2024"}`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if got := transcript(t, c.text, c.options); !slices.EqualFunc(got, c.want, strings.HasPrefix) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		})
	}
}

func TestTheWholeFileDecides(t *testing.T) {
	got := transcript(t, "a,b\n"+strings.Repeat("1,x\n", 30000)+"007,\"y,z\"\n", table.Options{})
	if len(got) != 30002 || got[1] != `2 {"a":"1","b":"x"}` || got[30001] != `30002 {"a":"007","b":"y,z"}` {
		t.Errorf("got %d lines, from %q to %q", len(got), got[:2], got[len(got)-1])
	}
}

func TestRandomCellsComeBack(t *testing.T) {
	pieces := []string{"a", "é", "1", " ", ",", ";", "\t", "|", `"`, "'", `\`, "\n", "\r\n", "#"}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		var file bytes.Buffer
		writer := csv.NewWriter(&file)
		writer.Comma = []rune(",;\t|")[seed%4]
		rows := [][]string{{"a", "b", "c"}}
		for range 400 {
			cells := make([]string, 3)
			for i := range cells {
				for range random.IntN(4) {
					cells[i] += pieces[random.IntN(len(pieces))]
				}
				cells[i] += "x" + pieces[random.IntN(len(pieces))]
			}
			rows = append(rows, cells)
		}
		if err := writer.WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		got := transcript(t, file.String(), table.Options{})
		line := 2
		for i, cells := range rows[1:] {
			var object map[string]string
			text, _ := strings.CutPrefix(got[i], fmt.Sprint(line, " "))
			if err := json.Unmarshal([]byte(text), &object); err != nil || !maps.Equal(object, map[string]string{"a": cells[0], "b": cells[1], "c": cells[2]}) {
				t.Fatalf("seed %d: line %d, %q, became %s", seed, line, cells, got[i])
			}
			line += 1 + strings.Count(strings.Join(cells, ""), "\n")
		}
	}
}
