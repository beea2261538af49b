package query_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/encode"
)

// TestCases runs the files in testdata. Their commands are:
//
//	use          the input is db/container; creates it if need be, and makes it the one to write to
//	put          a document a line
//	delete       an id a line
//	rules        the input is pins and exclusions, as JSON
//	only         the input is the one database that later statements may see
//	flush        commits all changes to the lake
//	sql [files]  the input is a statement, then perhaps a line "params JSON"; files adds the numbers read and skipped
//	csv          the input is a statement
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		n := newNode(t)
		containers := map[string]*analyticaltest.Container{}
		var current *analyticaltest.Container
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			switch lines := strings.Split(d.Input, "\n"); d.Cmd {
			case "use":
				if database, name, _ := strings.Cut(d.Input, "/"); containers[d.Input] == nil {
					containers[d.Input] = n.source.Create(database, name)
				}
				current = containers[d.Input]
			case "put":
				current.Put(lines...)
			case "delete":
				for _, id := range lines {
					current.Delete(id)
				}
			case "rules":
				var rules schema.Rules
				if err := json.Unmarshal([]byte(d.Input), &rules); err != nil {
					t.Fatal(err)
				}
				current.SetLake(d.Input)
				current.Batch(analyticaltest.Directive(rules.Directive()))
			case "only":
				n.database = d.Input
			case "flush":
				n.flush()
			case "sql":
				return n.describe(d)
			case "csv":
				result := must(n.runner.Query(t.Context(), query.Request{SQL: d.Input}))(t)
				defer result.Close()
				var body strings.Builder
				if err := encode.CSV(&body, result); err != nil {
					t.Fatal(err)
				}
				return strings.ReplaceAll(body.String(), "\r\n", "<CRLF>\n")
			default:
				t.Fatalf("unknown command %s", d.Cmd)
			}
			return ""
		})
	})
}

func (n *node) describe(d *datadriven.TestData) string {
	sql, params, _ := strings.Cut(d.Input, "\nparams ")
	a, err := n.ask(sql, params)
	if err != nil {
		message := strings.NewReplacer("\n\n\n", "\n", "\n\n", "\n").Replace(err.Error())
		return fmt.Sprintf("%v: %s", fault.From(err).Kind, message)
	}
	var header []string
	for _, column := range a.Columns {
		header = append(header, column.Name+": "+column.Type)
	}
	lines := []string{strings.Join(header, " | ")}
	for _, row := range a.Rows {
		lines = append(lines, string(row))
	}
	if d.HasArg("files") {
		lines = append(lines, fmt.Sprintf("read %d, skipped %d", a.Stats.FilesRead, a.Stats.FilesSkipped))
	}
	return strings.Join(lines, "\n")
}
