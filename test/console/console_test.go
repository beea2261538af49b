//go:build interop

package console

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

func TestConsoleInChromium(t *testing.T) {
	source := t.TempDir()
	expect.NoError(t, os.WriteFile(filepath.Join(source, "it's zones.csv"), []byte("zone,borough\n1,Queens\n2,Bronx\n"), 0o600))
	expect.NoError(t, os.WriteFile(filepath.Join(source, "sums.csv"), []byte("item,n\nx,1\ny,2\nTotal,3\n"), 0o600))
	// It is enough to see that a statement is sent there: test/spark has the real one.
	notSpark := httptest.NewServer(http.NotFoundHandler())
	defer notSpark.Close()
	node := suite.Start(t, binary, "--external", "taxi="+source, "--spark", "sc://"+notSpark.Listener.Addr().String(), "--sync-interval", "1h")

	browse(t, "main.js", "FRESHET_URL="+node.URL(), "FRESHET_KEY="+node.Key, "SIGN_IN_LINK="+strings.TrimSpace(node.CLI("console")))
	if strings.Contains(node.Log(), node.Key) || strings.Contains(node.Log(), "#code=") {
		t.Error("the node has logged its key, or a link that gives it")
	}
}

// browse runs a script of scenarios.
func browse(t *testing.T, script string, env ...string) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	expect.NoError(t, err)
	run(t, nil, "npm", "ci", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline")
	run(t, append(env, "CHROMIUM="+chromium), "node", "--test-reporter=spec", script)
}

func run(t *testing.T, env []string, name string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	command.Env = append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	t.Logf("%s", output)
}
