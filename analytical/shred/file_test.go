package shred_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/expect"
)

func layoutOf(t *testing.T, rows []shred.Row) *schema.Layout {
	t.Helper()
	return observe(t, schema.NewState(), rows).Layout()
}

func open(t *testing.T, file []byte) *parquet.File {
	t.Helper()
	opened, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	expect.NoError(t, err)
	return opened
}

func checkReadBack(t *testing.T, layout *schema.Layout, file []byte, rows []shred.Row) {
	t.Helper()
	r, err := shred.NewReader(bytes.NewReader(file), int64(len(file)))
	expect.NoError(t, err)
	seqs, err := r.Seqs()
	expect.NoError(t, err)
	if r.Layout().Fingerprint() != layout.Fingerprint() || len(seqs) != len(rows) {
		t.Fatalf("read another layout, or %d seqs of %d", len(seqs), len(rows))
	}
	read := 0
	for row, err := range r.Rows() {
		if expect.NoError(t, err); !reflect.DeepEqual(row, rows[read]) || seqs[read] != row.Seq {
			t.Fatalf("row %d reads back as %q (seq %d)", read, row.ID, row.Seq)
		}
		read++
	}
	if read != len(rows) {
		t.Fatalf("read %d rows of %d", read, len(rows))
	}
}

func TestReadBack(t *testing.T) {
	forSeeds(t, 30, func(t *testing.T, g *generator) {
		rows := g.rows(int(g.seed) * 20)
		layout := layoutOf(t, rows)
		checkReadBack(t, layout, write(t, layout, shred.Options{Purpose: shred.Purpose(g.IntN(3)), RowGroupRows: 300}, rows), rows)
	})
}

// The columns here outgrow their dictionary, end early, start late and flicker, across pages and row groups.
func TestManyPages(t *testing.T) {
	docs := make([]string, 52_000)
	for i := range docs {
		docs[i] = fmt.Sprintf(`{"grows":%d,"%s":"v%d","l":[%s]}`, max(0, i-20_000), []string{"early", "late"}[min(1, i/20_480)], i%7,
			[]string{"", "null", `{"b":true},{},{"b":false}`}[i%3])
	}
	rows := rowsOf(docs...)
	layout := layoutOf(t, rows)
	file := write(t, layout, shred.Options{RowGroupRows: 50_000}, rows)
	checkFile(t, layout, file, rows)
	checkReadBack(t, layout, file, rows)
}

func TestRowGroupsAreCutByBytes(t *testing.T) {
	doc := `{"text":"` + strings.Repeat("x", 2<<20-20) + `"}`
	rows := rowsOf(doc, doc, doc, doc, doc)
	layout := layoutOf(t, rows)
	file := write(t, layout, shred.Options{Purpose: shred.ForTail, RowGroupBytes: 3 << 20}, rows)
	if groups := len(open(t, file).RowGroups()); groups < 2 {
		t.Errorf("%d row groups", groups)
	}
	checkFile(t, layout, file, rows)
}

// checkSummaries compares a chunk's statistics and Bloom filter with its values.
func checkSummaries(t *testing.T, chunk *parquet.FileColumnChunk) {
	t.Helper()
	least, greatest, bounded := chunk.Bounds()
	values := make([]parquet.Value, chunk.NumValues()+1)
	reader := parquet.NewColumnChunkValueReader(chunk)
	defer func() { expect.NoError(t, reader.Close()) }()
	n, _ := reader.ReadValues(values)
	nulls := int64(0)
	for _, v := range values[:n] {
		if v.IsNull() {
			nulls++
			continue
		}
		if bounded && (chunk.Type().Compare(least, v) > 0 || chunk.Type().Compare(v, greatest) > 0) {
			t.Fatalf("%v is not between %v and %v", v, least, greatest)
		}
		if filter := chunk.BloomFilter(); filter != nil {
			if found, err := filter.Check(v); !found {
				t.Fatalf("the Bloom filter lacks %v: %v", v, err)
			}
		}
	}
	if int64(n) != chunk.NumValues() || nulls != chunk.NullCount() {
		t.Fatalf("%d entries with %d nulls are described as %d with %d", n, nulls, chunk.NumValues(), chunk.NullCount())
	}
}

func TestSummariesCoverTheValues(t *testing.T) {
	forSeeds(t, 60, func(t *testing.T, g *generator) {
		rows := g.rows(60)
		state, options := observe(t, apply(t, schema.NewState(), g.rules().Directive()), rows), shred.Options{RowGroupRows: 25}
		for _, column := range state.Columns() {
			path, err := docpath.Parse(column.Path)
			expect.NoError(t, err)
			options.BloomFilters = append(options.BloomFilters, path)
		}
		for _, group := range open(t, write(t, state.Layout(), options, rows)).RowGroups() {
			for _, chunk := range group.ColumnChunks() {
				checkSummaries(t, chunk.(*parquet.FileColumnChunk))
			}
		}
	})
}

func TestFooter(t *testing.T) {
	long, last := "a"+strings.Repeat("é", 100), strings.Repeat(string(utf8.MaxRune), 20)
	rows := rowsOf(`{"long":"`+long+`","last":"`+last+`","empty":"","json":1,"n":5}`, `{"json":[],"empty":"b"}`)
	file := open(t, write(t, layoutOf(t, rows), shred.Options{BloomFilters: []docpath.Path{{{Name: "n"}}, {{Name: "unknown"}}}}, rows))
	want := map[string][2]string{"id": {"d1", "d2"}, "long": {long[:63], long[:61] + "ê"}, "empty": {"", "b"}}
	for _, chunk := range file.Metadata().RowGroups[0].Columns {
		name, stats := chunk.MetaData.PathInSchema[0], chunk.MetaData.Statistics
		if bounds, ok := want[name]; ok && (stats.MinValue == nil || bounds != [2]string{string(stats.MinValue), string(stats.MaxValue)}) {
			t.Errorf("%s has bounds %q and %q", name, stats.MinValue, stats.MaxValue)
		}
		if unbounded := name == "last" || name == "json" || name == "_doc"; unbounded != (stats.MaxValue == nil) {
			t.Errorf("%s has the maximum %q", name, stats.MaxValue)
		}
		if (name == "id" || name == "n") != (chunk.MetaData.BloomFilterOffset > 0) {
			t.Errorf("%s has a Bloom filter at %d", name, chunk.MetaData.BloomFilterOffset)
		}
	}
}

func TestDocumentThatDoesNotFitIsAnError(t *testing.T) {
	layout := layoutOf(t, rowsOf(`{"i":1,"f":0.5,"s":"x","at":"2024-05-01T00:00:00Z","o":{"k":true},"l":[],"e":{},"n":null}`))
	for _, doc := range []string{
		`{"new":1}`, `{"i":1.5}`, `{"i":"1"}`, `{"f":1e400}`, `{"s":[]}`, `{"at":"2024-05-01"}`, `{"o":{"new":1}}`, `{"o":{"k":"true"}}`, `{"o":[]}`,
		`{"l":[1]}`, `{"l":{}}`, `{"e":{"k":1}}`, `{"e":1}`, `{"n":0}`, `{"` + strings.Repeat("k", 2000) + `":1}`,
	} {
		w := shred.NewWriter(io.Discard, layout, shred.Options{})
		if err := w.Write(rowsOf(doc)[0]); !errors.Is(err, shred.ErrDoesNotFit) || !errors.Is(w.Close(), shred.ErrDoesNotFit) {
			t.Errorf("%s gives %v", doc, err)
		}
	}
}

func TestRowGroupsOfCompressibleDocumentsStaySmall(t *testing.T) {
	rows := rowsOf(slices.Repeat([]string{`{"text":"` + strings.Repeat("a", 1<<20) + `"}`}, 24)...)
	file := write(t, layoutOf(t, rows), shred.Options{RowGroupBytes: 4 << 20}, rows)
	opened, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	expect.NoError(t, err)
	if groups := len(opened.RowGroups()); groups != 3 {
		t.Errorf("24 MiB of documents are in %d row groups", groups)
	}
}

func TestFailuresOfTheFileAreReported(t *testing.T) {
	rows := rowsOf(`{"text":"a page with a checksum"}`)
	layout := layoutOf(t, rows).Project([]string{"id", "_ts", "_doc"})
	reading, writing := io.Pipe()
	expect.NoError(t, reading.Close())
	w := shred.NewWriter(writing, layout, shred.Options{})
	if expect.NoError(t, w.Write(rows[0])); !errors.Is(w.Close(), io.ErrClosedPipe) {
		t.Error("a failed write went unnoticed")
	}

	damaged := bytes.Replace(write(t, layout, shred.Options{Purpose: shred.ForTail}, rows), []byte("checksum"), []byte("checksun"), 1)
	for _, file := range [][]byte{damaged, write(t, layout.Project([]string{"id"}), shred.Options{}, rows)} {
		r, err := shred.NewReader(bytes.NewReader(file), int64(len(file)))
		expect.NoError(t, err)
		for row, err := range r.Rows() {
			if err == nil {
				t.Errorf("read %s", row.Doc)
			}
		}
	}
}
