package query_test

import (
	"fmt"
	"testing"
)

func TestBloomFiltersSkipFilesWhoseBoundsOverlap(t *testing.T) {
	const files, rows = 3, 600
	n := newNode(t)
	c := n.source.Create("db", "c")
	c.SetLake(`{"bloomFilters":["/s/n"]}`)
	for file := range files {
		for i := file; i < rows; i += files {
			c.Put(fmt.Sprintf(`{"id":"é%d","s":{"n":%d},"plain":%[2]d}`, i, i-300))
		}
		n.flush()
	}
	skipped := map[string]int{}
	const probes = 40
	for i := 100; i < 100+probes; i++ {
		for column, condition := range map[string]string{
			"id": fmt.Sprintf("id = 'é%d'", i), "s.n": fmt.Sprintf("s.n IN (%d, 9999)", i-300),
			"plain": fmt.Sprintf("plain = %d", i-300), "range": fmt.Sprintf("s.n BETWEEN %d AND %d AND s.n <> %[1]d AND s.n <> %[2]d", i-301, i-299),
		} {
			a := must(n.ask("SELECT id FROM db.c WHERE "+condition, ""))(t)
			if want := fmt.Sprintf(`["é%d"]`, i); len(a.Rows) != 1 || string(a.Rows[0]) != want {
				t.Fatalf("%s gives %s, want %s", condition, a.Rows, want)
			}
			skipped[column] += a.Stats.FilesSkipped
		}
	}
	// A filter may wrongly admit a few values.
	if most := probes*(files-1) - 5; skipped["id"] < most || skipped["s.n"] < most || skipped["plain"] != 0 || skipped["range"] != 0 {
		t.Errorf("files skipped by %d queries each: %v", probes, skipped)
	}
}
