package shred_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/analytical/shred"
	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/expect"
)

func observe(t testing.TB, state *schema.State, rows []shred.Row) *schema.State {
	t.Helper()
	for _, row := range rows {
		expect.NoError(t, state.Observe(row.Seq, row.ID, row.Doc))
	}
	return state
}

func apply(t testing.TB, state *schema.State, directive []byte) *schema.State {
	t.Helper()
	_, err := state.Apply(0, directive)
	expect.NoError(t, err)
	return state
}

func write(t testing.TB, layout *schema.Layout, options shred.Options, rows []shred.Row) []byte {
	t.Helper()
	var file bytes.Buffer
	w := shred.NewWriter(&file, layout, options)
	for _, row := range rows {
		expect.NoError(t, w.Write(row))
	}
	expect.NoError(t, w.Close())
	if w.Size() != int64(file.Len()) || w.Rows() != int64(len(rows)) {
		t.Fatalf("the writer counts %d bytes and %d rows, not %d and %d", w.Size(), w.Rows(), file.Len(), len(rows))
	}
	return file.Bytes()
}

type date struct{ time.Time }

// readIndependently reads a file with Arrow's Parquet reader, which shares no code with the shredder.
// Structs become maps without their null fields.
func readIndependently(t testing.TB, file []byte) (*arrow.Schema, []map[string]any) {
	t.Helper()
	table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(file), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	expect.NoError(t, err)
	defer table.Release()
	batches := array.NewTableReader(table, -1)
	defer batches.Release()
	var rows []map[string]any
	for batches.Next() {
		batch := array.RecordToStructArray(batches.RecordBatch())
		for i := range batch.Len() {
			rows = append(rows, valueAt(batch, i).(map[string]any))
		}
	}
	return table.Schema(), rows
}

func valueAt(values arrow.Array, i int) any {
	if values.IsNull(i) {
		return nil
	}
	switch values := values.(type) {
	case *array.Struct:
		fields := map[string]any{}
		for j := range values.NumField() {
			if v := valueAt(values.Field(j), i); v != nil {
				fields[values.DataType().(*arrow.StructType).Field(j).Name] = v
			}
		}
		return fields
	case *array.List:
		elements := []any{}
		for j, end := values.ValueOffsets(i); j < end; j++ {
			elements = append(elements, valueAt(values.ListValues(), int(j)))
		}
		return elements
	case *array.Decimal128:
		scale := big.NewInt(int64(values.DataType().(*arrow.Decimal128Type).Scale))
		return new(big.Rat).SetFrac(values.Value(i).BigInt(), scale.Exp(big.NewInt(10), scale, nil))
	case *array.Date32:
		return date{values.Value(i).ToTime()}
	case *array.Timestamp:
		return time.UnixMicro(int64(values.Value(i))).UTC()
	case *array.String:
		return strings.Clone(values.Value(i))
	default:
		return values.GetOneForMarshal(i)
	}
}

// beyondOracle reports what checkFile cannot judge: encoding/json replaces lone surrogates and refuses control
// characters, big.Rat expands any exponent, and time.Parse is not loose as a pin is.
func beyondOracle(doc []byte) bool {
	return !json.Valid(doc) || regexp.MustCompile(`(?i)\\ud[89a-f]|\de[-+]?\d{5}|\d \d\d:`).Match(doc)
}

// checkFile proves that every value of every document is in its column, exactly, or is listed as a misfit of a pin.
func checkFile(t testing.TB, layout *schema.Layout, file []byte, rows []shred.Row) {
	t.Helper()
	_, read := readIndependently(t, file)
	if len(read) != len(rows) {
		t.Fatalf("read %d rows of %d", len(read), len(rows))
	}
	for i, row := range rows {
		got := read[i]
		if got["id"] != string(row.ID) || got["_seq"] != int64(row.Seq) || got["_doc"] != string(row.Doc) || got["_ts"] != time.UnixMicro(row.Time).UTC() {
			t.Fatalf("row %d reads back as %v", i, got)
		}
		var c checker
		for _, entry := range asList(got["_misfits"]) {
			c.misfits = append(c.misfits, fmt.Sprint(entry.(map[string]any)["path"], " ", entry.(map[string]any)["value"]))
		}
		c.check(layout.Root(), nil, row.Doc, got)
		if len(c.problems)+len(c.misfits) > 0 {
			t.Fatalf("%s\nreads as %v\nproblems: %q\nfalse misfits: %q", row.Doc, got, c.problems, c.misfits)
		}
	}
}

func asList(v any) []any {
	list, _ := v.([]any)
	return list
}

type checker struct{ misfits, problems []string }

func (c *checker) check(f *schema.Field, path docpath.Path, raw json.RawMessage, got any) {
	ok := true
	switch at := slices.Index(c.misfits, path.String()+" "+string(raw)); {
	case raw == nil || string(raw) == "null":
		ok = got == nil
	case got == nil && f.Pinned && at >= 0:
		c.misfits = slices.Delete(c.misfits, at, at+1)
	case f.Type.Kind == schema.Struct || f.Hollow:
		ok = c.checkObject(f, path, raw, got)
	case f.Type.Kind == schema.List:
		var elements []json.RawMessage
		if ok = json.Unmarshal(raw, &elements) == nil && got != nil && len(elements) == len(asList(got)); ok {
			for i, element := range elements {
				c.check(f.Element, path.Elements(), element, asList(got)[i])
			}
		}
	case f.Type.Kind == schema.JSON:
		text, _ := got.(string)
		ok = sameJSON(text, raw)
	default:
		ok = sameScalar(raw, got)
	}
	if !ok {
		c.problems = append(c.problems, fmt.Sprintf("%s is %v, not %s", path, got, raw))
	}
}

func (c *checker) checkObject(f *schema.Field, path docpath.Path, raw json.RawMessage, got any) bool {
	var members, rest map[string]json.RawMessage
	fields, isStruct := got.(map[string]any)
	if json.Unmarshal(raw, &members) != nil || !isStruct && got != "{}" {
		return false
	}
	for _, field := range f.Fields {
		if text, ok := fields[field.Name].(string); ok && field.Role == schema.RoleRest && json.Unmarshal([]byte(text), &rest) != nil {
			return false
		}
		if key := string(field.Key); field.Role == schema.Property {
			c.check(field, path.Child(key), members[key], fields[field.Name])
			delete(members, key)
		}
	}
	for _, key := range f.Excluded {
		delete(members, string(key))
	}
	if len(path) == 0 {
		delete(members, "id")
	}
	return maps.EqualFunc(rest, members, func(got, raw json.RawMessage) bool { return sameJSON(string(got), raw) })
}

// sameJSON allows text to be shorter than raw by members that mean nothing, as their key comes again.
func sameJSON(text string, raw []byte) bool {
	return text == string(raw) || len(text) < len(raw) && reflect.DeepEqual(decodeExactly([]byte(text)), decodeExactly(raw))
}

func decodeExactly(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return value
}

func sameScalar(raw json.RawMessage, got any) bool {
	text := string(raw)
	if raw[0] == '{' || raw[0] == '[' || raw[0] == '"' && json.Unmarshal(raw, &text) != nil {
		return false
	}
	equals := func(number *big.Rat) bool {
		want, ok := new(big.Rat).SetString(text)
		return ok && want.Cmp(number) == 0
	}
	switch got := got.(type) {
	case string:
		return got == text
	case bool:
		return strconv.FormatBool(got) == text
	case int64:
		return equals(big.NewRat(got, 1))
	case *big.Rat:
		return equals(got)
	case float64:
		for digits := -1; digits < len(text); digits++ {
			if printed, _ := new(big.Rat).SetString(strconv.FormatFloat(got, 'e', digits, 64)); equals(printed) {
				return math.Signbit(got) == (text[0] == '-')
			}
		}
	case date:
		return got.Format(time.DateOnly) == text
	case time.Time:
		return slices.ContainsFunc([]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00",
			"2006-01-02T15:04Z0700", "2006-01-02T15:04Z07", time.DateOnly}, func(form string) bool {
			want, err := time.Parse(form, text)
			return err == nil && want.Equal(got)
		})
	}
	return false
}
