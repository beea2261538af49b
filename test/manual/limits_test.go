package manual

import (
	goast "go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

// In the table of limits, a figure links to a package, and the link's title names the constant.
func TestLimitsAreTheConstants(t *testing.T) {
	p, checked := readPage(t, filepath.Join(root, "docs/limits.md")), 0
	units := map[string]int64{
		"": 1, "million": 1e6, "MB": 1e6, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "s": 1e9, "min": 60e9, "h": 3600e9,
	}
	for _, link := range find[*ast.Link](p.tree) {
		if len(link.Title) == 0 {
			continue
		}
		digits, unit, _ := strings.Cut(p.textOf(link), " ")
		number, err := strconv.ParseInt(strings.ReplaceAll(digits, ",", ""), 10, 64)
		value := constantOf(t, p.beside(string(link.Destination)), string(link.Title))
		if err != nil || strconv.FormatInt(number*units[unit], 10) != value {
			t.Errorf("the table says %s, but %s in %s is %s", p.textOf(link), link.Title, link.Destination, value)
		}
		checked++
	}
	if checked == 0 {
		t.Error("no figure names its constant")
	}
}

var reference = regexp.MustCompile(`\b[A-Za-z][\w.]*`)

// constantOf evaluates a constant that is made of numbers, units of time and other constants of its package.
func constantOf(t *testing.T, folder, name string) string {
	if duration, ok := map[string]string{"time.Second": "1000000000", "time.Minute": "60000000000", "time.Hour": "3600000000000"}[name]; ok {
		return duration
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.go"))
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range goast.Preorder(file) {
			if spec, ok := node.(*goast.ValueSpec); ok && len(spec.Values) == 1 && spec.Names[0].Name == name {
				expression := reference.ReplaceAllStringFunc(types.ExprString(spec.Values[0]), func(other string) string { return constantOf(t, folder, other) })
				if result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, expression); err == nil {
					return result.Value.ExactString()
				}
			}
		}
	}
	return "unknown"
}
