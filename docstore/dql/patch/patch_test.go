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
	whole := func() []byte { return append(bytes.Clone(doc[:len(doc)-1]), `,"_ts":90}`...) }
	return new(patch.Effort).Apply(body, dql.Document{Body: doc, Whole: whole}, dql.Env{Now: time.Unix(100, 0)})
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
		"pass over 64 MB":    {deep, `[{"op":"remove","path":"` + strings.Repeat("/a", 100) + `"}]`},
		"bytes long":         {wide, fmt.Sprintf(`{"operations":[%s],"condition":"from c%s"}`, set, strings.Repeat(" ", 32<<10))},
		"steps for one":      {wide, fmt.Sprintf(`{"operations":[%s],"condition":"from c join x in c.l join y in c.l join z in c.l where z = 0"}`, set)},
	} {
		if _, err := apply([]byte(c[0]), []byte(c[1])); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %s", err, message)
		}
	}
}

// costly returns documents and patches that take as long as can be for the work that they are charged.
func costly() map[string][2]string {
	list := func(item string, bytes int) string { return strings.Repeat(item+",", bytes/(len(item)+1)) + item }
	when := func(condition string) string {
		return fmt.Sprintf(`{"operations":[{"op":"set","path":"/a","value":1}],"condition":%q}`, "from c "+condition)
	}
	const size, period = 1_900_000, "abcdefghijklmnopqrstuvwxyzABCDEF"
	tiny, periodic := `{"id":"a","n":5e-324,"l":[`+list("5e-324", size)+`]}`, strings.Repeat(period, size/100)
	return map[string][2]string{
		"elements":   {tiny, when("join x in c.l where ARRAY_CONTAINS(c.l, 'x')")},
		"bindings":   {tiny, when("join x in c.l join y in c.l where false")},
		"properties": {tiny, when("join x in c.l where " + strings.Repeat("c.n = 1 or ", 100) + "false")},
		"keys":       {tiny, when("join x in c.l where c.l = [1]")},
		"sets":       {tiny, when("join x in c.l where SetUnion(c.l, c.l) = 1")},
		"search":     {`{"id":"a","s":"` + periodic + periodic + `","t":"` + periodic + `!"}`, when("join x in [1,2,3,4,5,6] where CONTAINS(c.s, c.t)")},
		"pattern":    {`{"id":"a","s":"` + strings.Repeat("a", 4000) + `"}`, when("where RegexMatch(c.s, '(a*){60}b')")},
		"text":       {`{"id":"a"}`, when("where c.a in (" + list("5e-324", 30_000) + ")")},
		"paths":      {`{"id":"a",` + list(`"\n":1`, size) + `}`, "[" + list(`{"op":"set","path":"/a","value":1}`, 320) + "]"},
	}
}

// exhaust applies a patch as often as one request could, and returns the last error.
func exhaust(doc, body string) (err error) {
	var effort patch.Effort
	for range min(100, 16<<20/len(doc)) {
		_, err = effort.Apply([]byte(body), dql.Document{Body: []byte(doc)}, dql.Env{})
	}
	return err
}

func TestThePatchesOfARequestShareOneAllowance(t *testing.T) {
	for name, c := range costly() {
		if err := exhaust(c[0], c[1]); !errors.Is(err, fault.TooLarge) || !strings.Contains(err.Error(), "together") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	const fair = `{"operations":[{"op":"incr","path":"/n","value":1}],"condition":"from c where c.n < 5 and c.id like 'a%' and array_contains(c.l, 2)"}`
	if err := exhaust(`{"id":"a","n":1,"l":[1,2],"text":"`+strings.Repeat("x", 100_000)+`"}`, fair); err != nil {
		t.Error(err)
	}
}

func BenchmarkCostliestRequests(b *testing.B) {
	for name, c := range costly() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_ = exhaust(c[0], c[1])
			}
		})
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
