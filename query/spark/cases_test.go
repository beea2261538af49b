package spark_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// TestCases runs the files in testdata. Their commands are:
//
//	put      a document a line, into db.new
//	define   the input is a statement for the embedded engine
//	send     the input is a statement, then perhaps a line "params JSON"; shows what Spark is sent, or else the answer
//	refuse   a statement a line; shows the first line of each refusal, and fails if Spark hears of any
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		n := newNode(t, "")
		added := n.source.Create("db", "new")
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var output []string
			switch sql, params, _ := strings.Cut(d.Input, "\nparams "); d.Cmd {
			case "put":
				added.Put(strings.Split(d.Input, "\n")...)
			case "define":
				result, err := n.runner.Query(t.Context(), query.Request{SQL: sql, Caller: query.Caller{MayWrite: true}})
				expect.NoError(t, err)
				result.Close()
			case "send":
				answer, err := n.ask(t.Context(), query.Request{SQL: sql, Params: json.RawMessage(params)})
				expect.NoError(t, err)
				if sent := n.take(); sent != nil {
					answer = sent[0].GetPlan().GetRoot().GetSql().GetQuery()
				}
				return answer
			case "refuse":
				for sql := range strings.Lines(d.Input) {
					_, err := n.ask(t.Context(), query.Request{SQL: sql, Caller: query.Caller{MayWrite: true}})
					if sent := n.take(); !errors.Is(err, fault.Invalid) || sent != nil {
						t.Fatalf("%s: got %v, and Spark was sent %v", sql, err, sent)
					}
					first, _, _ := strings.Cut(err.Error(), "\n")
					output = append(output, first)
				}
			}
			return strings.Join(output, "\n")
		})
	})
}

func TestAStatementThatWouldGrowHugeIsRefused(t *testing.T) {
	n := newNode(t, "")
	long, _ := json.Marshal([]string{strings.Repeat("x", 1<<20)})
	for _, request := range []query.Request{
		{SQL: "SELECT n" + strings.Repeat("::INT", 40) + " FROM db.t"},
		{SQL: "SELECT n" + strings.Repeat("::JSON", 40) + " FROM db.t"},
		{SQL: "SELECT " + strings.Repeat("(", 30) + "true" + strings.Repeat(" IN (SELECT true))", 30)},
		{SQL: "SELECT $1" + strings.Repeat(", $1", 5000), Params: long},
	} {
		if _, err := n.ask(t.Context(), request); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), "16 MiB") {
			t.Errorf("%.40s: got %v", request.SQL, err)
		}
	}
}

// quoted matches a name or a string as Spark's lexer does.
var quoted = regexp.MustCompile("(?s)`(?:[^`]|``)*`|'(?:[^'\\\\]|\\\\.)*'")

// Whatever a user's names, strings and parameters hold, Spark is sent the same statement around them.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"a", "`", "'", `\`, `\'`, "`) FROM parquet.`x", "*/ --", "\n", `"`, "$", "$$", "é😀"} {
		f.Add(seed)
	}
	n := newNode(f, "")
	skeleton := func(t testing.TB, text string) string {
		params, _ := json.Marshal([]any{text, map[string][]string{"k": {text}}})
		sql := fmt.Sprintf(`WITH %[1]s(%[1]s) AS (SELECT %[2]s) SELECT %[1]s.%[1]s[%[2]s] AS %[1]s, {%[2]s: $1}, $2, INTERVAL %[2]s, transform([1], %[1]s -> 1) FROM %[1]s`,
			sqltext.Name(text), sqltext.String(text))
		if _, err := n.ask(t.Context(), query.Request{SQL: sql, Params: params}); errors.Is(err, fault.Invalid) {
			return ""
		}
		sent := n.take()[0].GetPlan().GetRoot().GetSql().GetQuery()
		if strings.Contains(sent, "${") {
			t.Fatalf("Spark was sent a variable: %s", sent)
		}
		return quoted.ReplaceAllString(sent, "_")
	}
	want := skeleton(f, "plain")
	if want == "" {
		f.Fatal("the plain statement is refused")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := skeleton(t, text); got != "" && got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}
