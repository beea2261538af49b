package files

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
)

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+)(?: title=\"([^\"]+)\")?\n(.*?)^```$")

// TestManual runs the pages' examples. A block with a title is a file or a container's documents. In a block of SQL,
// the comments after a statement are its rows. T-SQL must fail, and point to its page.
func TestManual(t *testing.T) {
	for _, page := range []string{"sql", "files", "synapse"} {
		t.Run(page, func(t *testing.T) {
			text, err := os.ReadFile("../../docs/" + page + ".md")
			expect.NoError(t, err)
			r, ran := newRig(t), 0
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				switch language, title, body := block[1], block[2], block[3]; {
				case strings.HasSuffix(title, "."+language):
					r.write(title, body)
				case title != "":
					r.put(title, body)
				case language == "tsql":
					if a := r.sql(body); !strings.Contains(a.Message, "docs/synapse.md") {
						t.Errorf("%s\ngot %s", body, a)
					}
				case language == "sql":
					ran += r.runExamples(body)
				}
			}
			if ran < 5 {
				t.Errorf("only %d examples were found", ran)
			}
		})
	}
}

var example = regexp.MustCompile(`(?s)(.+?);\n((?:-- [^\n]*\n)*)`)

func (r *rig) runExamples(block string) int {
	if rest := strings.TrimSpace(example.ReplaceAllString(block, "")); rest != "" {
		r.t.Errorf("no semicolon ends %q", rest)
	}
	examples := example.FindAllStringSubmatch(block, -1)
	for _, parts := range examples {
		r.expect(parts[1], strings.TrimSpace(strings.ReplaceAll("\n"+parts[2], "\n-- ", "\n")))
	}
	return len(examples)
}
