package dql_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/docstore/dql/functions"
	"github.com/freshetdb/freshet/internal/fault"
)

// Each line of a file in testdata is one of:
//
//	doc JSON                  adds a document
//	param @NAME JSON          adds a parameter
//	settings JSON [=> WANT]   sets the container's definition
//	reset                     forgets all of those
//	SELECT ... => WANT        the rows, as an array
//	filter SELECT ... => WANT what the planner is told
//	EXPRESSION => WANT        its value
//
// WANT may be "error: " and a part of the message, or "about N within D".

var testEnv = dql.Env{Now: time.Date(2031, 3, 31, 8, 9, 10, 123456700, time.UTC), Seed: 7}

type fixture struct {
	docs       [][]byte
	parameters []dql.Parameter
	settings   *dql.Settings
}

func caseFiles(t testing.TB) map[string]string {
	paths, _ := filepath.Glob("testdata/*.txt")
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = string(text)
	}
	return files
}

func TestCases(t *testing.T) {
	for path, text := range caseFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var f fixture
			for i, line := range strings.Split(text, "\n") {
				input, want, _ := strings.Cut(line, " => ")
				got, err := f.run(t, input)
				if errors.Is(err, fault.Invalid) || errors.Is(err, fault.TooLarge) {
					got = "error: " + err.Error()
				} else if err != nil {
					t.Fatalf("%s:%d: %v", path, i+1, err)
				}
				if !agrees(got, want) {
					t.Errorf("%s:%d: %s\n got %s\nwant %s", path, i+1, input, got, want)
				}
			}
		})
	}
}

func agrees(got, want string) bool {
	if part, ok := strings.CutPrefix(want, "error: "); ok {
		return strings.HasPrefix(got, "error: ") && strings.Contains(got, part)
	}
	var near, tolerance float64
	if _, err := fmt.Sscanf(want, "about %g within %g", &near, &tolerance); err == nil {
		number, err := strconv.ParseFloat(got, 64)
		return err == nil && math.Abs(number-near) <= tolerance
	}
	return got == want
}

func (f *fixture) run(t *testing.T, input string) (got string, err error) {
	switch word, rest, _ := strings.Cut(input, " "); strings.ToLower(word) {
	case "", "#":
	case "reset":
		*f = fixture{}
	case "doc":
		f.docs = append(f.docs, []byte(rest))
	case "param":
		name, text, _ := strings.Cut(rest, " ")
		f.parameters = append(f.parameters, dql.Parameter{Name: name, Value: json.RawMessage(text)})
	case "settings":
		f.settings, err = dql.ParseSettings([]byte(rest))
	case "filter":
		query, err := dql.Compile(rest, f.parameters, f.settings)
		if err != nil {
			return "", err
		}
		return describe(query.Filter), nil
	case "select":
		got, err = f.rows(t, input)
		return "[" + got + "]", err
	default:
		if got, err = f.rows(t, "SELECT VALUE "+input); got == "" {
			got = "undefined"
		}
	}
	return got, err
}

func (f *fixture) rows(t *testing.T, text string) (string, error) {
	query, err := dql.Compile(text, f.parameters, f.settings)
	if err != nil {
		return "", err
	}
	rows, err := query.All(t.Context(), testEnv, f.docs)
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = string(row)
	}
	return strings.Join(texts, ","), err
}

func TestEveryFunctionHasCasesAndIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/document-queries.md")
	if err != nil {
		t.Fatal(err)
	}
	var cases string
	for _, text := range caseFiles(t) {
		cases += strings.ToUpper(text)
	}
	for _, name := range functions.Names() {
		if !regexp.MustCompile(`\b` + name + `\(`).MatchString(cases) {
			t.Errorf("no case calls %s", name)
		}
		if !regexp.MustCompile("(?i)`" + name + "[(`]").Match(manual) {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
