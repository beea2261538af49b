package patch_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/dql/patch"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

func apply(doc, body []byte) ([]byte, error) {
	p, err := patch.Parse(body)
	if err != nil {
		return nil, err
	}
	whole := func() []byte { return append(bytes.Clone(doc[:len(doc)-1]), `,"_ts":90}`...) }
	return p.Apply(dql.Document{Body: doc, Whole: whole}, dql.Env{Now: time.Unix(100, 0)})
}

// eachCase reads lines of "doc JSON" and "PATCH => RESULT", where a result may be an error's kind and part of its message.
func eachCase(t testing.TB, visit func(doc, body, want string)) {
	text, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	var doc string
	for line := range strings.SplitSeq(string(text), "\n") {
		if rest, ok := strings.CutPrefix(line, "doc "); ok {
			doc = rest
		} else if body, want, ok := strings.Cut(line, " => "); ok {
			visit(doc, body, want)
		}
	}
}

func TestCases(t *testing.T) {
	eachCase(t, func(doc, body, want string) {
		got, err := apply([]byte(doc), []byte(body))
		if kind, part, _ := strings.Cut(want, ": "); err == nil && string(got) != want ||
			err != nil && (fault.From(err).Kind.Error() != kind || !strings.Contains(err.Error(), part)) {
			t.Errorf("%s\n got %s, %v\nwant %s", body, got, err, want)
		}
	})
}

func TestLimits(t *testing.T) {
	const set = `{"op":"set","path":"/a","value":1}`
	wide := `{"id":"a","l":[` + strings.Repeat("1,", 1000) + `1]}`
	deep := strings.Repeat(`{"a":`, 100) + `"` + strings.Repeat("x", 1<<20) + `"` + strings.Repeat("}", 100)
	for message, c := range map[string][2]string{
		"1 to 10 operations": {wide, "[" + strings.Repeat(set+",", 10) + set + "]"},
		"levels deep":        {wide, `[{"op":"remove","path":"` + strings.Repeat("/a", 129) + `"}]`},
		"256 levels":         {wide, `[{"op":"set","path":"/a","value":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}]`},
		"too deep":           {deep, `[{"op":"remove","path":"` + strings.Repeat("/a", 100) + `"}]`},
		"bytes long":         {wide, fmt.Sprintf(`{"operations":[%s],"condition":"from c%s"}`, set, strings.Repeat(" ", 32<<10))},
		"steps for one":      {wide, fmt.Sprintf(`{"operations":[%s],"condition":"from c join x in c.l join y in c.l join z in c.l where z = 0"}`, set)},
	} {
		if _, err := apply([]byte(c[0]), []byte(c[1])); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %s", err, message)
		}
	}
}

func FuzzPatch(f *testing.F) {
	eachCase(f, func(doc, body, _ string) { f.Add([]byte(doc), []byte(body)) })
	f.Fuzz(func(t *testing.T, text, body []byte) {
		before, _ := value.Parse(text)
		if !before.Property("id").Defined() {
			return
		}
		doc := before.AppendJSON(nil)
		got, err := apply(doc, body)
		if again, errAgain := apply(doc, body); !bytes.Equal(got, again) || fmt.Sprint(err) != fmt.Sprint(errAgain) || string(doc) != before.String() {
			t.Fatalf("a second time gives %s, %v", again, errAgain)
		}
		if err != nil {
			if errors.Is(fault.From(err).Kind, fault.Internal) {
				t.Fatal(err)
			}
			return
		}
		if !json.Valid(got) {
			t.Fatalf("%s is not JSON", got)
		}
		for member := range before.Members() {
			named := bytes.ContainsAny(body, `\~`) || bytes.Contains(body, []byte(`"/`+member.Name))
			if !named && value.Of(got).Property(member.Name).String() != before.Property(member.Name).String() {
				t.Fatalf("%s has another %q", got, member.Name)
			}
		}
	})
}
