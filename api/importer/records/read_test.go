package records_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/freshetdb/freshet/api/importer/records"
	"github.com/freshetdb/freshet/internal/orders"
)

// transcript gives a line for each record, and one for the error.
func transcript(input io.Reader, options records.Options) []string {
	var lines []string
	err := records.Read(input, options, func(r *records.Record) error {
		if r.Problem != "" {
			lines = append(lines, fmt.Sprintf("%d bad <%s> %s", r.Line, r.Source, r.Problem))
		} else {
			lines = append(lines, fmt.Sprintf("%d %s", r.Line, r.Object.JSON))
		}
		return nil
	})
	if err != nil {
		lines = append(lines, "error "+err.Error())
	}
	return lines
}

func wantPrefixes(t *testing.T, got, want []string) {
	t.Helper()
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got\n%.500s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestRead(t *testing.T) {
	for _, c := range []struct {
		name, input string
		path, want  []string
	}{
		{"lines", "{\"a\":1}\r\n\r\n  \r\n{\"a\": [1, 2]}", nil, []string{`1 {"a":1}`, `4 {"a":[1,2]}`}},
		{"old Mac lines", "{\"a\":1}\r{\"a\"\r{\"a\":3}\r", nil, []string{`1 {"a":1}`, `2 bad <{"a">`, `3 {"a":3}`}},
		{"array", "[\n {\"a\": 1},\n {\n \"b\": {}\n }\n]\n[{}]", nil, []string{`2 {"a":1}`, `3 {"b":{}}`, `7 {}`}},
		{"empty array", " [ ] ", nil, nil},
		{"concatenated", `{"a":1}{"a":2} {"a":3}`, nil, []string{`1 {"a":1}`, `1 {"a":2}`, `1 {"a":3}`}},
		{"tokens verbatim", `{"n": 123456789012345678901234567890.10E+2, "s": "\u00e9 \/ é"}`, nil, []string{`1 {"n":123456789012345678901234567890.10E+2,"s":"\u00e9 \/ é"}`}},
		{"unclosed line", "{\"a\":\n{\"a\":2}\n{\"a\":3}\n", nil, []string{`1 bad <{"a":> broken JSON: the record is not closed`, `2 {"a":2}`, `3 {"a":3}`}},
		{"unclosed line before the last", "{\"a\":\n{\"a\":2}", nil, []string{`1 bad <{"a":> broken JSON: the record is not closed`, `2 {"a":2}`}},
		{"unclosed string", "{\"a\":\"x\noops\n{}", nil, []string{`1 bad <{"a":"x> broken JSON: the line ends inside`, "2 bad <oops>", "3 {}"}},
		{"closed early", "{\"a\":1},\"b\":2}\n{}", nil, []string{`1 bad <{"a":1},"b":2}> broken JSON: expected the end of the line`, "2 {}"}},
		{"broken indented record", "{\n \"a\": NaN,\n \"b\": [\n  {\"x\":1}\n ]\n}\n{}", nil, []string{"1 bad <{\n \"a\": NaN,\n \"b\": [\n  {\"x\":1}\n ]\n}> broken JSON: expected a value at `NaN,`, on line 2", "7 {}"}},
		{"no objects", "{}\n[{}]\n12", nil, []string{"1 {}", "2 bad <[{}]> a document must be", "3 bad <12> a document must be"}},
		{"broken element", `[{"a":NaN,"b":"]\""}, null, {}]`, nil, []string{`1 bad <{"a":NaN,"b":"]\""}>`, "1 bad <null>", "1 {}"}},
		{"other encoding", "{\"a\":\"\xe9\"}", nil, []string{"1 bad <{\"a\":\"\xe9\"}> " + records.NotUTF8}},
		{"truncated line", "{}\n{\"a\":\"x", nil, []string{"1 {}", `2 bad <{"a":"x> the file ends`}},
		{"truncated array", "[{},\n{}", nil, []string{"1 {}", "2 {}", "error line 2: the file ends"}},
		{"truncated element", "[{},\n{\"a\"", nil, []string{"1 {}", "error line 2: the file ends"}},
		{"last comma", "[{},\n]", nil, []string{"1 {}", "error line 2: broken JSON: a comma"}},
		{"wrapper", `{"links":[{}], "data":{"my items":[{"a":1},{"a":2}]}}`, nil, []string{`error the file looks like a wrapper around its records: to import them, add --records '/data/my items';`}},
		{"document with an id", `{"id":1,"items":[{}]}`, nil, []string{`1 {"id":1,"items":[{}]}`}},
		{"documents with arrays", "{\"items\":[{}]}\n{}", nil, []string{`1 {"items":[{}]}`, "2 {}"}},
		{"wrapper as a document", `{"items":[{}]}`, []string{}, []string{`1 {"items":[{}]}`}},
		{"path", "{\"x\":{\"b\":[1]},\"a\":{\"b\":[\n{\"n\":1}],\"c\":\"}\"},\"z\":1}\n{\"a\":[{\"b\":[{\"n\":2}]}]}", []string{"a", "b"}, []string{`2 {"n":1}`, `3 {"n":2}`}},
		{"wrong path", `{"Documents":[{}]}`, []string{"documents"}, []string{"error --records finds no array or object at /documents; try --records /Documents"}},
		{"object of records", `{"n":1,"users":{` + strings.Repeat(`"a":{"tags":[{}]},`, 9) + `"b":{}}}`, nil, []string{`error the file looks like a wrapper around its records: to import them, add --records '/users/*';`}},
		{"document of a few objects", `{"a":{},"b":{}}`, nil, []string{`1 {"a":{},"b":{}}`}},
		{"named records", "{\"a\\/\": {\"n\": 1},\n\"b\":\n{}, \"c\":2, \"d\":{\"_key\":1}}", []string{"*"},
			[]string{`1 {"_key":"a\/","n":1}`, `3 {"_key":"b"}`, "3 bad <2> a document must be", `3 bad <{"_key":1}> the record has a property _key`}},
		{"truncated named record", `{"a":`, []string{"*"}, []string{"error line 1: the file ends"}},
		{"truncated wrapper", `{"a":[{}],"count":1`, []string{"a"}, []string{"1 {}", "error line 1: the file ends"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := records.Options{Path: c.path}
			wantPrefixes(t, transcript(strings.NewReader(c.input), options), c.want)
			wantPrefixes(t, transcript(iotest.OneByteReader(strings.NewReader(c.input)), options), c.want)
		})
	}
}

func TestInputLargerThanTheWindow(t *testing.T) {
	element := `{"s":"` + strings.Repeat("x", 1<<20) + `"}`
	huge := `{"data":[` + strings.Repeat(element+",", 40) + "{}]}"
	read := func(input string, path ...string) []string {
		return transcript(strings.NewReader(input), records.Options{Path: path})
	}
	wantPrefixes(t, read(huge), []string{"error the file looks like a wrapper around its records: to import them, add --records /data;"})
	wantPrefixes(t, read(huge, "data"), slices.Repeat([]string{"1 {"}, 41))
	wantPrefixes(t, read("{}\n"+huge+"\n{}"), []string{"1 {}", "2 bad <> the record is larger", "3 {}"})
	wantPrefixes(t, read("["+huge+",\n{}]"), []string{"1 bad <> the record is larger", "2 {}"})
}

func TestReadErrorIsNoEndOfFile(t *testing.T) {
	input := io.MultiReader(strings.NewReader("{\"id\":1}\n"), iotest.ErrReader(errors.New("cut")))
	wantPrefixes(t, transcript(input, records.Options{}), []string{`1 {"id":1}`, "error line 2: cut"})
}

// FuzzRead holds the parser and the splitter to what encoding/json makes of the same text.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"a": [1, -0.5e+3, {"b": null}], "\u0061": "x\n", "c": {}}`, `[{"a":true} , 1, {"é":"12345678\"9"}]`, "{}\n{\"a\":\n{}", `{"a":[{}]}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if bytes.Count(input, []byte("["))+bytes.Count(input, []byte("{")) > 128 {
			t.Skip("may be past the depth limit")
		}
		var got []json.RawMessage
		clean := true
		sink := func(r *records.Record) error {
			if r.Problem != "" {
				clean = false
				return nil
			}
			var compact bytes.Buffer
			var properties map[string]json.RawMessage
			if err := errors.Join(json.Compact(&compact, r.Source), json.Unmarshal(compact.Bytes(), &properties)); err != nil || !bytes.Equal(compact.Bytes(), r.Object.JSON) {
				t.Fatalf("%q became %q (%v)", r.Source, r.Object.JSON, err)
			}
			for name, value := range properties {
				if !bytes.Equal(r.Object.Get(name), value) {
					t.Fatalf("%q of %s is %s", name, r.Object.JSON, r.Object.Get(name))
				}
			}
			got = append(got, bytes.Clone(r.Source))
			return nil
		}
		_ = records.Read(bytes.NewReader(input), records.Options{Path: []string{"a"}}, sink)
		got, clean = nil, true
		err := records.Read(bytes.NewReader(input), records.Options{Path: []string{}}, sink)

		var want []json.RawMessage
		if !json.Valid(input) || !utf8.Valid(input) {
			return
		}
		if json.Unmarshal(input, &want) != nil || want == nil {
			want = []json.RawMessage{bytes.TrimSpace(input)}
		}
		all := len(want)
		want = slices.DeleteFunc(want, func(value json.RawMessage) bool { return value[0] != '{' })
		if err != nil || clean != (all == len(want)) || fmt.Sprintf("%s", got) != fmt.Sprintf("%s", want) {
			t.Fatalf("got %s (%v), want %s", got, err, want)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var input []byte
	for n := range 10000 {
		input = append(orders.Append(input, n, 0), '\n')
	}
	b.SetBytes(int64(len(input)))
	for b.Loop() {
		if err := records.Read(bytes.NewReader(input), records.Options{}, func(*records.Record) error { return nil }); err != nil {
			b.Fatal(err)
		}
	}
}
