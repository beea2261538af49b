package manual

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yuin/goldmark/ast"

	"github.com/freshetdb/freshet/test/process"
)

// step is a block of shell commands, with the block of text that follows it, if any.
type step struct{ commands, output string }

func (p page) steps() (steps []step) {
	for _, block := range find[*ast.FencedCodeBlock](p.tree) {
		if string(block.Language(p.source)) != "sh" {
			continue
		}
		s := step{commands: string(block.Lines().Value(p.source))}
		if next, ok := block.NextSibling().(*ast.FencedCodeBlock); ok && string(next.Language(p.source)) == "text" {
			s.output = string(next.Lines().Value(p.source))
		}
		steps = append(steps, s)
	}
	return steps
}

// shows compares line by line. In the page, ... stands for any part of a line.
func (s step) shows(output string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(s.output)), `\.\.\.`, `.*`)
	return s.output == "" || regexp.MustCompile("^"+pattern+"$").MatchString(strings.TrimSpace(output))
}

// installed takes the place of `go install`: it copies the binary that the test has built.
const installed = `go() {
  case $* in
    'install ./cmd/freshet') mkdir -p "$BUILT.go/bin" && ln "$BUILT" "$BUILT.go/bin/" ;;
    'env GOPATH') echo "$BUILT.go" ;;
    *) return 1 ;;
  esac
}
`

// runPage types a page's commands into one shell, with free ports for the default ones, and checks what they print.
func runPage(t *testing.T, name, folder, prelude string) {
	binary, err := process.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	node, err := process.NewNode(binary, "")
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"BUILT=" + string(binary), "FRESHET_URL=" + node.URL()}
	for flag, address := range node.Addresses {
		env = append(env, "FRESHET_"+strings.ToUpper(flag)+"="+address)
	}
	ports := strings.NewReplacer("127.0.0.1:8081", node.Addresses["http"], "127.0.0.1:5433", node.Addresses["pg"])

	steps, outputs := readPage(t, filepath.Join(root, name)).steps(), t.TempDir()
	script := "set -e\n" + prelude
	for i, s := range steps {
		script += fmt.Sprintf("{\n%s} > '%s/%d' 2>&1\n", ports.Replace(s.commands), outputs, i)
		if strings.Contains(s.commands, "freshet serve") { // on a busy machine, a start outlasts a command's own wait
			script += "until freshet sql 'SELECT 1'; do kill -0 $!; sleep 0.1; done\n"
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-c", script)
	shell.Dir, shell.Env, shell.SysProcAttr = folder, binary.Command(ctx, env).Env, &syscall.SysProcAttr{Setpgid: true}
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }() // a node that a failed step left running
	failure := shell.Wait()

	compared := 0
	for i, s := range steps {
		output, _ := os.ReadFile(fmt.Sprintf("%s/%d", outputs, i))
		if _, err := os.Stat(fmt.Sprintf("%s/%d", outputs, i+1)); err != nil && failure != nil {
			t.Fatalf("%s\nfailed with %v:\n%s", s.commands, failure, output)
		}
		if !s.shows(string(output)) {
			t.Errorf("%s\nprinted\n%s\nand the page shows\n%s", s.commands, output, s.output)
		}
		if s.output != "" {
			compared++
		}
	}
	if compared == 0 {
		t.Error("the page shows no output")
	}
}

func TestReadme(t *testing.T) {
	clone := t.TempDir()
	if err := os.CopyFS(filepath.Join(clone, "examples/dataframes"), os.DirFS(filepath.Join(root, "examples/dataframes"))); err != nil {
		t.Fatal(err)
	}
	runPage(t, "README.md", clone, installed+"trap 'kill %1; wait' EXIT\n")
}
