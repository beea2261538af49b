//go:build interop

package columns

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/test/suite"
)

// readWithPolars returns a JSON array for each column, in the order of the ids.
func readWithPolars(t *testing.T, node *suite.Node, container string, columns ...string) []string {
	t.Helper()
	args := append([]string{"testdata/read_columns.py", filepath.Join(node.Data, "lake", "db", container)}, columns...)
	python := exec.CommandContext(t.Context(), "python3", args...)
	python.Stderr = os.Stderr
	output, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(output), "\n")
}

func TestPolarsReadsMessyDocuments(t *testing.T) {
	node := startMessy(t)
	node.CLI("flush")
	// To a Delta reader, a json column is text.
	columns := append(slices.Clone(messyColumns), struct{ name, values string }{"any", `["1","{\"a\":[1]}","\"one\"",null]`})
	var names []string
	for _, column := range columns {
		names = append(names, column.name)
	}
	got := readWithPolars(t, node, "messy", names...)
	for i, column := range columns {
		if got[i] != column.values {
			t.Errorf("%s is %s, want %s", column.name, got[i], column.values)
		}
	}
}

func TestPolarsReadsExactlyTheLiveRows(t *testing.T) {
	const documents, rounds, updates, deletes = 100_000, 3, 1000, 300
	seed := rand.Uint64()
	t.Log("seed", seed)
	r := rand.New(rand.NewPCG(seed, 0))
	node := start(t)
	live := map[string]int{} // the round that wrote each document
	write := func(round int, numbers []int) {
		var lines strings.Builder
		for _, number := range numbers {
			id := fmt.Sprintf("%06d", number)
			live[id] = round
			fmt.Fprintf(&lines, `{"id":%q,"round":%d}`+"\n", id, round)
		}
		node.CLI("import", "db.c", "--upsert", writeFile(t, lines.String()))
	}
	write(0, r.Perm(documents))
	node.CLI("flush")
	for round := 1; round <= rounds; round++ {
		write(round, r.Perm(documents)[:updates])
		for _, number := range r.Perm(documents)[:deletes] {
			id := fmt.Sprintf("%06d", number)
			if _, exists := live[id]; exists {
				node.Send(http.MethodDelete, "/dbs/db/colls/c/docs/"+id, "")
				delete(live, id)
			}
		}
		node.CLI("flush")
	}
	node.WantSQL("SELECT sum(deleted_rows) > 0 FROM sys.files WHERE in_lake", "[[true]]")

	ids, written := slices.Sorted(maps.Keys(live)), []int{}
	for _, id := range ids {
		written = append(written, live[id])
	}
	got := readWithPolars(t, node, "c", "id", "round")
	for i, column := range []any{ids, written} {
		if want, err := json.Marshal(column); err != nil || got[i] != string(want) {
			t.Errorf("column %d differs: Polars read %d rows, and %d are live (%v)", i, strings.Count(got[i], ",")+1, len(live), err)
		}
	}
}
