package tape_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/freshetdb/freshet/analytical/schema/tape"
)

// decode builds what encoding/json would.
func decode(t *testing.T, doc *tape.Tape, v tape.Ref) any {
	switch doc.Kind(v) {
	case tape.Object:
		object := map[string]any{}
		for v = doc.First(v); v != tape.Root; v = doc.Next(v) {
			if _, again := object[string(doc.Key(v))]; again {
				t.Fatalf("the key %q is linked twice", doc.Key(v))
			}
			object[string(doc.Key(v))] = decode(t, doc, v)
		}
		return object
	case tape.Array:
		array := []any{}
		for v = doc.First(v); v != tape.Root; v = doc.Next(v) {
			array = append(array, decode(t, doc, v))
		}
		return array
	case tape.String:
		text := string(doc.Text(v))
		if !utf8.ValidString(text) {
			t.Fatalf("%q is not UTF-8", text)
		}
		return text
	case tape.Integer, tape.Fraction:
		return json.Number(doc.Raw(v))
	case tape.Boolean:
		return string(doc.Raw(v)) == "true"
	default:
		return nil
	}
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	var wide strings.Builder
	for i := range 200 {
		fmt.Fprintf(&wide, `"the same start %d and the same end":%d,`, i%150, i)
	}
	for _, seed := range []string{
		` { "a" : [ 1 , -0.5e+3 , true , false , null , { } , [ ] ] , "\u0061b" : "12345678\"\\\/\b\f\n\r\t\u00e9\ud83d\ude00" } `,
		`{"a":1,"\u0061":2,"b":{"a":3,"a":4},"":5,"":6}`, "{" + wide.String() + `"z":0}`,
		``, `[]`, `{`, `{"a"`, `{"a":`, `{"a":1,}`, `{"a":[1,]}`, `{"a":01}`, `{"a":1.}`, `{"a":-}`, `{"a":1e}`, `{"a":tru}`, `{} x`, "{}\x00",
		`{"a":"\x"}`, `{"a":"\u12"}`, `{"a":"\`, "{\"a\":\"\xff\"}", `{"a":` + strings.Repeat("[", 100_000),
	} {
		f.Add([]byte(seed))
	}
	surrogate := regexp.MustCompile(`(?i)\\ud[89a-f]`)
	var doc tape.Tape
	f.Fuzz(func(t *testing.T, text []byte) {
		var want map[string]any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		valid := utf8.Valid(text) && json.Valid(text) && decoder.Decode(&want) == nil && want != nil
		if err := doc.Parse(text); err != nil {
			if valid && len(text) < 2000 { // so not too deep
				t.Fatalf("refused %q", text)
			}
			return
		}
		got := decode(t, &doc, tape.Root)
		hasControl := bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' })
		loneSurrogate := surrogate.Match(text) && strings.ContainsRune(fmt.Sprint(want), utf8.RuneError)
		if !valid && !hasControl || valid && !loneSurrogate && !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gives %v, not %v", text, got, want)
		}
	})
}

func TestSpellLoneSurrogates(t *testing.T) {
	for text, want := range map[string]string{
		`"\ud83d\ude00 \u00e9 \\ud83d"`:         `"\ud83d\ude00 \u00e9 \\ud83d"`,
		`"\\\uD83D"`:                            `"\\\\uD83D"`,
		`{"\udc00\ud83d":"\ud83d\ud83d\ude00"}`: `{"\\udc00\\ud83d":"\\ud83d\ud83d\ude00"}`,
	} {
		if got := tape.SpellLoneSurrogates(nil, []byte(text)); string(got) != want || tape.HasLoneSurrogate([]byte(text)) != (text != want) {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
