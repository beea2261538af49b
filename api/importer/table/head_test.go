package table_test

import (
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/importer/table"
)

func TestALongFileIsSniffedByItsHead(t *testing.T) {
	const rows = 700
	// Wherever the head ends, it is likely to be within quotes.
	cell := strings.Repeat("one, two, three\n", 120)
	lines := transcript(t, "n;text\n"+strings.Repeat("1;\""+cell+"\"\n", rows), table.Options{})
	want := ` {"n":1,"text":"` + strings.ReplaceAll(cell, "\n", `\n`) + `"}`
	if len(lines) != rows || !strings.HasSuffix(lines[rows-1], want) {
		t.Errorf("got %d lines, the last %.100s", len(lines), lines[len(lines)-1])
	}
}
