// Package backup_test runs backup, restore, recovery and check as real processes, also on damaged files.
package backup_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/lake"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

func equal(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, got, want)
	}
}

// offline runs a command that needs no node.
func offline(t *testing.T, args ...string) (string, error) {
	return process.Output(binary.Command(t.Context(), nil, args...))
}

func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	output, err := offline(t, args...)
	expect.NoError(t, err)
	return output
}

func fails(t *testing.T, reason string, args ...string) {
	t.Helper()
	_, err := offline(t, args...)
	expect.Error(t, err, "exit status", reason)
}

func describe(t *testing.T, data string, flags ...string) *process.Node {
	t.Helper()
	described, err := process.NewNode(binary, data, flags...)
	expect.NoError(t, err)
	return described
}

func put(n *suite.Node, container string, documents ...string) {
	for _, document := range documents {
		n.Send(http.MethodPost, container+"/docs", document, "x-ms-documentdb-is-upsert", "true")
	}
}

// archive leaves rows that exist only in the lake, in a container whose feed forgets at once.
func archive(t *testing.T, n *suite.Node, name string) string {
	t.Helper()
	path := n.CreateContainer("db", fmt.Sprintf(`{"id":%q,"defaultTtl":-1,"analyticalStorageTtl":-1,"changeFeedPolicy":{"maxBytes":1}}`, name))
	put(n, path, `{"id":"old1","ttl":1,"was":1.5}`, `{"id":"old2","ttl":1,"was":2}`, `{"id":"live","n":1}`)
	suite.Eventually(t, "the feed has forgotten the expired documents", func() error {
		n.CLI("flush")
		if feed := n.CLI("feed", "db."+name, "--from", "beginning", "--all-versions"); strings.Contains(feed, "old") {
			return fmt.Errorf("it has %s", feed)
		}
		return nil
	})
	return path
}

func lakeRows(t *testing.T, n *suite.Node, location, container string) string {
	t.Helper()
	n.CLI("flush")
	rows, err := suite.ReadLake(t.Context(), location, "db", container)
	expect.NoError(t, err)
	slices.SortFunc(rows, func(a, b suite.LakeRow) int { return int(a.Seq - b.Seq) })
	return fmt.Sprint(rows)
}

// files returns the content of every file below dir.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	expect.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			contents[path] = string(content)
		}
		return err
	}))
	return contents
}

func flip(t *testing.T, path string, offset int) {
	t.Helper()
	content, err := os.ReadFile(path)
	expect.NoError(t, err)
	content[offset] ^= 1
	expect.NoError(t, os.WriteFile(path, content, 0o600))
}

func truncateHistory(t *testing.T, location, container string) {
	t.Helper()
	opened, err := lake.Open(t.Context(), location, lake.Options{})
	expect.NoError(t, err)
	defer opened.Close()
	expect.NoError(t, opened.Table(lake.TableDir("db", container)).TruncateHistory(t.Context()))
}
