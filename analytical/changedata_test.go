package analytical_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/lake"
)

type changeRow struct {
	Type string `parquet:"_change_type,optional"`
	Doc  string `parquet:"_doc,optional"`
}

func (o outsider) object(name string) []byte {
	r, err := o.store.Open(o.t.Context(), "db/c/"+name, 0)
	o.check(err)
	defer r.Close()
	content, err := io.ReadAll(r)
	o.check(err)
	return content
}

func (o outsider) rowsAt(version int64) documents {
	if version < 0 {
		return documents{}
	}
	s, err := o.table.At(o.t.Context(), version)
	o.check(err)
	return o.rowsOf(s)
}

// changesIn reads one version's change data as the Delta protocol says: from its cdc files, or else from the rows
// that it adds and removes with dataChange.
func (o outsider) changesIn(version int64) (changes []changeRow) {
	var changesData bool
	for line := range bytes.Lines(o.object(fmt.Sprintf("_delta_log/%020d.json", version))) {
		var action struct {
			CDC, Add, Remove struct {
				Path       string
				DataChange bool
			}
		}
		o.check(json.Unmarshal(line, &action))
		changesData = changesData || action.Add.DataChange || action.Remove.DataChange
		if action.CDC.Path != "" {
			content := o.object(action.CDC.Path)
			rows, err := parquet.Read[changeRow](bytes.NewReader(content), int64(len(content)))
			o.check(err)
			return rows
		}
	}
	if !changesData {
		return nil
	}
	after, err := o.table.At(o.t.Context(), version)
	o.check(err)
	before := &lake.Snapshot{}
	if version > 0 {
		before, err = o.table.At(o.t.Context(), version-1)
		o.check(err)
	}
	for changeType, sides := range map[string][2]*lake.Snapshot{"delete": {before, after}, "insert": {after, before}} {
		differing := *sides[0]
		differing.Files = slices.DeleteFunc(slices.Clone(differing.Files), func(f *lake.File) bool {
			other := sides[1].File(f.Path)
			return other != nil && other.DeletedRows() == f.DeletedRows()
		})
		for _, doc := range o.rowsOf(&differing) {
			changes = append(changes, changeRow{changeType, doc})
		}
	}
	return changes
}

// verifyChangeData checks that the changes of each version after from lead to that version's rows.
func (o outsider) verifyChangeData(from, to *lake.Snapshot) {
	o.t.Helper()
	if from == nil || !to.PublishesChanges() {
		return
	}
	for version := from.Version + 1; version <= to.Version; version++ {
		if _, err := o.table.At(o.t.Context(), max(version-1, 0)); errors.Is(err, fault.Gone) {
			continue
		}
		if s, err := o.table.At(o.t.Context(), version); err != nil || !s.PublishesChanges() {
			o.check(err)
			continue
		}
		counts := map[string]int{}
		for _, doc := range o.rowsAt(version - 1) {
			counts[doc]++
		}
		for _, change := range o.changesIn(version) {
			counts[change.Doc] += map[string]int{"insert": 1, "update_postimage": 1, "update_preimage": -1, "delete": -1}[change.Type]
		}
		for _, doc := range o.rowsAt(version) {
			counts[doc]--
		}
		if maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 }); len(counts) > 0 {
			o.t.Fatalf("the change data of version %d is off by %v", version, counts)
		}
	}
}

func TestChangeDataShowsEachChangeOnceAndNoUpkeep(t *testing.T) {
	for _, vectors := range []bool{true, false} {
		t.Run(fmt.Sprint("vectors=", vectors), func(t *testing.T) {
			w := newWorld(t)
			c, n, reader := w.Create("db", "c"), w.start(), w.outsider()
			c.SetLake(fmt.Sprintf(`{"changeDataFeed":true,"deletionVectors":%v}`, vectors))
			next := int64(0)
			expect := func(want ...string) {
				t.Helper()
				n.flush()
				var got []string
				for s, _ := reader.newest(); next <= s.Version; next++ {
					for _, change := range reader.changesIn(next) {
						got = append(got, change.Type+" "+change.Doc)
					}
				}
				if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
					t.Fatalf("got the changes %q, want %q", got, want)
				}
			}

			c.Put(doc("a", 1), doc("b", 1), doc("old", 1))
			expect("insert "+doc("a", 1), "insert "+doc("b", 1), "insert "+doc("old", 1))

			c.Put(doc("a", 2), doc("brief", 1))
			n.wantQuery(c, doc("a", 2), doc("b", 1), doc("old", 1), doc("brief", 1))
			c.Put(doc("a", 3))
			c.Batch(analyticaltest.Delete("brief"), analyticaltest.Archive("old"))
			expect("update_preimage "+doc("a", 1), "update_postimage "+doc("a", 2), "update_preimage "+doc("a", 2),
				"update_postimage "+doc("a", 3), "insert "+doc("brief", 1), "delete "+doc("brief", 1))

			c.Put(doc("wide", `"text"`))
			expect("insert " + doc("wide", `"text"`))

			c.Batch(analyticaltest.Delete("wide"))
			c.Batch(analyticaltest.Directive(schema.ReinferDirective()))
			expect("delete " + doc("wide", `"text"`))

			c.Batch(analyticaltest.Directive(schema.Rules{Pins: map[string]string{"/v": "double"}}.Directive()))
			n.flush()
			n.upkeep()
			expect()

			w.check(c.Feed.Advance(n.LakePosition(c.ID)))
			c.Delete("old")
			expect("delete " + doc("old", 1))

			c.SetLake(`{"sync":false}`)
			n.upkeep()
			c.Put(doc("a", 4))
			w.check(c.Feed.Advance(c.Feed.Last()))
			c.SetLake(fmt.Sprintf(`{"changeDataFeed":true,"deletionVectors":%v}`, vectors))
			expect("delete "+doc("a", 3), "insert "+doc("a", 4))
			w.check(reader.table.Check(t.Context()))
		})
	}
}

func TestChangeDataPublishesAColumnOnceItHasAType(t *testing.T) {
	w := newWorld(t)
	c, n, reader := w.Create("db", "c"), w.start(), w.outsider()
	want := func(value, columns string) {
		t.Helper()
		c.Put(doc("a", value))
		n.flush()
		s, _ := reader.newest()
		var got []string
		for _, f := range s.Schema.Fields[:2] {
			got = append(got, f.Name+" "+string(f.Type.Kind))
		}
		if fmt.Sprint(got) != columns {
			t.Errorf("with %s the table starts with %v, want %s", value, got, columns)
		}
		n.wantQuery(c, doc("a", value))
	}
	want("null", "[id string v string]")
	c.SetLake(`{"changeDataFeed":true}`)
	want("null", "[id string _ts timestamp]")
	want("1", "[id string v long]")
}

func TestChangeDataLastsAsLongAsItsVersion(t *testing.T) {
	w := newWorld(t)
	c, n := w.Create("db", "c"), w.start()
	c.SetLake(`{"changeDataFeed":true}`)
	wantFiles := func(want int) {
		t.Helper()
		n.flush()
		n.upkeep()
		if files, _ := filepath.Glob(filepath.Join(w.lakeDir, "db/c/_change_data/*")); len(files) != want {
			t.Fatalf("got the change data files %v, want %d", files, want)
		}
	}
	c.Put(doc("a", 1))
	wantFiles(0)
	c.Put(doc("a", 2))
	wantFiles(1)
	w.skip(48 * time.Hour)
	n = w.start()
	wantFiles(1)
	c.Put(doc("a", 3))
	wantFiles(2)
	w.skip(48 * time.Hour)
	wantFiles(1)
	w.check(n.Erase(t.Context(), c.ID, [][]byte{c.Purge("a")}))
	wantFiles(0)
}
