package manual

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

var (
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	goName      = regexp.MustCompile(`^(?:(\w+)\.)?(\w+)$`)
	// The folder lake is left out, since every data folder has one too.
	sourcePath = regexp.MustCompile(`^(\.ci|analytical|api|bench|changefeed|cmd|docs|docstore|examples|internal|query|raft|test)/[\w./-]+$`)
)

func allPages(t *testing.T) (pages []page) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".cache", "node_modules", "dist"}, entry.Name()):
			return fs.SkipDir
		case filepath.Ext(path) == ".md":
			pages = append(pages, readPage(t, path))
		}
		return nil
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return pages
}

// hasAnchor spells the headings as GitHub does.
func (p page) hasAnchor(anchor string) bool {
	return slices.ContainsFunc(find[*ast.Heading](p.tree), func(heading *ast.Heading) bool {
		return anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(p.textOf(heading)), ""), " ", "-")
	})
}

// follow fails the test unless the destination exists. It returns the file, or "" for one outside the project.
func (p page) follow(t *testing.T, destination []byte) string {
	link, err := url.Parse(string(destination))
	if err != nil {
		t.Fatalf("%s: %v", p.path, err)
	}
	if link.IsAbs() {
		return ""
	}
	target := p.path
	if link.Path != "" {
		target = p.beside(link.Path)
	}
	if _, err := os.Stat(target); err != nil || link.Fragment != "" && !readPage(t, target).hasAnchor(link.Fragment) {
		t.Errorf("%s links to %s, which does not exist", p.path, destination)
		return ""
	}
	return target
}

// A link into a Go file, whose text is a name such as Store.Apply, must lead to that function.
func TestLinksLeadSomewhere(t *testing.T) {
	for _, p := range allPages(t) {
		for _, image := range find[*ast.Image](p.tree) {
			p.follow(t, image.Destination)
		}
		for _, link := range find[*ast.Link](p.tree) {
			target, name := p.follow(t, link.Destination), goName.FindStringSubmatch(p.textOf(link))
			if filepath.Ext(target) != ".go" || name == nil || name[2] == "go" {
				continue
			}
			receiver := ""
			if name[1] != "" {
				receiver = `\(\w+ \*?` + name[1] + `\) `
			}
			source, err := os.ReadFile(target)
			if err != nil || !regexp.MustCompile(`(?m)^func `+receiver+name[2]+`\(`).Match(source) {
				t.Errorf("%s names %s, which %s does not have", p.path, name[0], target)
			}
		}
	}
}

func TestNamedFilesExist(t *testing.T) {
	for _, p := range allPages(t) {
		var code []string
		for _, span := range find[*ast.CodeSpan](p.tree) {
			code = append(code, strings.Fields(p.textOf(span))...)
		}
		for _, step := range p.steps() {
			code = append(code, strings.Fields(step.commands)...)
		}
		for _, word := range code {
			word = strings.TrimSuffix(strings.TrimPrefix(word, "./"), "/...")
			if _, err := os.Stat(filepath.Join(root, word)); err != nil && sourcePath.MatchString(word) {
				t.Errorf("%s names %s, which does not exist", p.path, word)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := readPage(t, filepath.Join(root, "README.md"))
	var listed []string
	for _, link := range find[*ast.Link](readme.tree) {
		listed = append(listed, readme.beside(string(link.Destination)))
	}
	for _, p := range allPages(t) {
		if filepath.Dir(p.path) == filepath.Join(root, "docs") && !slices.Contains(listed, p.path) {
			t.Errorf("the README has no link to %s", p.path)
		}
	}
}
