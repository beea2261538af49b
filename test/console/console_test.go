//go:build interop

package console

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

func TestConsoleInChromium(t *testing.T) {
	source := t.TempDir()
	must(t, os.WriteFile(filepath.Join(source, "it's zones.csv"), []byte("zone,borough\n1,Queens\n2,Bronx\n"), 0o600))
	node := suite.Start(t, binary, "--external", "taxi="+source, "--sync-interval", "1h")

	browse(t, "main.js", "FRESHET_URL="+node.URL(), "FRESHET_KEY="+node.Key, "SIGN_IN_LINK="+strings.TrimSpace(node.CLI("console")))
	if strings.Contains(node.Log(), node.Key) || strings.Contains(node.Log(), "#code=") {
		t.Error("the node has logged its key, or a link that gives it")
	}
}

// browse runs a script of scenarios.
func browse(t *testing.T, script string, env ...string) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	must(t, err)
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
