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
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	run(t, nil, "npm", "ci", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline")

	source := t.TempDir()
	if err := os.WriteFile(filepath.Join(source, "it's zones.csv"), []byte("zone,borough\n1,Queens\n2,Bronx\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	node := suite.Start(t, binary, "--external", "taxi="+source, "--sync-interval", "1h")
	link := strings.TrimSpace(node.CLI("console"))

	run(t, []string{"CHROMIUM=" + chromium, "FRESHET_URL=" + node.URL(), "FRESHET_KEY=" + node.Key, "SIGN_IN_LINK=" + link},
		"node", "--test-reporter=spec", "main.js")
	if strings.Contains(node.Log(), node.Key) || strings.Contains(node.Log(), "#code=") {
		t.Error("the node has logged its key, or a link that gives it")
	}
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
