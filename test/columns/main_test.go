// Package columns tests, on a real process, the way from files and documents to columns, SQL output and outside readers.
package columns

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

// start runs a node that syncs only when it is flushed.
func start(t *testing.T) *suite.Node {
	t.Helper()
	return suite.Start(t, binary, "--sync-interval", "1h")
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "documents.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
