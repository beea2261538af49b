package process

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Binary is the path of a built freshet command.
type Binary string

// Root returns the folder of the repository, from within its module or that of the benchmarks.
func Root(ctx context.Context) (string, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/freshetdb/freshet").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	return strings.TrimSpace(string(root)), nil
}

// Build compiles the command into dir.
func Build(ctx context.Context, dir string) (Binary, error) {
	root, err := Root(ctx)
	if err != nil {
		return "", err
	}
	// Unlike go build, go run keeps what it has linked in the build cache, so all suites share one slow link.
	build := exec.CommandContext(ctx, "go", "run", "-exec", `cp -t "`+dir+`"`, "./cmd/freshet")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build freshet: %w\n%s", err, output)
	}
	return Binary(filepath.Join(dir, "freshet")), nil
}

// Command prepares a run of the binary that sees none of the caller's FRESHET_ settings, only env.
// Its user cache folder lies beside the binary.
func (b Binary) Command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, string(b), args...)
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "FRESHET_") })
	command.Env = slices.Concat(inherited, []string{"XDG_CACHE_HOME=" + string(b) + ".cache"}, env)
	return command
}

// Output runs a prepared command and returns what it printed. An error holds its standard error.
func Output(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("freshet %s: %w: %s", strings.Join(command.Args[1:], " "), err, &stderr)
	}
	return string(stdout), err
}
