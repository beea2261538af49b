//go:build interop

package analytical_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// snippets returns the Python examples of the manual's page, each of which leaves a table in `orders`.
func (w *world) snippets() (polars, polarsAtVersion1, deltalake string) {
	page, err := os.ReadFile("../docs/lake.md")
	w.check(err)
	found := regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(found) != 3 {
		w.t.Fatalf("the page has %d examples, and 3 are tested", len(found))
	}
	return found[0][1], found[1][1], found[2][1]
}

// wantFromPython runs a snippet, and compares its rows with the values of v by id.
func (w *world) wantFromPython(snippet string, want map[int]string) {
	w.t.Helper()
	script := snippet + `for key, value in zip(orders["id"], orders["v"]): print(key, value)`
	python := exec.CommandContext(w.t.Context(), "python3", "-c", script)
	python.Dir, python.Stderr = filepath.Join(w.lakeDir, "..", ".."), os.Stderr
	output, err := python.Output()
	w.check(err)
	var lines []string
	for id, v := range want {
		lines = append(lines, fmt.Sprint(id, " ", v, "\n"))
	}
	slices.Sort(lines)
	if got := slices.Sorted(strings.Lines(string(output))); !slices.Equal(got, lines) {
		w.t.Fatalf("got %d rows that are not the %d wanted, from\n%s", len(got), len(lines), snippet)
	}
}

func TestOtherEnginesReadTheTable(t *testing.T) {
	const rows = 120_000
	w := newWorld(t)
	w.lakeDir = filepath.Join(w.lakeDir, "data", "lake")
	polars, polarsAtVersion1, deltalake := w.snippets()
	c := w.Create("shop", "orders")
	n := w.start()
	want := map[int]string{}
	putEvery := func(step int, v string) {
		var batch []string
		for id := 0; id < rows; id += step {
			batch, want[id] = append(batch, doc(id, v)), strings.Trim(v, `"`)
		}
		c.Put(batch...)
	}
	deleteEvery := func(step int) {
		for id := 0; id < rows; id += step {
			c.Delete(fmt.Sprint(id))
			delete(want, id)
		}
		n.flush()
	}

	putEvery(1, "1")
	n.flush()
	putEvery(7, "2")
	deleteEvery(97)
	w.wantFromPython(polars, want)
	atVersion1 := maps.Clone(want)

	putEvery(11, `"widened"`)
	deleteEvery(101)
	w.wantFromPython(polars, want)
	w.wantFromPython(polarsAtVersion1, atVersion1)

	c.SetLake(`{"clusterBy":["/v","/id"]}`)
	n.upkeep()
	deleteEvery(103)
	w.skip(48 * time.Hour)
	n.upkeep() // leaves a checkpoint, and none of the log before it
	w.wantFromPython(polars, want)

	c.SetLake(`{"deletionVectors":false}`)
	deleteEvery(107)
	w.wantFromPython(deltalake, want)

	c.Drop()
	n.flush()
	w.wantFromPython(polars, nil)
	c.BringBack()
	n.flush()
	w.wantFromPython(deltalake, want)
}
