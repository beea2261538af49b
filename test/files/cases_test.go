package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/expect"
)

// TestCases runs the files in testdata. Their commands are:
//
//	put                  the input is db.container, then a document a line
//	file [quoted]        the input is a name in the source taxi, then the file's lines, or its content as a Go string
//	cat                  the input is a name in that source
//	tree                 lists that source
//	key [name=] [database=] [readonly]  makes later calls with such a key, or with the master key
//	rest                 the input is a method, a path and a body
//	sql [types] [files]  the input is a statement a line; types adds the columns, and files the numbers read and skipped
func TestCases(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		r := newRig(t)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			switch first, rest, _ := strings.Cut(d.Input, "\n"); d.Cmd {
			case "put":
				r.put(first, rest)
			case "file":
				content, err := rest+"\n", error(nil)
				if d.HasArg("quoted") {
					content, err = strconv.Unquote(rest)
				}
				expect.NoError(t, err)
				r.write(first, content)
			case "cat":
				content, err := os.ReadFile(filepath.Join(r.source, first))
				expect.NoError(t, err)
				return string(content)
			case "tree":
				return tree(t, r.source)
			case "key":
				rights := auth.Key{ReadOnly: d.HasArg("readonly")}
				d.MaybeScanArgs(t, "name", &rights.Name)
				d.MaybeScanArgs(t, "database", &rights.Database)
				r.as(rights)
			case "rest":
				words := append(strings.SplitN(d.Input, " ", 3), "")
				status, body := r.call(words[0], words[1], words[2])
				if status < 300 {
					body = nil
				}
				return strings.TrimSpace(fmt.Sprintf("%d %s", status, body))
			case "sql":
				return r.describe(d)
			default:
				t.Fatalf("unknown command %s", d.Cmd)
			}
			return ""
		})
	})
}

func (r *rig) describe(d *datadriven.TestData) string {
	var lines []string
	for statement := range strings.SplitSeq(d.Input, "\n") {
		a := r.sql(statement)
		var header []string
		for _, column := range a.Columns {
			header = append(header, column.Name+": "+column.Type)
		}
		if d.HasArg("types") && header != nil {
			lines = append(lines, strings.Join(header, " | "))
		}
		switch text := a.String(); {
		case a.Code == "" && header == nil:
			lines = append(lines, "done")
		case text == "":
			lines = append(lines, "no rows")
		default:
			lines = append(lines, text)
		}
		lines = append(lines, a.Stats.Notes...)
		if d.HasArg("files") {
			lines = append(lines, fmt.Sprintf("read %d, skipped %d", a.Stats.FilesRead, a.Stats.FilesSkipped))
		}
	}
	return strings.Join(lines, "\n")
}

func TestAViewReadsOnlyTheColumnsThatItsReaderNames(t *testing.T) {
	r := newRig(t)
	r.put("shop.orders", `{"id":"1","customer":{"city":"Oslo","story":"once upon a time"},"note":"never read"}`)
	r.expect("CREATE VIEW orders AS FROM shop.orders", "")
	bytesRead := func(statement string) int64 { return r.sql(statement).Stats.BytesRead }
	direct, viewed, whole := bytesRead("SELECT customer.city FROM shop.orders"), bytesRead("SELECT customer.city FROM orders"), bytesRead("SELECT customer FROM orders")
	if direct == 0 || viewed != direct || whole <= viewed {
		t.Errorf("read %d bytes directly, %d through the view, and %d for the whole struct", direct, viewed, whole)
	}
}

// DuckDB can deadlock when it abandons a Parquet file that its I/O threads are still writing.
func TestAWriteThatFailsMidwayEnds(t *testing.T) {
	r := newRig(t)
	for range 60 {
		r.expect(`CREATE EXTERNAL TABLE t WITH (LOCATION = 'new.parquet', DATA_SOURCE = taxi) AS
			SELECT if(range < 250000, range, error('late')) FROM range(400000)`, "BadRequest: Invalid Input Error: late")
	}
}
