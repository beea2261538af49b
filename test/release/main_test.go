//go:build interop

package release_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

const checkout = "../.."

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

// attempt runs a command in dir. As in a shell, NAME=VALUE may come before it.
func attempt(t *testing.T, dir string, words ...string) (string, error) {
	t.Helper()
	environment := os.Environ()
	for ; strings.Contains(words[0], "="); words = words[1:] {
		environment = append(environment, words[0])
	}
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir, command.Env = dir, environment
	output, err := command.CombinedOutput()
	return string(output), err
}

func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	output, err := attempt(t, dir, words...)
	if err != nil {
		t.Fatalf("%q: %v\n%s", words, err, output)
	}
	return output
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	expect.NoError(t, err)
	return string(content)
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		expect.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		expect.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

// wantDemoAndConsole runs a binary far from any source.
func wantDemoAndConsole(t *testing.T, path string) {
	t.Helper()
	dir := t.TempDir()
	screen, err := os.Create(filepath.Join(dir, "screen"))
	expect.NoError(t, err)
	defer screen.Close()
	demo := process.Binary(path).Command(t.Context(), []string{"TMPDIR=" + dir}, "demo", "--stay")
	demo.Dir, demo.Stdout, demo.Stderr = dir, screen, screen
	expect.NoError(t, demo.Start())
	defer func() { expect.NoError(t, errors.Join(demo.Process.Signal(os.Interrupt), demo.Wait())) }()
	var invitation []string
	expect.EventuallyNoError(t, "the demo has ended", func() error {
		if invitation = regexp.MustCompile(`FRESHET_URL=(.*)\n.*FRESHET_KEY=(.*)\n`).FindStringSubmatch(read(t, screen.Name())); invitation == nil {
			return errors.New(read(t, screen.Name()))
		}
		return nil
	})
	wantAll(t, read(t, screen.Name()), "Wrote 50,000 orders", "Iceland", "Delta table", invitation[1]+"/console/")

	client := restclient.New(invitation[1], invitation[2])
	get := func(file string) string {
		response, err := client.Do(t.Context(), http.MethodGet, "/console/"+strings.TrimPrefix(file, "/console/"), nil, nil)
		expect.NoError(t, err)
		defer response.Body.Close()
		content, err := io.ReadAll(response.Body)
		expect.NoError(t, err)
		return string(content)
	}
	assets := regexp.MustCompile(`(?:src|href)="([^":]+\.(?:js|css))"`).FindAllStringSubmatch(get(""), -1)
	if len(assets) < 2 {
		t.Fatalf("the console's page names no script and style: %s", get(""))
	}
	for _, asset := range assets {
		if content := get(asset[1]); len(content) < 1000 {
			t.Errorf("%s is only %q", asset[1], content)
		}
	}
	get("api/node")
}
