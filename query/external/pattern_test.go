package external

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/lake"
)

func TestLocations(t *testing.T) {
	names := []string{"a.csv", "a/1.csv", "a/2.txt", "a/part-0", "a/_log/3.csv", "a/.4.csv", "a/_k=1/5.csv.gz", "a/b/c/6.csv", "ab/7.csv", "[a]/8.csv"}
	for location, want := range map[string]string{
		"a":         "a/1.csv a/part-0 a/_k=1/5.csv.gz a/b/c/6.csv",
		"./a//*":    "a/1.csv a/part-0 a/_k=1/5.csv.gz a/b/c/6.csv",
		"a/**":      "a/1.csv a/part-0 a/_k=1/5.csv.gz a/b/c/6.csv",
		"*.csv":     "a.csv",
		"a/?.*":     "a/1.csv a/2.txt",
		"a?/":       "ab/7.csv",
		"**/*.csv":  "a.csv a/1.csv a/b/c/6.csv ab/7.csv [a]/8.csv",
		"a/**/**/c": "a/b/c/6.csv",
		"a/_log":    "a/_log/3.csv",
		"a/.*":      "a/.4.csv",
		"[a]":       "[a]/8.csv",
		"b":         "",
	} {
		p, err := parsePattern(location)
		var found []string
		for _, name := range names {
			if (&Spec{Format: CSV}).covers(p, lake.Entry{Name: name}) {
				found = append(found, name)
			}
		}
		if got := strings.Join(found, " "); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", location, got, err, want)
		}
	}
}

// Both kinds of store must find every file that a pattern stands for: one by its prefix, the other folder by folder.
func FuzzPattern(f *testing.F) {
	f.Add("a/**/b*/?.csv", "a/x/y/bb/1.csv")
	f.Add("a/../b", "b")
	f.Add("**", "a/_b/c")
	f.Fuzz(func(t *testing.T, location, name string) {
		p, err := parsePattern(location)
		if err != nil || !fs.ValidPath(name) {
			return
		}
		if joined := strings.Join(p, "/"); strings.HasPrefix(path.Clean(joined)+"/", "../") || path.IsAbs(joined) {
			t.Fatalf("%q leaves its source", location)
		}
		if p.relate(name) < below {
			return
		}
		if !strings.HasPrefix(name, p.prefix()) {
			t.Errorf("%q lacks the prefix %q", name, p.prefix())
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if p.relate(dir) == unrelated {
				t.Errorf("a walk would not enter %q", dir)
			}
		}
	})
}
