package docpath_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/docpath"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestParse(t *testing.T) {
	root := docpath.Path{}
	for _, c := range []struct {
		text, canonical string
		want            docpath.Path
	}{
		{`/a/b`, `/a/b`, root.Child("a").Child("b")},
		{`/items/[]/[]/price`, `/items/[]/[]/price`, root.Child("items").Elements().Elements().Child("price")},
		{`/"odd/name"/x`, `/"odd/name"/x`, root.Child("odd/name").Child("x")},
		{`/"pl\u0061in"`, `/plain`, root.Child("plain")},
		{`/"[]"/""`, `/"[]"/""`, root.Child("[]").Child("")},
		{`/Volcano Name/a.b`, `/Volcano Name/a.b`, root.Child("Volcano Name").Child("a.b")},
		{`/a"<b`, `/"a\"<b"`, root.Child(`a"<b`)},
		{`/"a\u0000"`, `/"a\u0000"`, root.Child("a\x00")},
	} {
		got, err := docpath.Parse(c.text)
		if err != nil || !slices.Equal(got, c.want) || got.String() != c.canonical {
			t.Errorf("Parse(%s) = %s, %v; want %s", c.text, got, err, c.canonical)
		}
		if want := strings.Contains(c.text, "/[]"); got.HasArray() != want {
			t.Errorf("HasArray(%s) is not %v", c.text, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{``, `a`, `/`, `/a/`, `/a//b`, `/[]/a`, `/"open`, `/"a"b`, `/"\x"`} {
		if path, err := docpath.Parse(text); !errors.Is(err, fault.Invalid) {
			t.Errorf("Parse(%s) = %s, %v", text, path, err)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add(`/"a/b"/[]/ c`)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		paths := []docpath.Path{docpath.Path{}.Child(text).Elements()}
		if parsed, err := docpath.Parse(text); err == nil {
			paths = append(paths, parsed)
		}
		for _, path := range paths {
			if again, err := docpath.Parse(path.String()); err != nil || !slices.Equal(again, path) {
				t.Fatalf("%s reads back as %s, %v", path, again, err)
			}
		}
	})
}
