package columns

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var (
	keys    = []string{`a`, `A`, `b c`, `x.y`, ``, `größe`, `\u0000`, `q\"`, `_seq`, `ID`}
	scalars = []string{
		`null`, `true`, `false`, `0`, `-0`, `1.0`, `1.50`, `1E22`, `1e400`, `9007199254740993`, `-123456789012345678901234567890123456789012`,
		`""`, `"007"`, `"é\u00e9\/\n"`, `"\ud83d\ude00"`, `"\ud83d"`, `"<&>"`, `"2024-02-29"`, `"2024-05-01T12:00:00.1234567+02:00"`,
	}
)

func randomValue(r *rand.Rand, depth int) string {
	if depth == 0 || r.IntN(2) == 0 {
		return scalars[r.IntN(len(scalars))]
	}
	if r.IntN(2) == 0 {
		return "{" + strings.Join(randomMembers(r, depth-1), ",") + "}"
	}
	elements := make([]string, r.IntN(4))
	for i := range elements {
		elements[i] = randomValue(r, depth-1)
	}
	return "[" + strings.Join(elements, ",") + "]"
}

// randomMembers may repeat a key.
func randomMembers(r *rand.Rand, depth int) []string {
	members := make([]string, r.IntN(5))
	for i := range members {
		members[i] = `"` + keys[r.IntN(len(keys))] + `":` + randomValue(r, depth)
	}
	return members
}

var systemProperties = regexp.MustCompile(`(?m),"_rid":"[^"]+","_self":"[^"]+","_etag":"\\"[^"]+\\"","_ts":\d+,"_attachments":"attachments/"}$`)

func TestExportEqualsImport(t *testing.T) {
	const documents = 2000
	seed := rand.Uint64()
	t.Log("seed", seed)
	r := rand.New(rand.NewPCG(seed, 0))
	var input strings.Builder
	for i := range documents {
		fmt.Fprintf(&input, "{%s}\n", strings.Join(append([]string{fmt.Sprintf(`"id":"%d"`, i)}, randomMembers(r, 4)...), ","))
	}
	node := start(t)
	// The second container is filled from the export of the first.
	file := input.String()
	for _, container := range []string{"db.first", "db.second"} {
		node.CLI("import", container, writeFile(t, file))
		node.CLI("flush")
		node.WantSQL("SELECT count(DISTINCT id) FROM "+container, fmt.Sprintf("[[%d]]", documents))
		file = node.CLI("export", container)
		if n := len(systemProperties.FindAllStringIndex(file, -1)); n != documents {
			t.Fatalf("%s: %d documents end in system properties", container, n)
		}
		got := strings.Split(systemProperties.ReplaceAllString(file, "}"), "\n")
		for i, want := range strings.Split(input.String(), "\n") {
			if got[i] != want {
				t.Fatalf("%s holds\n%s\nwant\n%s", container, got[i], want)
			}
		}
	}
}

func TestRepeatedIDsEndWithEveryRecordOnce(t *testing.T) {
	node := start(t)
	file := writeFile(t, `{"id":"a","n":1} {"id":"b","n":2} {"id":"a","n":4} {"id":"c","n":8}`)
	for _, step := range []struct{ flag, advice string }{
		{"--format=json", "--new-ids --recreate"},
		{"--new-ids", "Add --recreate"},
	} {
		output, err := node.Command(t.Context(), "import", "db.spans", file, step.flag).CombinedOutput()
		if err == nil || !strings.Contains(string(output), step.advice) {
			t.Fatalf("%s: %v: %s", step.flag, err, output)
		}
	}
	node.CLI("import", "db.spans", file, "--new-ids", "--recreate")
	node.CLI("import", "db.spans", file, "--new-ids")
	node.WantSQL("SELECT original_id, n FROM db.spans ORDER BY n", `[["a",1],["b",2],["a",4],["c",8]]`)
}
