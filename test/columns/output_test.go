package columns

import (
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// TestOutput runs testdata/output against db.messy. Each case's input is the arguments of freshet, one a line.
func TestOutput(t *testing.T) {
	node := startMessy(t)
	datadriven.RunTest(t, "testdata/output", func(t *testing.T, d *datadriven.TestData) string {
		output, err := node.Command(t.Context(), strings.Split(d.Input, "\n")...).CombinedOutput()
		if failed := err != nil; failed != d.HasArg("fails") {
			t.Fatalf("%s: %v: %s", d.Pos, err, output)
		}
		return strings.ReplaceAll(string(output), "\r\n", "<CRLF>\n")
	})
}
