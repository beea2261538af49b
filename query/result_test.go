package query_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/freshetdb/freshet/analytical/analyticaltest"
	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/encode"
)

func (n *node) encoded(format func(io.Writer, *query.Result) error, sql string) (*bytes.Buffer, error) {
	n.tb.Helper()
	result := must(n.runner.Query(n.tb.Context(), query.Request{SQL: sql}))(n.tb)
	defer result.Close()
	body := &bytes.Buffer{}
	return body, format(body, result)
}

func (n *node) expect(sql, firstRow string) answer {
	n.tb.Helper()
	a, err := n.ask(sql, "")
	if err != nil || len(a.Rows) == 0 || string(a.Rows[0]) != firstRow {
		n.tb.Errorf("%s gave %s, %v; want %s", sql, a.Rows, err, firstRow)
	}
	return a
}

func countArrow(body io.Reader) (rows int64, err error) {
	reader, err := ipc.NewReader(body)
	if err != nil {
		return 0, err
	}
	defer reader.Release()
	for reader.Next() {
		rows += reader.RecordBatch().NumRows()
	}
	return rows, reader.Err()
}

func TestArrowStream(t *testing.T) {
	n := newNode(t)
	for _, want := range []int64{0, 5000} {
		body, err := n.encoded(encode.Arrow, fmt.Sprintf("SELECT i, {'j': ['1'::JSON]}, MAP {i: 'a'}, 'a'::ENUM('a'), NULL FROM range(%d) t(i)", want))
		if rows, readErr := countArrow(body); err != nil || readErr != nil || rows != want {
			t.Errorf("read %d of %d rows: %v, %v", rows, want, err, readErr)
		}
	}
}

func TestLateErrorIsNoWholeResult(t *testing.T) {
	const sql = "SELECT CASE WHEN i < 400000 THEN i ELSE error('too \"far\"') END, repeat('x', 100) FROM range(500000) t(i)"
	n := newNode(t)
	body, err := n.encoded(encode.JSON, sql)
	var failed struct {
		Error struct{ Code, Message string }
	}
	if !errors.Is(err, fault.Invalid) || json.Valid(body.Bytes()) || json.Unmarshal(append(body.Bytes(), '}'), &failed) != nil ||
		failed.Error.Code != "BadRequest" || !strings.Contains(failed.Error.Message, `too "far"`) {
		t.Errorf("JSON: %v, %+v", err, failed)
	}
	body, err = n.encoded(encode.Arrow, sql)
	if rows, readErr := countArrow(body); err == nil || readErr == nil || rows == 0 {
		t.Errorf("Arrow: %v; the reader got %d rows and %v", err, rows, readErr)
	}
	if _, err = n.encoded(encode.CSV, sql); err == nil {
		t.Error("CSV: no error")
	}
}

// fill gives a container documents whose bulk is in a nested field.
func fill(container *analyticaltest.Container, from, to int, extra string) {
	var writes []analyticaltest.Write
	for i := from; i < to; i++ {
		writes = append(writes, analyticaltest.Put(fmt.Sprintf(`{"id":"%d","n":%[1]d,"s":{"k":%d,"bulk":"%0100x"%s}}`, i, i%7, i*2654435761, extra)))
	}
	container.Batch(writes...)
}

func TestMaskAcrossVectorsAndFiles(t *testing.T) {
	n := newNode(t)
	container := n.source.Create("db", "c")
	for file := range 3 {
		fill(container, file*7000, (file+1)*7000, "")
		n.flush()
	}
	var deletes []analyticaltest.Write
	var count, sum, late int
	for i := range 21000 {
		if i < 7000 && i%3 == 0 || 15000 <= i && i < 20000 {
			deletes = append(deletes, analyticaltest.Delete(fmt.Sprint(i)))
			continue
		}
		count, sum = count+1, sum+i
		if i+1 > 14000 && i%7 == 3 {
			late++
		}
	}
	container.Batch(deletes...)
	for range 2 {
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				n.expect("SELECT count(*), sum(n) FROM db.c", fmt.Sprintf("[%d,%d]", count, sum))
				n.expect("SELECT count(*) FROM db.c WHERE n + 1 > 14000 AND s.k = 3", fmt.Sprintf("[%d]", late))
				n.expect("SELECT count(*) FROM db.c a JOIN documents('db.c') b USING (id)", fmt.Sprintf("[%d]", count))
				n.expect("SELECT id, s.k FROM db.c WHERE n + 0 < 20000 ORDER BY n DESC LIMIT 1", `["14999",5]`)
				n.expect("SELECT id FROM db.c ORDER BY n LIMIT 1", `["1"]`)
			})
		}
		wg.Wait()
		n.flush()
	}
}

func TestOnlyUsedFieldsAreRead(t *testing.T) {
	n := newNode(t)
	container := n.source.Create("db", "c")
	for layout, extra := range []string{"", `,"new":1`} {
		fill(container, layout*1000, (layout+1)*1000, extra)
		if layout == 0 {
			n.flush() // the second layout stays in the tail, where no upkeep merges it with the first
		}
		container.Delete(fmt.Sprint(layout))
		none, field, whole := must(n.ask("SELECT count(*) FROM db.c", ""))(t), n.expect("SELECT max(s.k) FROM db.c", "[6]"), n.expect("SELECT max(s).k FROM db.c", "[6]")
		if none.Stats.BytesRead != 0 || field.Stats.BytesRead == 0 || field.Stats.BytesRead*3 > whole.Stats.BytesRead || whole.Stats.Rows != 1 {
			t.Errorf("no column: %+v\none field: %+v\nthe struct: %+v", none.Stats, field.Stats, whole.Stats)
		}
		plan := fmt.Sprintf("%s", must(n.ask("EXPLAIN SELECT s.k FROM db.c WHERE n BETWEEN 500 AND 1500 AND s.k = 3", ""))(t).Rows)
		if strings.Count(plan, "Projections: s.k") != layout+1 || strings.Count(plan, "s.k = 3") != layout+1 || !strings.Contains(plan, "n >= 500") {
			t.Errorf("the field or the filter did not reach each scan: %s", strings.ReplaceAll(plan, `\n`, "\n"))
		}
	}
}

func TestDamagedFileRevealsNoFolder(t *testing.T) {
	n := newNode(t)
	n.source.Create("db", "c").Put(`{"id":"a"}`)
	n.flush()
	n.expect("SELECT id FROM db.c", `["a"]`)
	var name []string
	if err := json.Unmarshal(must(n.ask("SELECT file FROM sys.files", ""))(t).Rows[0], &name); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(n.dir, "lake", "db", "c", name[0])
	content := must(os.ReadFile(path))(t)
	footer := len(content) - 8 - int(binary.LittleEndian.Uint32(content[len(content)-8:]))
	for part, damaged := range map[string][2]int{"magic": {len(content) - 4, len(content)}, "footer": {footer, len(content) - 8}, "pages": {4, footer}} {
		garbage := bytes.Repeat([]byte{0xff}, damaged[1]-damaged[0])
		if err := os.WriteFile(path, slices.Concat(content[:damaged[0]], garbage, content[damaged[1]:]), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := n.ask("SELECT id FROM db.c", ""); err == nil || fault.From(err).Kind != fault.Internal || strings.Contains(err.Error(), n.dir) {
			t.Errorf("%s: got %v", part, err)
		}
	}
}

type groupsView struct{ calls atomic.Int32 }

func (*groupsView) Name() string { return "groups" }

func (*groupsView) Columns() []query.SystemColumn {
	return []query.SystemColumn{{Name: "name", Kind: schema.String}, {Name: "lag", Kind: schema.BigInt}}
}

func (v *groupsView) Rows(context.Context) ([][]any, error) {
	v.calls.Add(1)
	return [][]any{{"it's \"a\"\x00", int64(1)<<62 + 1}, {nil, 0}}, nil
}

func TestAddedSystemTable(t *testing.T) {
	view := &groupsView{}
	n := newNode(t, view)
	n.expect("SELECT count(*) FROM sys.containers", "[0]")
	n.expect("FROM SYS.Groups", `["it's \"a\"\u0000",4611686018427387905]`)
	n.database = "db"
	n.expect("SELECT count(*) FROM sys.groups", "[0]")
	if calls := view.calls.Load(); calls != 2 {
		t.Errorf("the view was computed %d times", calls)
	}
}

func BenchmarkQuery(b *testing.B) {
	n := newNode(b)
	small, large := n.source.Create("db", "small"), n.source.Create("db", "large")
	fill(small, 0, 1000, "")
	fill(large, 0, 1_000_000, "")
	n.flush()
	b.Run("count", func(b *testing.B) {
		for b.Loop() {
			n.expect("SELECT count(*) FROM db.small", "[1000]")
		}
	})
	b.Run("write then query", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			fill(small, i%1000, i%1000+1, "")
			n.expect("SELECT max(n) FROM db.small", "[999]")
		}
	})
	group := func(b *testing.B) {
		for b.Loop() {
			n.expect("SELECT s.k, max(n) FROM db.large GROUP BY 1 ORDER BY 1", "[0,999999]")
		}
	}
	b.Run("group by", group)
	fill(large, 5, 6, "")
	b.Run("group by with a tail", group)
	fill(large, 6, 7, `,"new":1`)
	b.Run("group by with two layouts", group)
	b.Run("JSON", func(b *testing.B) {
		for b.Loop() {
			body, err := n.encoded(encode.JSON, "FROM db.large LIMIT 200000")
			b.SetBytes(int64(must(body, err)(b).Len()))
		}
	})
}

// Only some of the vectors need mending, so one that does follows one that was passed through, and the reverse.
func TestLoneSurrogatesAmongManyRows(t *testing.T) {
	n := newNode(t)
	documents := make([]string, 9000)
	for i := range documents {
		documents[i] = fmt.Sprintf(`{"id":"%d","j":%s}`, i, []string{fmt.Sprintf(`{"number":%d}`, i), "null", "[]"}[i%3])
	}
	documents[3001], documents[7000] = `{"id":"a","j":"\ud83d"}`, `{"id":"b","j":{"cut":"\udc00"}}`
	n.source.Create("db", "c").Put(documents...)
	a := must(n.ask("SELECT count(j), sum(j.number::BIGINT), max(j->>'cut') FROM db.c", ""))(t)
	if got, want := string(a.Rows[0]), `[6002,13495500,"\\udc00"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
