package importer_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"

	"github.com/freshetdb/freshet/api/importer"
	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/api/node"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/tabular"
)

type options = importer.Options

// fixture is a node, and a current folder for files.
type fixture struct {
	*testing.T
	client *restclient.Client
}

func start(t *testing.T) fixture {
	n, err := node.Start(t.Context(), node.Config{Data: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := n.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Chdir(t.TempDir())
	return fixture{t, restclient.New("http://"+n.HTTPAddress, string(n.Key))}
}

func (f fixture) container(name string) restclient.Container { return f.client.Container("db", name) }

func (f fixture) file(name, content string) []string {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		f.Fatal(err)
	}
	return []string{name}
}

func run(ctx context.Context, target importer.Target, o options) (importer.Summary, error) {
	o.Tables, o.Note, o.Progress = tabular.Reader{}, func(string) {}, func(importer.Progress) {}
	return importer.Run(ctx, target, o)
}

func (f fixture) load(name string, o options) importer.Summary {
	f.Helper()
	summary, err := run(f.Context(), f.container(name), o)
	if err != nil {
		f.Fatal(err)
	}
	return summary
}

// refuse expects an import to fail with the given words, and returns the number of documents that it stored.
func (f fixture) refuse(name string, o options, words ...string) int64 {
	f.Helper()
	summary, err := run(f.Context(), f.container(name), o)
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			f.Errorf("want %q in the error: %v", word, err)
		}
	}
	return summary.Stored()
}

func (f fixture) export(name string) string {
	f.Helper()
	var out strings.Builder
	if err := f.container(name).Export(f.Context(), &out); err != nil {
		f.Fatal(err)
	}
	return out.String()
}

var (
	systemProperties = regexp.MustCompile(`,"_rid":.*`)
	generatedID      = regexp.MustCompile(`"[0-9a-f]{32}"`)
)

// documents returns a container's documents without their system properties.
func (f fixture) documents(name string) []string {
	return strings.FieldsFunc(systemProperties.ReplaceAllString(f.export(name), "}"), func(r rune) bool { return r == '\n' })
}

func (f fixture) want(name string, want ...string) {
	f.Helper()
	if got := generatedID.ReplaceAllString(strings.Join(f.documents(name), "\n"), "HASH"); got != strings.Join(want, "\n") {
		f.Errorf("%s holds\n%s\nwant\n%s", name, got, strings.Join(want, "\n"))
	}
}

func zip(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return out.String()
}

func numbered(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "{\"id\":\"%d\"}\n", i+1)
	}
	return text.String()
}

func TestEveryFormGivesTheSameDocuments(t *testing.T) {
	f := start(t)
	const lines, table = "{\"n\":1,\"s\":\"é\"}\n{\"n\":2,\"s\":\"x\"}\n", "n,s\n1,é\n2,x\n"
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	type row struct {
		N int64  `parquet:"n"`
		S string `parquet:"s"`
	}
	var columnar bytes.Buffer
	if err := parquet.Write(&columnar, []row{{1, "é"}, {2, "x"}}); err != nil {
		t.Fatal(err)
	}
	f.load("file", options{Files: f.file("data", lines)})
	f.load("pipe", options{Files: []string{"-"}, Stdin: strings.NewReader(lines)})
	f.want("file", `{"id":HASH,"n":1,"s":"é"}`, `{"id":HASH,"n":2,"s":"x"}`)
	for name, c := range map[string]struct {
		content string
		options
	}{
		"array":        {content: "\uFEFF[\r\n {\"n\": 1,\r\n \"s\": \"é\"},\r\n {\"n\": 2, \"s\": \"x\"}]"},
		"wrapper":      {`{"a":{"b":[{"n":1,"s":"é"},{"n":2,"s":"x"}]}}`, options{Records: "/a/b"}},
		"gzip UTF-16":  {content: zip(utf16(lines))},
		"CSV":          {content: table},
		"CSV mark":     {content: "\uFEFF" + table},
		"TSV UTF-16":   {content: utf16(strings.ReplaceAll(table, ",", "\t"))},
		"CSV Latin-1":  {strings.ReplaceAll(table, "é", "\xe9"), options{Encoding: "latin1"}},
		"Parquet":      {content: columnar.String()},
		"Parquet gzip": {content: zip(columnar.String())},
	} {
		c.Files = f.file(name+" [*]/data", c.content)
		fromFile := f.load("file", c.options)
		c.Files, c.Stdin = []string{"-"}, strings.NewReader(c.content)
		if fromPipe := f.load("pipe", c.options); fromFile.Counts != (bulk.Counts{Unchanged: 2}) || fromPipe != fromFile {
			t.Errorf("%s: %+v from a file, %+v from a pipe", name, fromFile, fromPipe)
		}
	}
}

func TestUnreadableFilesCreateNothing(t *testing.T) {
	f := start(t)
	for content, words := range map[string]string{
		"":                          "empty",
		`{"a":`:                     "truncated",
		`{"Documents":[{"a":1}]}`:   "--records /Documents",
		"a,b\nx,y\n\xe9,z\n":        "line 3: the text is not UTF-8; name the file's encoding with --encoding",
		"{\x00}\x00":                "--encoding",
		"a;b\nx;1,5\n":              "--decimal",
		"PAR1\x15 and nothing more": "Parquet",
		"some words":                "does not look like",
		zip(`[{"a":1}]`)[:15]:       "gzip data is truncated",
	} {
		f.refuse("c", options{Files: f.file("data", content)}, "data: ", words)
	}
	f.refuse("c", options{Files: append(f.file("data", "{}"), "absent")}, "cannot read absent")
	if err := f.client.Call(t.Context(), "GET", "/dbs/db", nil, nil); fault.From(err).Kind != fault.NotFound {
		t.Errorf("reading the database: %v", err)
	}
}

func TestNoValueIsOverwritten(t *testing.T) {
	f := start(t)
	const cosmos = `"_rid":"AA==","_self":"dbs\/AA==\/colls\/","_etag":"\"0a00-0-0-0-5f\"","_attachments":"attachments\/","_ts":1600000000}`
	f.load("own", options{Files: f.file("a", `
		{"a":1,"id":"x"} {"id":7,"original_id":"mine"} {"id":null} {"id":{"$oid":"ab"}} {"id":[1]}
		{"id":"u","_ts":"noon","_etag":"v1"} {"id":"c","Original_ts":0,"_lsn":5,`+cosmos)})
	f.want("own", `{"a":1,"id":"x"}`, `{"id":"7","original_id_2":7,"original_id":"mine"}`, `{"id":HASH,"original_id":null}`,
		`{"id":"ab","original_id":{"$oid":"ab"}}`, `{"id":HASH,"original_id":[1]}`,
		`{"id":"u","original_ts":"noon","original_etag":"v1"}`, `{"id":"c","Original_ts":0,"original_ts_2":1600000000}`)

	exported := options{Files: f.file("export", f.export("own"))}
	if f.load("copy", exported); !slices.Equal(f.documents("copy"), f.documents("own")) || f.load("own", exported).Unchanged != 7 {
		t.Errorf("an export came back as %s", f.documents("copy"))
	}

	files := f.file("b", `{"id":"a/b","user":{"n":5}}`)
	f.refuse("field", options{Files: files}, "line 1", "--new-ids")
	f.refuse("field", options{Files: files, ID: "absent"}, "no value for --id at /absent")
	f.load("field", options{Files: files, ID: "/user/n"})
	f.load("field", options{Files: files, NewIDs: true})
	f.want("field", `{"id":"5","original_id":"a/b","user":{"n":5}}`, `{"id":HASH,"original_id":"a/b","user":{"n":5}}`)
}

func TestEqualRecordsStayApart(t *testing.T) {
	f := start(t)
	files := slices.Concat(f.file("day=1/part", "{}\n{}"), f.file("day=2/part", "{}"), f.file("other", "{}"), f.file("empty", ""), []string{"./other"})
	if got := f.load("c", options{Files: files}); got.Counts != (bulk.Counts{Created: 4}) {
		t.Errorf("got %+v", got)
	}
}

func TestRepeatedIdentity(t *testing.T) {
	f := start(t)
	files := slices.Concat(f.file("a", `{"id":"1","t":"x"}`), f.file("b", "\n"+`{"id":"1","t":"y"}`+"\n"+`{"id":"1","t":"\u0079","n":1}`))
	f.refuse("c", options{Files: files}, `b: line 2 (record 1): the id "1" is also that of a different record, at a: line 1`,
		"--new-ids --recreate", "--id FIELD --recreate", "--upsert", "--partition-key /PATH --recreate")
	f.refuse("c", options{Files: files[1:]}, "The stored document differs", "--upsert")
	f.refuse("c", options{Files: files}, "at a: line 1", "import under another name")
	f.refuse("c", options{Files: files, PartitionKey: []string{"/t"}}, "exists with the partition key /id", "--recreate")
	f.refuse("c", options{Files: f.file("broken", "{"), Recreate: true}, "truncated")
	f.want("c", `{"id":"1","t":"x"}`)
	f.refuse("c", options{Files: files, PartitionKey: []string{"t"}, Recreate: true}, "b: line 3 (record 2): ", "at b: line 2")
	if got := f.load("c", options{Files: files, Upsert: true}); got.Stored() != 3 {
		t.Errorf("got %+v", got)
	}
	f.want("c", `{"id":"1","t":"x"}`, `{"id":"1","t":"\u0079","n":1}`)
}

func TestStopsExactlyAtABadRecord(t *testing.T) {
	f := start(t)
	const good = 75000 // past the first chunk, and in the middle of a command
	rest := strings.Repeat("{}\n", 25000)
	for name, bad := range map[string]string{"client": "{oops}\n", "server": `{"id":"3","n":1}` + "\n"} {
		stored := f.refuse(name, options{Files: f.file("a", numbered(good)+bad+rest)}, fmt.Sprint("a: line ", good+1))
		if found := strings.Count(f.export(name), "\n"); stored != good || found != good {
			t.Errorf("%s: reported %d and stored %d", name, stored, found)
		}
	}
	whole := zip(numbered(5000))
	if stored := f.refuse("cut", options{Files: f.file("a.gz", whole[:len(whole)-4])}, "truncated"); stored != int64(len(f.documents("cut"))) {
		t.Errorf("reported %d", stored)
	}
}

func TestRejects(t *testing.T) {
	f := start(t)
	files := f.file("a", "{\"id\":\"1\"}\n{\"id\":\n{\"id\":\"1\", \"n\":1.0}\n\"\xff\"\n{\"id\":\"2\"}")
	f.refuse("c", options{Files: files, Rejects: "./a"}, "also an input")
	f.refuse("c", options{Files: files, Rejects: f.file("data", `{"file":"x"}`)[0]}, "something other")
	for range 2 {
		if got := f.load("c", options{Files: files, Rejects: "bad"}); got.Stored() != 2 || got.Rejected != 3 {
			t.Errorf("got %+v", got)
		}
	}
	got, _ := os.ReadFile("bad")
	want := regexp.MustCompile(`^{"file":"a","line":2,"position":2,"reason":"broken JSON.*","text":"{\\"id\\":"}
{"file":"a","line":3,"position":3,"reason":".* at a: line 1","record":{"id":"1","n":1.0}}
{"file":"a","line":4,"position":4,"reason":".*","base64":"Iv8i"}
$`)
	if !want.Match(got) {
		t.Errorf("got %s", got)
	}
	f.load("c", options{Files: []string{"bad"}, Records: "record", Upsert: true})
	f.want("c", `{"id":"2"}`, `{"id":"1","n":1.0}`)
}

// meddler stands between an import and its container.
type meddler struct {
	restclient.Container
	meddle func(ctx context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error)
}

func (m meddler) Import(ctx context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error) {
	return m.meddle(ctx, lines, mode)
}

func TestBusyServerAndLostAnswers(t *testing.T) {
	f := start(t)
	c, calls := f.container("c"), 0
	summary, err := run(t.Context(), meddler{c, func(ctx context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error) {
		busy := fault.New(fault.Overloaded, "busy")
		switch calls++; calls {
		case 1:
			return bulk.Result{}, busy
		case 2:
			result, err := c.Import(ctx, lines[:bytes.IndexByte(lines, '\n')+1], mode)
			result.Stopped = new(bulk.FailureOf(2, busy))
			return result, err
		case 3:
			_, _ = c.Import(ctx, lines, mode)
			return bulk.Result{}, fault.New(fault.OutcomeUnknown, "lost")
		}
		return c.Import(ctx, lines, mode)
	}}, options{Files: f.file("a", "{}\n{}\n{}")})
	if want := (importer.Summary{Counts: bulk.Counts{Created: 1, Unchanged: 2}}); err != nil || summary != want {
		t.Errorf("got %+v, %v", summary, err)
	}
	f.want("c", `{"id":HASH}`, `{"id":HASH}`, `{"id":HASH}`)
}

func TestInterruptCountsTheChunkUnderWay(t *testing.T) {
	f := start(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stalled, feeder := io.Pipe()
	defer feeder.Close()
	c := f.container("c")
	summary, err := run(ctx, meddler{c, func(ctx context.Context, lines []byte, mode bulk.Mode) (bulk.Result, error) {
		interrupt()
		return c.Import(ctx, lines, mode)
	}}, options{Files: []string{"-"}, Stdin: io.MultiReader(strings.NewReader(numbered(100)), stalled)})
	if found := len(f.documents("c")); err == nil || !strings.Contains(err.Error(), "interrupted") || found == 0 || summary.Stored() != int64(found) {
		t.Errorf("got %+v and %v, and found %d", summary, err, found)
	}
}

func TestNewIdentitiesDoNotDuplicateAnEarlierRun(t *testing.T) {
	f := start(t)
	files := f.file("a", `{"id":"a b?","k":"é","n":1} {"id":"a b?","k":"é","n":2}`)
	f.refuse("c", options{Files: files, PartitionKey: []string{"/k"}}, "--new-ids --recreate")
	f.refuse("c", options{Files: files, NewIDs: true}, `record 1 is already stored, with the id "a b?"`, "--recreate")
	f.refuse("c", options{Files: files, ID: "n"}, "already stored")
	f.want("c", `{"id":"a b?","k":"é","n":1}`)
	f.load("c", options{Files: files, NewIDs: true, Recreate: true})
	f.load("c", options{Files: files, NewIDs: true})
	f.want("c", `{"id":HASH,"original_id":"a b?","k":"é","n":1}`, `{"id":HASH,"original_id":"a b?","k":"é","n":2}`)

	files = f.file("b", `{"_id":7}`)
	f.load("generated", options{Files: files})
	f.refuse("generated", options{Files: files, ID: "_id"}, "already stored")
	f.load("generated", options{Files: files, ID: "_id", Upsert: true})
	f.want("generated", `{"id":HASH,"_id":7}`, `{"id":"7","_id":7}`)
}
