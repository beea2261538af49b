// Package layout_test holds the tree to the import rules of docs/architecture.md.
package layout_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/freshetdb/freshet/"

// mayImport has every top-level folder with Go code, and the others that it may import. All may import internal.
var mayImport = map[string][]string{
	"internal":   {},
	"changefeed": {},
	"raft":       {},
	"lake":       {},
	"docstore":   {"changefeed"},
	"analytical": {"changefeed", "lake"},
	"query":      {"analytical", "lake"},
	"api":        {"changefeed", "raft", "lake", "docstore", "analytical", "query"},
	"cmd":        {"changefeed", "raft", "lake", "docstore", "analytical", "query", "api"},
	"examples":   {"api"},
	"test":       {"changefeed", "raft", "lake", "docstore", "analytical", "query", "api"},
}

// onlyIn confines a library to one folder. Tests may use DuckDB anywhere, to make data and to check answers.
var onlyIn = map[string]string{
	"github.com/hashicorp/raft": "raft",
	"github.com/duckdb":         "query/duckdb",
	"C":                         "query/duckdb",
}

// The clients are for other people's programs, which must not link a server.
var (
	clients       = []string{"api/client", "api/restclient"}
	clientsMayUse = []string{"api/proto", "api/wire", "api/importer/bulk", "internal/fault", "internal/jsontext"}
)

type goPackage struct {
	ImportPath                               string
	Imports, TestImports, XTestImports, Deps []string
}

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

func (p goPackage) violations() (found []string) {
	name := strings.TrimPrefix(p.ImportPath, module)
	report := func(format string, args ...any) { found = append(found, name+" "+fmt.Sprintf(format, args...)) }
	folder, _, _ := strings.Cut(name, "/")
	allowed, known := mayImport[folder]
	if !known {
		report("is in none of the top-level folders")
	}
	for _, path := range slices.Concat(p.Imports, p.TestImports, p.XTestImports) {
		if other, ours := strings.CutPrefix(path, module); ours && !within(other, folder, "internal") && !within(other, allowed...) {
			if forTests := !slices.Contains(p.Imports, path); !forTests || !within(other, "test") {
				report("may not import %s", other)
			}
		}
	}
	for library, home := range onlyIn {
		if !within(name, home, "test") && slices.ContainsFunc(p.Imports, func(path string) bool { return within(path, library) }) {
			report("imports %s, which belongs to %s", library, home)
		}
	}
	if within(name, clients...) {
		for _, path := range p.Deps {
			if other, ours := strings.CutPrefix(path, module); ours && !within(other, name) && !within(other, clientsMayUse...) {
				report("is a client, and depends on %s", other)
			}
		}
	}
	return found
}

func TestImportsFollowTheRules(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-tags", "interop", "-json=ImportPath,Imports,TestImports,XTestImports,Deps", "../../...")
	list.Stderr = t.Output()
	listing, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		for _, violation := range p.violations() {
			t.Error(violation)
		}
		folder, _, _ := strings.Cut(strings.TrimPrefix(p.ImportPath, module), "/")
		seen[folder] = true
	}
	for folder := range mayImport {
		if !seen[folder] {
			t.Errorf("go list found no package in %s", folder)
		}
	}
}

func TestViolationsAreFound(t *testing.T) {
	for want, p := range map[string]goPackage{
		"lake/cloud may not import docstore":                           {ImportPath: "lake/cloud", Imports: []string{module + "docstore"}},
		"raft may not import api/wire":                                 {ImportPath: "raft", XTestImports: []string{module + "api/wire"}},
		"api may not import test/suite":                                {ImportPath: "api", Imports: []string{module + "test/suite"}},
		"internal/disk may not import lake":                            {ImportPath: "internal/disk", Imports: []string{module + "lake"}},
		"api imports github.com/hashicorp/raft, which belongs to raft": {ImportPath: "api", Imports: []string{"github.com/hashicorp/raft"}},
		"query imports C, which belongs to query/duckdb":               {ImportPath: "query", Imports: []string{"C"}},
		"api/client is a client, and depends on docstore":              {ImportPath: "api/client", Deps: []string{module + "docstore"}},
		"util is in none of the top-level folders":                     {ImportPath: "util"},
	} {
		if got := p.violations(); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
