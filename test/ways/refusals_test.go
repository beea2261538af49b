package ways_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/suite"
)

const secret = "sunken-treasure"

type refusal struct{ sql, phrase string }

func readRefusals(t *testing.T, places *strings.Replacer) map[string][]refusal {
	text, err := os.ReadFile("testdata/refused.txt")
	expect.NoError(t, err)
	byKey := map[string][]refusal{}
	var key, phrase string
	for line := range strings.Lines(string(text)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			key, phrase, _ = strings.Cut(line[1:], "]")
		default:
			byKey[key] = append(byKey[key], refusal{places.Replace(line), strings.TrimSpace(phrase)})
		}
	}
	return byKey
}

// cause is an error's text without its quotations of the statement.
func cause(err error, sql string) string {
	message, _, _ := strings.Cut(strings.Replace(err.Error(), sql, "", 1), "LINE 1")
	return message
}

func contents(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	expect.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && entry.Type().IsRegular() {
			content, err = os.ReadFile(path)
		}
		found[path] = string(content)
		return err
	}))
	return found
}

func TestRefusals(t *testing.T) {
	outside := t.TempDir()
	source, canary := filepath.Join(outside, "source"), filepath.Join(outside, "canary.csv")
	expect.NoError(t, os.MkdirAll(filepath.Join(source, "inner"), 0o700))
	expect.NoError(t, os.WriteFile(canary, []byte("secret\n"+secret+"\n"), 0o600))
	expect.NoError(t, os.WriteFile(filepath.Join(source, "open.csv"), []byte("word\nwelcome\n"), 0o600))
	expect.NoError(t, os.Symlink(canary, filepath.Join(source, "link.csv")))
	expect.NoError(t, os.Symlink(outside, filepath.Join(source, "outside")))
	before := contents(t, outside)

	node := suite.Start(t, binary, "--external", "files="+source)
	node.Send("POST", node.CreateContainer("shop", `{"id":"orders"}`)+"/docs", `{"id":"a"}`)
	node.Send("POST", node.CreateContainer("vault", `{"id":"secrets"}`)+"/docs", `{"id":"s","secret":"`+secret+`"}`)
	node.CLI("flush")
	node.SQL("CREATE VIEW shop.peephole AS SELECT secret FROM vault.secrets")
	// These show that the refusals are not for want of a working source or view. The second also fills the result cache.
	node.WantSQL("SELECT * FROM OPENROWSET(BULK 'open.csv', DATA_SOURCE = files, FORMAT = CSV) AS f", `[["welcome"]]`)
	node.WantSQL("SELECT * FROM shop.peephole", `[["`+secret+`"]]`)

	keys := map[string]string{"master": node.Key, "read-only": newKey(node, "reader", "--read-only"), "shop": newKey(node, "clerk", "--database", "shop")}
	places := strings.NewReplacer("DATA_SOURCE", "DATA_SOURCE", "DATABASE", "DATABASE",
		"CANARY", canary, "NEW", filepath.Join(outside, "new.csv"), "DATA", node.Data)
	for name, refusals := range readRefusals(t, places) {
		t.Run(name, func(t *testing.T) {
			eachWay(t, node, keys[name], func(t *testing.T, run way) {
				for _, r := range refusals {
					rows, err := run(t.Context(), r.sql)
					if err == nil || !strings.Contains(strings.ToLower(cause(err, r.sql)), r.phrase) || strings.Contains(fmt.Sprint(rows, err), secret) {
						t.Errorf("%s\ngave %v, %v; want a refusal that says %q", r.sql, rows, err, r.phrase)
					}
				}
				if rows, err := run(t.Context(), "SELECT id FROM shop.orders"); fmt.Sprint(rows) != "[[a]]" {
					t.Errorf("the next query gave %v, %v", rows, err)
				}
			})
		})
	}
	if after := contents(t, outside); !maps.Equal(before, after) {
		t.Errorf("the files were\n%v\nand are\n%v", before, after)
	}
	node.WantSQL("SELECT table_name FROM information_schema.tables WHERE table_name IN ('leak', 'peephole')", `[["peephole"]]`)
}
