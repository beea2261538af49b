package value_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/docpath"
)

func TestOrder(t *testing.T) {
	// Ascending; the values of one line are equal.
	lines := [][]string{
		{""}, {"null"}, {"false"}, {"true"},
		{"-1e999"}, {"-1e300"}, {"-9223372036854775808"}, {"-9223372036854775807"}, {"-9007199254740993"}, {"-9007199254740992"},
		{"-1.5"}, {"0", "-0", "0.0"}, {"5e-324"}, {"1", "1.0", "10e-1"}, {"9007199254740991"}, {"9007199254740992", "9007199254740992.0"},
		{"9007199254740993"}, {"9223372036854775806"}, {"9223372036854775807"}, {"9223372036854775808"}, {"1e999"},
		{`""`}, {`"\u0000"`}, {`"B"`}, {`"a"`, `"\u0061"`}, {`"a\u0000"`}, {`"ab"`}, {`"é"`}, {`"\uffff"`}, {`"😀"`, `"\ud83d\ude00"`},
		{"[]"}, {"[null]"}, {"[1]", "[1.0]"}, {"[1,1]"}, {"[2]"}, {"[[]]"},
		{"{}"}, {`{"":1}`}, {`{"a":1}`, `{"a":2,"\u0061":1}`}, {`{"a":1,"b":{"x":1,"y":2}}`, `{"b":{"y":2,"x":1},"a":1}`}, {`{"a":2}`},
	}
	for i, line := range lines {
		for j, other := range lines {
			for _, left := range line {
				for _, right := range other {
					a, b := value.OfJSON(left), value.OfJSON(right)
					keyA, keyB := a.AppendKey(nil), b.AppendKey(nil)
					if want := cmp.Compare(i, j); value.Compare(a, b) != want || bytes.Compare(keyA, keyB) != want || i != j && bytes.HasPrefix(keyA, keyB) {
						t.Errorf("%s and %s are out of order", left, right)
					}
					if value.KeyLen(append(keyA, keyB...)) != len(keyA) {
						t.Errorf("the key of %s has another length", left)
					}
				}
			}
		}
	}
}

// Indexes store keys, so their bytes must not change.
func TestKeyBytes(t *testing.T) {
	got := fmt.Sprintf("% x", value.OfJSON(`[null,false,true,-2,9007199254740993,{"a":"é"}]`).AppendKey(nil))
	want := "07 02 03 04 05 3f ff ff ff ff ff ff ff 05 c3 40 00 00 00 00 00 00 80 01 08 06 62 00 06 c4 aa 00 00 00"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestComputedNumbersReadBackEqual(t *testing.T) {
	for _, f := range []float64{0, 0.1, 1e-7, 1 << 60, 1<<63 - 1024, 1 << 63, -1 << 63, 1e21, math.MaxFloat64} {
		if v := value.OfFloat(f); value.Compare(v, value.OfJSON(v.String())) != 0 || !json.Valid(v.AppendJSON(nil)) {
			t.Errorf("%g is written as %s", f, v)
		}
	}
}

func TestExtract(t *testing.T) {
	doc := []byte(`{"s":"}\\\"\\","a":{"b":1},"l":[{"x":[1,2]},3,{"x":[4]},{"y":5}],"d":1,"d":2}`)
	for text, want := range map[string]string{
		"/a/b": "[1]", "/a/c": "[undefined]", "/s/b": "[undefined]", "/d": "[2]", "/l/[]/x/[]": "[1 2 4]", "/l/[]/y": "[5]", "/a/[]": "[]",
	} {
		path, _ := docpath.Parse(text)
		var got []value.Value
		value.Extract(doc, path, func(v value.Value) { got = append(got, v) })
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}

func decode(v value.Value) any {
	switch v.Kind() {
	case value.Object:
		object := map[string]any{}
		for member := range v.Members() {
			object[member.Name] = decode(member.Value())
		}
		return object
	case value.Array:
		array := []any{}
		for element := range v.Elements() {
			array = append(array, decode(element))
		}
		return array
	}
	return map[value.Kind]any{value.Bool: v.Bool(), value.Number: v.Float(), value.String: value.OfJSON(value.OfString(v.Str()).String()).Str()}[v.Kind()]
}

func FuzzReadsAsTheStandardLibrary(f *testing.F) {
	f.Add([]byte(`{"a\"": [1e3, -0.5, "\ud83d\ude00 \ud83d \u0001\/\\", {}, [], null], "b": {"]": true}, "b": "}"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var want any
		v, err := value.Parse(text)
		if err != nil || json.Unmarshal(text, &want) != nil {
			return
		}
		if got := decode(v); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if key := v.AppendKey(nil); value.KeyLen(key) != len(key) {
			t.Fatalf("the key %x has another length", key)
		}
	})
}
