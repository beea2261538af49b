package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const root = "../.."

type page struct {
	path   string
	source []byte
	tree   ast.Node
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return page{path, source, goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))}
}

// beside resolves a path that the page gives.
func (p page) beside(path string) string { return filepath.Join(filepath.Dir(p.path), path) }

func (p page) textOf(node ast.Node) string {
	var all strings.Builder
	for _, part := range find[*ast.Text](node) {
		all.Write(part.Value(p.source))
	}
	return all.String()
}

func find[N ast.Node](tree ast.Node) (found []N) {
	if node, ok := tree.(N); ok {
		found = append(found, node)
	}
	for child := tree.FirstChild(); child != nil; child = child.NextSibling() {
		found = append(found, find[N](child)...)
	}
	return found
}
