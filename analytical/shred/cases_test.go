package shred_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/expect"
)

// TestCases runs the text cases, in which documents get the ids d1, d2 and so on. The commands:
//
//	new, add    fold a document a line into a new container, or the same one; print the columns and the stale ones
//	rules       apply the rules given as JSON
//	reinfer     infer again, without the documents named by drop=(d1,d2)
//	scrub       purge the id given
//	rows        shred the documents and print what Arrow's reader finds; only=(a,b) chooses columns
//
// In a document, <N|text> stands for N copies of text between commas, with # counting them, and <N*text> for N copies
// with nothing between. With the argument brief, columns that have no notes are only counted.
func TestCases(t *testing.T) {
	datadriven.Walk(t, "../testdata/schema", func(t *testing.T, path string) {
		c := &container{state: schema.NewState()}
		datadriven.RunTest(t, path, c.run)
	})
}

type container struct {
	state *schema.State
	rows  []shred.Row
	seq   uint64
	docs  int
}

func (c *container) run(t *testing.T, d *datadriven.TestData) string {
	if d.Cmd == "new" {
		*c = container{state: schema.NewState()}
	}
	older := c.state.Layout()
	var names []string
	switch d.Cmd {
	case "new", "add":
		for line := range strings.Lines(d.Input) {
			c.seq, c.docs = c.seq+1, c.docs+1
			c.rows = append(c.rows, shred.Row{Seq: c.seq, ID: fmt.Appendf(nil, "d%d", c.docs), Doc: []byte(expand(strings.TrimSpace(line)))})
			observe(t, c.state, c.rows[len(c.rows)-1:])
		}
	case "rules":
		var rules schema.Rules
		expect.NoError(t, json.Unmarshal([]byte(d.Input), &rules))
		if err := rules.Validate(); err != nil {
			return err.Error()
		}
		c.direct(t, rules.Directive())
	case "reinfer":
		d.MaybeScanArgs(t, "drop", &names)
		c.rows = slices.DeleteFunc(c.rows, func(row shred.Row) bool { return slices.Contains(names, string(row.ID)) })
		c.direct(t, schema.ReinferDirective())
	case "scrub":
		hash := sha256.Sum256([]byte(d.Input))
		c.state.Scrub(hash[:])
	case "rows":
		d.MaybeScanArgs(t, "only", &names)
		return c.printRows(t, names)
	default:
		d.Fatalf(t, "unknown command")
	}
	return c.printColumns(d, older)
}

func (c *container) direct(t *testing.T, directive []byte) {
	c.seq++
	reinfer, err := c.state.Apply(c.seq, directive)
	if expect.NoError(t, err); reinfer {
		observe(t, c.state, c.rows)
	}
}

func expand(doc string) string {
	innermost := regexp.MustCompile(`<(\d+)([|*])([^<>]*)>`)
	for innermost.MatchString(doc) {
		doc = innermost.ReplaceAllStringFunc(doc, func(repeat string) string {
			parts := innermost.FindStringSubmatch(repeat)
			count, _ := strconv.Atoi(parts[1])
			copies := make([]string, count)
			for i := range copies {
				copies[i] = strings.ReplaceAll(parts[3], "#", strconv.Itoa(i))
			}
			return strings.Join(copies, map[string]string{"|": ","}[parts[2]])
		})
	}
	return doc
}

func (c *container) printColumns(d *datadriven.TestData, older *schema.Layout) string {
	var out strings.Builder
	others := 0
	for _, column := range c.state.Columns() {
		switch {
		case column.Role == schema.RoleID || column.Role == schema.RoleTime:
			continue
		case d.HasArg("brief") && len(column.Notes) == 0 && !column.Pinned && !column.Excluded:
			others++
			continue
		}
		fmt.Fprintf(&out, "%s %s", column.Name(), column.Type)
		_, toText := column.ToText()
		for i, set := range []bool{column.Pinned, column.Excluded, toText} {
			if set {
				out.WriteString([]string{" [pinned]", " [excluded]", " [to text]"}[i])
			}
		}
		for _, note := range column.Notes {
			fmt.Fprintf(&out, "\n    %s", note)
		}
		out.WriteString("\n")
	}
	if others > 0 {
		fmt.Fprintf(&out, "and %d others\n", others)
	}
	if stale := c.state.Layout().Stale(older); stale != nil {
		fmt.Fprintf(&out, "stale: %s\n", strings.Join(stale, " "))
	}
	return out.String()
}

func (c *container) printRows(t *testing.T, only []string) string {
	layout := c.state.Layout()
	file := write(t, layout, shred.Options{}, c.rows)
	if !slices.ContainsFunc(c.rows, func(row shred.Row) bool { return beyondOracle(row.Doc) }) {
		checkFile(t, layout, file, c.rows)
	}
	_, rows := readIndependently(t, file)
	var out strings.Builder
	for _, row := range rows {
		fmt.Fprintf(&out, "%s:", row["id"])
		for _, f := range layout.Project(only).Fields {
			if v := row[f.Name]; v != nil && (f.Role == schema.Property || f.Role == schema.RoleRest || f.Role == schema.RoleMisfits) {
				fmt.Fprintf(&out, " %s=%s", f.Name, show(f, v))
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

func show(f *schema.Field, v any) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "NULL"
	case map[string]any:
		for _, field := range f.Fields {
			parts = append(parts, field.Name+": "+show(field, v[field.Name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, element := range v {
			parts = append(parts, show(f.Element, element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		if len(v) > 80 {
			v = fmt.Sprintf("%s... (%d bytes)", v[:30], len(v))
		}
		return "'" + strings.NewReplacer("\n", "␊", "\x00", "␀").Replace(v) + "'"
	case *big.Rat:
		return v.FloatString(f.Type.Scale)
	case date:
		return v.Format(time.DateOnly)
	case time.Time:
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(v)
}
