package document_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

func spec(t testing.TB, paths ...string) document.KeySpec {
	t.Helper()
	spec, err := document.NewKeySpec(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestStoredForm(t *testing.T) {
	for body, want := range map[string]string{
		"\uFEFF {\r\n\t\"id\" : \"a b\" , \"x\" : [ 1 , { } , [ ] ] } \n":    `{"id":"a b","x":[1,{},[]]}`,
		`{"id":"a","n":1.10E+2,"big":123456789012345678901234567890,"z":-0}`: "",
		`{"id":"a","s":"\u00e9\/é\ud800","k":1,"k":2}`:                       "",
		`{"_rid":"x","_ts":1,"id":"a","_self":{"a":[1]},"n":1, "_etag" : 2}`: `{"id":"a","n":1}`,
		`{ "\u005fts" : 1 , "id":"a","_attachments":"","in":{"_ts":1}}`:      `{"id":"a","in":{"_ts":1}}`,
	} {
		if want == "" {
			want = body
		}
		got, err := document.Parse(nil, []byte(body), spec(t, "/id"))
		if err != nil || string(got.JSON) != want {
			t.Errorf("%s gave %s, %v", body, got.JSON, err)
		}
	}
}

func nested(depth int) string {
	return `{"id":"a","x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func sized(size int) string { return `{"id":"a","x":"` + strings.Repeat("x", size-17) + `"}` }

func TestRefusals(t *testing.T) {
	for body, want := range map[string]string{
		``:                               "line 1, column 1: expected an object",
		`[{"id":"a"}]`:                   `found '['`,
		"{\"id\":\"é\",\n \"é\":tru}":    "line 2, column 6: expected a value",
		`{"id":"a",}`:                    "column 11: expected a property name",
		`{"id":"a","x":[1,]}`:            "expected a value",
		`{"id":"a"} {}`:                  "expected nothing more",
		`{"id":"a"`:                      "the text ends",
		`{"id":"a`:                       "closing quote",
		`{"id":"a","n":007}`:             "cannot start with 0",
		`{"id":"a","n":1.}`:              "expected a digit",
		`{"id":"a","n":NaN}`:             "expected a value",
		`{"id":"a\x"}`:                   "after the backslash",
		`{"id":"\u12g4"}`:                "hexadecimal",
		"{\"id\":\"long enough\ta\"}":    "control character",
		"{\"id\":\"long enough\xe9 a\"}": "0xe9 is not UTF-8",
		"{\"id\":\"a\"}\x00":             "expected nothing more",
		`{}`:                             `no "id"`,
		`{"id":"a","id":7}`:              "must be a string",
		`{"id":""}`:                      "empty",
		`{"id":"a/b"}`:                   "holds /",
		`{"id":"\ud800"}`:                "surrogate",
		`{"id":"a","p":[1]}`:             "/p is an object or an array",
		`{"id":"a","p":1e99999999999}`:   "exponent",
		nested(129):                      "more than 128 levels",
		sized(document.MaxBytes + 1):     "the limit is 2 MB",
		`{"id":"` + strings.Repeat("x", 1024) + `"}`:         "limit is 1023",
		`{"id":"a","p":"` + strings.Repeat("x", 2049) + `"}`: "longer than 2048",
	} {
		_, err := document.Parse(nil, []byte(body), spec(t, "/p"))
		kind := fault.Invalid
		if len(body) > document.MaxBytes {
			kind = fault.TooLarge
		}
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %v; want %q", body, err, want)
		}
	}
	for _, body := range []string{nested(128), " " + sized(document.MaxBytes), `{"id":"a","p":"\ufffd\\ufffd\ud83d\ude00"}`} {
		if _, err := document.Parse(nil, []byte(body), spec(t, "/p")); err != nil {
			t.Errorf("%.60s: %v", body, err)
		}
	}
}

func TestKeyOfBodyAndHeaderAgree(t *testing.T) {
	levels := spec(t, "/a/b", `/"x/y"`)
	for _, c := range []struct{ members, header, want string }{
		{`"a":{"b":1.0},"x/y":"\u00e9"`, ` [ 10e-1 , "é" ] `, `[1,"é"]`},
		{`"a":{"b":"1"},"x\/y":null`, `["\u0031",null]`, `["1",null]`},
		{`"a":{"b":1},"a":{"c":2},"x/y":1,"x/y":true`, `[{ },true]`, `[{},true]`},
		{`"a":[{"b":1}],"b":2,"c":{"x/y":3}`, `[{},{}]`, `[{},{}]`},
		{`"a":{"b":9007199254740993},"x/y":-0.0`, `[9007199254740993,0]`, `[9007199254740993,0]`},
		{`"a":{"b":"\n\"\\"},"x/y":-1.250E-2`, `["\u000A\u0022\\",-0.0125]`, `["\u000a\"\\",-0.0125]`},
	} {
		parsed, err := document.Parse(nil, []byte(`{"id":"a",`+c.members+`}`), levels)
		header, headerErr := levels.ParseKey(c.header)
		if err != nil || headerErr != nil || string(parsed.Key) != c.want || header != parsed.Key {
			t.Errorf("%s: %s, %v and %s, %v; want %s", c.members, parsed.Key, err, header, headerErr, c.want)
		}
	}
	for _, header := range []string{`a`, `"a"`, `["a"]`, `[1,2,3]`, `[1,2,]`, `[1 2]`, `[1,2]x`, `[[1],2]`, `[`} {
		if key, err := levels.ParseKey(header); !errors.Is(err, fault.Invalid) {
			t.Errorf("%s gave %s, %v", header, key, err)
		}
	}
}

func TestNumbersAreEqualKeysExactlyIfEqual(t *testing.T) {
	random, one := rand.New(rand.NewPCG(1, 2)), spec(t, "/p")
	byValue := map[string]document.Key{}
	for range 20_000 {
		text := fmt.Sprintf("%s%d.%03de%d", []string{"", "-"}[random.IntN(2)], random.IntN(3)*10, random.IntN(3)*100, random.IntN(70)-35)
		key, err := one.ParseKey("[" + text + "]")
		want, _ := new(big.Rat).SetString(text)
		got, ok := new(big.Rat).SetString(strings.Trim(string(key), "[]"))
		if earlier := byValue[want.String()]; err != nil || !ok || got.Cmp(want) != 0 || !json.Valid([]byte(key)) || earlier != "" && earlier != key {
			t.Fatalf("%s gave %s, %v; before, %s", text, key, err, earlier)
		}
		byValue[want.String()] = key
	}
}

func TestTTL(t *testing.T) {
	for value, want := range map[string]document.TTL{
		"-1": -1, "60": 60, "6.0e1": 60, "2147483647": 1<<31 - 1,
		"0": 0, "null": 0, `"5"`: 0, "1.5": 0, "-2": 0, "2147483648": 0, "{}": 0,
	} {
		got, err := document.Parse(nil, []byte(`{"id":"a","ttl":7,"in":{"ttl":8},"ttl":`+value+`}`), spec(t, "/id"))
		if err != nil || got.TTL != want || got.BadTTL != (want == 0) {
			t.Errorf("%s gave %+v, %v", value, got, err)
		}
	}
}

// members lists the top-level members that a stored document keeps, as encoding/json sees them.
func members(t *testing.T, object []byte) (names []string, values []string) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var (
			name    json.Token
			value   json.RawMessage
			compact bytes.Buffer
		)
		if name, err = decoder.Token(); err == nil {
			err = errors.Join(decoder.Decode(&value), json.Compact(&compact, value))
		}
		if err == nil && !document.IsSystemProperty(name.(string)) {
			names, values = append(names, name.(string)), append(values, compact.String())
		}
	}
	if err != nil {
		t.Fatalf("%s: %v", object, err)
	}
	return names, values
}

func FuzzParse(f *testing.F) {
	f.Add(`{"id":"a", "p":{"q":-1.5e3}, "_ts":[true,false,null], "s":"\u00e9 é \" long enough"}`)
	f.Add(` { "_rid" : {} , "id":"\n","p":{"q":"x"},"p":{"q":{}},"ttl":5}`)
	key := spec(f, "/p/q")
	f.Fuzz(func(t *testing.T, text string) {
		body := []byte(strings.TrimLeft(text, "\uFEFF"))
		if _, err := key.ParseKey(text); err == nil && text != "" && !json.Valid([]byte(text)) {
			t.Fatal("an invalid key was accepted")
		}
		got, err := document.Minify(body)
		valid := json.Valid(body) && utf8.Valid(body) && bytes.TrimSpace(body)[0] == '{'
		if (err == nil) != valid && !strings.Contains(fmt.Sprint(err), "levels deep") {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
		if err != nil {
			return
		}
		var compact bytes.Buffer
		if err := json.Compact(&compact, got); err != nil || !bytes.Equal(compact.Bytes(), got) {
			t.Fatalf("%s is not minified: %v", got, err)
		}
		if want, kept := fmt.Sprint(members(t, body)), fmt.Sprint(members(t, got)); kept != want {
			t.Fatalf("kept %s; want %s", kept, want)
		}
		parsed, err := document.Parse(nil, body, key)
		if err != nil {
			return
		}
		var top, inner map[string]json.RawMessage
		var id string
		_, _, _ = json.Unmarshal(body, &top), json.Unmarshal(top["id"], &id), json.Unmarshal(top["p"], &inner)
		if inner["q"] == nil {
			inner = map[string]json.RawMessage{"q": []byte("{}")}
		}
		if want, err := key.ParseKey("[" + string(inner["q"]) + "]"); err != nil || parsed.Key != want || parsed.ID != id || top["_ts"] != nil && bytes.Equal(parsed.JSON, body) {
			t.Fatalf("got %+v; want id %q and key %s (%v)", parsed, id, want, err)
		}
	})
}
