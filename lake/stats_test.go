package lake_test

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
)

func decimal128(digits string) (b [16]byte) {
	n, _ := new(big.Int).SetString(digits, 10)
	n.Mod(n, new(big.Int).Lsh(big.NewInt(1), 128)).FillBytes(b[:])
	return b
}

// boundsOf writes values, nil for null, to a column "v" with two to a row group.
func boundsOf(t *testing.T, kind lake.Kind, node parquet.Node, values ...any) lake.Bounds {
	var content bytes.Buffer
	schema := parquet.NewSchema("row", parquet.Group{"v": parquet.Optional(node)})
	w := parquet.NewWriter(&content, schema, parquet.MaxRowsPerRowGroup(2))
	for _, v := range values {
		value := parquet.NullValue().Level(0, 0, 0)
		if v != nil {
			value = parquet.ValueOf(v).Level(0, 1, 0)
		}
		must(w.WriteRows([]parquet.Row{{value}}))(t)
	}
	expect.NoError(t, w.Close())
	path := filepath.Join(t.TempDir(), "v.parquet")
	expect.NoError(t, os.WriteFile(path, content.Bytes(), 0o600))
	return must(lake.ReadStats(path, lake.StatsOptions{}))(t).Column(kind, "v")
}

func TestBounds(t *testing.T) {
	nines, top := strings.Repeat("9", 38), string(utf8.MaxRune)
	micros, text := parquet.Timestamp(parquet.Microsecond), parquet.String()
	long, double := parquet.Leaf(parquet.Int64Type), parquet.Leaf(parquet.DoubleType)
	for _, c := range []struct {
		name   string
		kind   lake.Kind
		node   parquet.Node
		values []any
		want   string // min, max, nulls
	}{
		{"long", lake.Long, long, []any{int64(5), nil, int64(math.MaxInt64), int64(math.MinInt64)}, "-9223372036854775808 9223372036854775807 1"},
		{"a row group of nulls", lake.Long, long, []any{nil, nil, int64(3)}, "3 3 2"},
		{"only nulls", lake.Long, long, []any{nil, nil, nil}, "<nil> <nil> 3"},
		{"boolean", lake.Boolean, parquet.Leaf(parquet.BooleanType), []any{true, true, false}, "false true 0"},
		{"double", lake.Double, double, []any{0.1, -1e300, 2.0}, "-1e+300 2 0"},
		{"infinity", lake.Double, double, []any{1.0, math.Inf(1)}, "<nil> <nil> 0"},
		{"NaN", lake.Double, double, []any{math.NaN(), math.NaN(), 2.0}, "<nil> <nil> 0"},
		{"38 digits", lake.Decimal, parquet.Decimal(0, 38, parquet.FixedLenByteArrayType(16)),
			[]any{decimal128("1"), decimal128("-" + nines), decimal128(nines)}, "-" + nines + "/1 " + nines + "/1 0"},
		{"money", lake.Decimal, parquet.Decimal(2, 18, parquet.Int64Type), []any{int64(-1), int64(1999)}, "-1/100 1999/100 0"},
		{"date", lake.Date, parquet.Date(), []any{int32(-1), int32(19_000)}, "1969-12-31 00:00:00 +0000 UTC 2022-01-08 00:00:00 +0000 UTC 0"},
		{"timestamps round outward", lake.Timestamp, micros, []any{int64(-1), int64(1001)},
			"1969-12-31 23:59:59.999 +0000 UTC 1970-01-01 00:00:00.002 +0000 UTC 0"},
		{"a whole millisecond stays", lake.Timestamp, micros, []any{int64(2000)}, "1970-01-01 00:00:00.002 +0000 UTC 1970-01-01 00:00:00.002 +0000 UTC 0"},
		{"rounding past year 9999", lake.Timestamp, micros, []any{int64(253402300799999999)}, "<nil> <nil> 0"},
		{"empty string", lake.String, text, []any{"", "b"}, " b 0"},
		{"long string", lake.String, text, []any{strings.Repeat("a", 65)}, strings.Repeat("a", 64) + " " + strings.Repeat("a", 63) + "b 0"},
		{"nothing above", lake.String, text, []any{strings.Repeat(top, 17)}, "<nil> <nil> 0"},
	} {
		b := boundsOf(t, c.kind, c.node, c.values...)
		if got := fmt.Sprintf("%v %v %d", b.Min, b.Max, b.Nulls); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestShortenedStringsStillEncloseTheirValues(t *testing.T) {
	pieces := []string{"a", "\x00", "\x7f", "é", "\ud7ff", "\uffff", "\ufffd", string(utf8.MaxRune), "\xff", "\xed\xa0\x80"}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		value := "x"
		for valid := len(pieces) - random.IntN(2)*2; len(value) < 55+int(seed%20); {
			value += pieces[random.IntN(valid)]
		}
		b := boundsOf(t, lake.String, parquet.String(), value)
		if low, high := b.Min.(string), b.Max.(string); low > value || high < value || len(high) > 65 {
			t.Fatalf("seed %d: %q is not within %q and %q", seed, value, low, high)
		}
	}
}

func TestWhichLeavesGetStatistics(t *testing.T) {
	type inner struct {
		Leaf int64 `parquet:"x.y"`
	}
	type row struct {
		Doc    int64   `parquet:"_doc"`
		List   []int64 `parquet:"list,list"`
		First  int64   `parquet:"first"`
		Nested *inner  `parquet:"nested"`
		Third  int64   `parquet:"third"`
		Seq    int64   `parquet:"_seq"`
	}
	path := writeParquet(t, []row{{1, []int64{2}, 3, &inner{4}, 5, 6}, {1, nil, 3, nil, 5, 6}})
	stats := must(lake.ReadStats(path, lake.StatsOptions{Skip: []string{"_doc"}, MaxColumns: 2, Always: [][]string{{"_seq"}}}))(t)
	none := lake.Bounds{Nulls: -1}
	for path, want := range map[string]lake.Bounds{
		"_doc": none, "list": none, "list/list/element": none, "third": none, "nested": none,
		"first": {Min: int64(3), Max: int64(3)}, "nested/x.y": {Min: int64(4), Max: int64(4), Nulls: 1}, "_seq": {Min: int64(6), Max: int64(6)},
	} {
		if got := stats.Column(lake.Long, strings.Split(path, "/")...); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", path, got, want)
		}
	}
}
