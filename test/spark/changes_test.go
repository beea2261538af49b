//go:build interop

package spark

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/test/suite"
)

// changeText is what the tests compare of a change. A widening leaves it the same.
const changeText = `concat_ws(' ', _change_type, id, CAST(v AS BIGINT))`

// history writes to db.c, and notes the changes that Spark must show.
type history struct {
	node
	values  map[string]int
	changes []string
}

func (h *history) set(id string, v int, more string) {
	h.t.Helper()
	h.put("c", fmt.Sprintf(`{"id":%q,"v":%d%s}`, id, v, more))
	if old, exists := h.values[id]; exists {
		h.changes = append(h.changes, fmt.Sprint("update_preimage ", id, " ", old), fmt.Sprint("update_postimage ", id, " ", v))
	} else {
		h.changes = append(h.changes, fmt.Sprint("insert ", id, " ", v))
	}
	h.values[id] = v
}

func (h *history) delete(id string) {
	h.t.Helper()
	h.remove("c", id)
	h.changes = append(h.changes, fmt.Sprint("delete ", id, " ", h.values[id]))
	delete(h.values, id)
}

func (h *history) flush() { h.Send(http.MethodPost, "/flush", "") }

func (h *history) newestVersion() string {
	return strings.Trim(h.SQL(`SELECT max(version) FROM sys.history`), "[]")
}

func TestSparkGetsEachChangeOnce(t *testing.T) {
	for _, vectors := range []bool{true, false} {
		t.Run(fmt.Sprint("deletionVectors=", vectors), func(t *testing.T) {
			if !vectors {
				skipUnlessFull(t)
			}
			t.Parallel()
			h, s, folder := &history{node: start(t), values: map[string]int{}}, openSession(t), t.TempDir()
			table := filepath.Join(h.Data, "lake", "db", "c")
			resume := func() { s.want(nil, "follow(%q, %q, 0, %q)", table, folder, changeText) }
			changesFrom := func(version string) string {
				return fmt.Sprintf("SELECT %s FROM table_changes_by_path('%s', %s)", changeText, table, version)
			}
			h.create("c", fmt.Sprintf(`"changeDataFeed":true,"deletionVectors":%t`, vectors))
			for i := range 5 {
				h.set(fmt.Sprint("a", i), i, `,"l":[{"x":1,"note":null}],"later":null`)
			}
			h.flush()
			resume()
			s.want(h.changes, "drain(%q)", folder)

			// Versions that no version of the table holds, and a metaData action that changes no column.
			h.set("a0", 10, `,"l":[{"note":"text"}]`)
			h.set("a0", 11, "")
			h.set("brief", 1, "")
			h.delete("brief")
			h.delete("a1")
			h.flush()
			if commit, err := os.ReadFile(filepath.Join(table, "_delta_log", "00000000000000000001.json")); !strings.Contains(string(commit), `{"metaData"`) {
				t.Fatalf("the commit is %s, %v", commit, err)
			}
			s.want(h.changes, "drain(%q)", folder)

			h.set("a2", 12, `,"added":true,"later":7,"l":[{"y":2}]`)
			h.flush()
			s.wantError("DELTA_SCHEMA_CHANGED", "drain(%q)", folder)
			for i := 0; h.wantFile("c", "_delta_log/*.checkpoint.parquet") != nil; i++ {
				h.set(fmt.Sprint("b", i%70), i, "")
				h.flush()
			}
			suite.Eventually(t, "files are merged", func() error {
				if h.SQL(`SELECT count(*) FROM sys.history WHERE operation = 'OPTIMIZE'`) == "[[0]]" {
					return fmt.Errorf("the table is at version %s", h.newestVersion())
				}
				return nil
			})
			resume()
			s.want(h.changes, "drain(%q)", folder)
			s.want(h.changes, "sql(%q)", changesFrom("0"))

			// A widening shreds every row again, in a commit whose one change is a create.
			before, lastNarrow := len(h.changes), h.newestVersion()
			h.set("wide", 7, ".5")
			h.flush()
			widening := strings.Trim(h.SQL(`SELECT min(version) FROM sys.history WHERE position = (SELECT max(position) FROM sys.history)`), "[]")
			s.wantError("DELTA_SCHEMA_CHANGED", "drain(%q)", folder)
			h.delete("a3")
			h.flush()
			s.want(h.changes[before:], "sql(%q)", changesFrom(widening))
			s.wantError("INCOMPATIBLE_SCHEMA_CHANGE", "sql(%q)", changesFrom("0, "+lastNarrow))
			resume()
			s.wantError("DELTA_SCHEMA_CHANGED", "drain(%q)", folder)
			anew := t.TempDir()
			s.want(nil, "follow(%q, %q, %s, %q)", table, anew, widening, changeText)
			s.want(h.changes[before:], "drain(%q)", anew)
		})
	}
}
