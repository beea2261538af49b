//go:build interop

package lake_test

import (
	"encoding/json"
	"maps"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
)

// reading asks another Delta reader for the ids in a table.
type reading struct {
	Reader  string `json:"reader"`
	Path    string `json:"path"`
	Version *int64 `json:"version"`
	Where   string `json:"where"`
	want    []int64
}

func (f *fixture) readingOf(reader string, s *lake.Snapshot) reading {
	path, _ := f.inner.LocalPath(strings.TrimPrefix(f.Location(), f.lake.Location()+"/"))
	r := reading{Reader: reader, Path: path, want: f.ids(s)}
	if s.Version != f.refresh().Version {
		r.Version = &s.Version
	}
	return r
}

func expectReadings(t *testing.T, readings ...reading) {
	t.Helper()
	var stderr strings.Builder
	python := exec.CommandContext(t.Context(), "python3", "testdata/read_table.py")
	python.Stdin, python.Stderr = strings.NewReader(string(must(json.Marshal(readings))(t))), &stderr
	output, err := python.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var answers [][]int64
	expect.NoError(t, json.Unmarshal(output, &answers))
	for i, r := range readings {
		if !slices.Equal(answers[i], r.want) {
			t.Errorf("reading %d (%s, %q): got %d rows, want %d", i, r.Reader, r.Where, len(answers[i]), len(r.want))
		}
	}
}

func TestPolarsReadsVectorsCheckpointsAndOldVersions(t *testing.T) {
	f := inDir(t)
	large, second, small := f.append(span(0, 100_000)...), f.append(span(100_000, 150_000)...), f.append(span(150_000, 150_100)...)
	runs := roaring.New()
	runs.AddRange(60_000, 70_000)
	versions := []*lake.Snapshot{f.refresh()}
	for _, rows := range []map[string]*roaring.Bitmap{
		{small.Path: roaring.BitmapOf(0, 7, 99)},
		{large.Path: runs},
		{large.Path: every(3, 100_000), second.Path: every(97, 50_000)},
		{second.Path: every(11, 50_000), small.Path: roaring.BitmapOf(50)},
	} {
		versions = append(versions, f.commit(lake.Commit{DeleteRows: rows, Txns: map[string]int64{"app": int64(len(versions))}}))
	}
	merged := f.upload(slices.Sorted(maps.Values(f.fileIDs(f.refresh().File(small.Path))))...)
	merged.Tags = map[string]string{"a": "b"}
	versions = append(versions, f.commit(lake.Commit{Add: []*lake.File{merged}, Remove: []*lake.File{small}, Rearranges: true}))
	all := func(versions []*lake.Snapshot) (readings []reading) {
		for _, s := range versions {
			readings = append(readings, f.readingOf("polars", s))
		}
		return readings
	}
	expectReadings(t, all(versions)...)

	expect.NoError(t, f.CleanLog(t.Context(), versions[3].Time))
	f.vacuum(lake.VacuumOptions{})
	expectReadings(t, all(versions[3:])...)

	expect.NoError(t, f.TruncateHistory(t.Context()))
	expectReadings(t, all(versions[5:])...)
}

func TestDeltalakeReadsRewriteMode(t *testing.T) {
	f := inDir(t)
	first := f.commit(lake.Commit{Mode: lake.ModeRewrite, Add: []*lake.File{f.upload(span(0, 100_000)...)}})
	second := f.commit(lake.Commit{Remove: first.Files, Add: []*lake.File{f.upload(span(5, 100_005)...)}})
	expectReadings(t, f.readingOf("deltalake", first), f.readingOf("deltalake", second), f.readingOf("polars", second))

	f.commit(lake.Commit{Mode: lake.ModeVectors})
	f.commit(deleting(second.Files[0], every(5, 100_000)))
	expect.NoError(t, f.Checkpoint(t.Context()))
	masked := f.commit(deleting(second.Files[0], every(3, 100_000)))
	rewritten := f.commit(lake.Commit{Mode: lake.ModeRewrite, Remove: masked.Files, Add: []*lake.File{f.upload(f.ids(masked)...)}, Rearranges: true})
	expectReadings(t, f.readingOf("deltalake", rewritten), f.readingOf("deltalake-sql", rewritten),
		f.readingOf("polars", rewritten), f.readingOf("polars", masked), f.readingOf("deltalake", first))

	expect.NoError(t, f.TruncateHistory(t.Context()))
	expectReadings(t, f.readingOf("deltalake", rewritten), f.readingOf("deltalake-sql", rewritten))
}

func TestReadersFindOddlyNamedTables(t *testing.T) {
	f := inDir(t)
	var readings []reading
	for _, name := range []string{"two words (1)", "Größe 注文", "50%25a+b=c&d", "*?[x]{y}#", "_delta_log", "..", "t@v0", strings.Repeat("é", 255)} {
		f.Table = f.lake.Table(lake.TableDir(name, name))
		file := f.upload(span(0, 2000)...)
		plain := f.commit(lake.Commit{Mode: lake.ModeRewrite, Add: []*lake.File{file}})
		c := deleting(file, every(2, 2000))
		c.Mode = lake.ModeVectors
		masked := f.commit(c)
		readings = append(readings, f.readingOf("polars", plain), f.readingOf("deltalake", plain))
		// Polars 2.2 ignores the vectors of a local table whose path has a space or a non-ASCII character.
		if !strings.ContainsFunc(f.Location(), func(r rune) bool { return r <= ' ' || r > '~' }) {
			readings = append(readings, f.readingOf("polars", masked))
		}
	}
	expectReadings(t, readings...)
}

func TestReadersSkipNoFileThatMatches(t *testing.T) {
	type nested struct {
		N int64 `parquet:"n"`
	}
	type row struct {
		ID     int64     `parquet:"id"`
		Text   string    `parquet:"text"`
		At     time.Time `parquet:"at,timestamp(microsecond)"`
		Day    int32     `parquet:"day,date"`
		Ratio  float64   `parquet:"ratio"`
		Big    [16]byte  `parquet:"big,decimal(0:38)"`
		Flag   bool      `parquet:"flag"`
		Nested nested    `parquet:"nested"`
	}
	leaf := func(name string, kind lake.Kind) lake.Field {
		return lake.Field{Name: name, Type: lake.Type{Kind: kind}}
	}
	schema := &lake.Type{Kind: lake.Struct, Fields: []lake.Field{
		leaf("id", lake.Long), leaf("text", lake.String), leaf("at", lake.Timestamp), leaf("day", lake.Date), leaf("ratio", lake.Double),
		{Name: "big", Type: lake.Type{Kind: lake.Decimal, Precision: 38}}, leaf("flag", lake.Boolean),
		{Name: "nested", Type: lake.Type{Kind: lake.Struct, Fields: []lake.Field{leaf("n", lake.Long)}}},
	}}
	long, big := strings.Repeat("é", 100), strings.Repeat("9", 37)+"1"
	f := inDir(t)
	c := lake.Commit{Schema: schema, Mode: lake.ModeRewrite}
	for _, r := range []row{
		{ID: 1, Text: "a", At: time.UnixMicro(0)},
		{2, long, time.UnixMicro(1_000_500), 19_000, math.Inf(1), decimal128(big), true, nested{math.MaxInt64}},
	} {
		c.Add = append(c.Add, must(f.Upload(t.Context(), writeParquet(t, []row{r}), lake.StatsOptions{}))(t))
	}
	s := f.commit(c)
	var readings []reading
	for _, where := range []string{
		"text >= '" + long + "'", "at > CAST('1970-01-01T00:00:01.000400Z' AS TIMESTAMPTZ)", "day = DATE '2022-01-08'", "ratio > 5",
		"big = CAST('" + big + "' AS DECIMAL(38,0))", "flag", "nested.n = 9223372036854775807",
	} {
		for _, reader := range []string{"polars", "deltalake-sql"} {
			r := f.readingOf(reader, s)
			r.Where, r.want = where, []int64{2}
			readings = append(readings, r)
		}
	}
	expectReadings(t, readings...)
}
