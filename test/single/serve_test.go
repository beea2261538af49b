package single

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

func requireAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// requireRefusal runs a command that must fail and name the cause.
func requireRefusal(t *testing.T, command *exec.Cmd, parts ...string) {
	t.Helper()
	_, err := process.Output(command)
	if err == nil || command.ProcessState.ExitCode() < 1 {
		t.Fatalf("%v was not refused: %v", command.Args, err)
	}
	requireAll(t, err.Error(), parts...)
}

func serveOnFreePorts(t *testing.T, env []string, args ...string) *exec.Cmd {
	for _, listener := range process.ListenerFlags {
		env = append(env, "FRESHET_"+strings.ToUpper(listener)+"=127.0.0.1:0")
	}
	return binary.Command(t.Context(), env, append([]string{"serve"}, args...)...)
}

// startUntil starts a command, and returns what it has printed once a line starts with last.
func startUntil(t *testing.T, command *exec.Cmd, last string) string {
	t.Helper()
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if printed.WriteString(lines.Text() + "\n"); strings.HasPrefix(lines.Text(), last) {
			return printed.String()
		}
	}
	t.Fatalf("%v ended early (%v):\n%s", command.Args, command.Wait(), &printed)
	return ""
}

func interrupt(t *testing.T, command *exec.Cmd) {
	t.Helper()
	_ = command.Process.Signal(syscall.SIGINT)
	if err := command.Wait(); err != nil {
		t.Fatalf("%v did not stop cleanly: %v", command.Args, err)
	}
}

func TestServeRunsOnItsEnvironmentAndClientsFindItsKey(t *testing.T) {
	data := filepath.Join(t.TempDir(), "my data")
	serve := serveOnFreePorts(t, []string{"FRESHET_DATA=" + data})
	banner := startUntil(t, serve, "Next:")
	key, err := os.ReadFile(filepath.Join(data, "key"))
	if info, _ := os.Stat(filepath.Join(data, "key")); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(banner, strings.TrimSpace(string(key))) {
		t.Fatalf("the key is not private: %v\n%s", err, banner)
	}
	requireAll(t, banner, "export FRESHET_KEY=$(cat '"+data+"/key')")
	_, setting, _ := strings.Cut(banner, "For client commands: export ")
	setting, _, _ = strings.Cut(setting, "\n")

	output, err := process.Output(binary.Command(t.Context(), []string{setting}, "sql", "--format", "json", "SELECT 1 AS a, 2 AS a"))
	if err != nil || output != `{"a":1,"a_1":2}`+"\n" {
		t.Fatalf("got %q, %v", output, err)
	}
	requireRefusal(t, binary.Command(t.Context(), []string{setting, "FRESHET_KEY=d3Jvbmc="}, "status"), "the key is wrong")
	requireRefusal(t, serveOnFreePorts(t, nil, "--data", data), "another node is running on "+data)
	interrupt(t, serve)
	requireRefusal(t, binary.Command(t.Context(), []string{setting}, "status"), "no node answers", "freshet serve")
}

func TestServeNamesWhatIsWrongWithItsSettings(t *testing.T) {
	node := suite.Start(t, binary)
	foreign, newer := t.TempDir(), t.TempDir()
	if err := os.Mkdir(filepath.Join(foreign, "cache"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(newer, "freshet.json"), []byte(`{"format":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for cause, args := range map[string][]string{
		"freshet serve --data DIR":     {"--data", ""},
		"another address with --http":  {"--http", node.Addresses["http"]},
		"another address with --raft":  {"--raft", node.Addresses["raft"]},
		"must be HOST:PORT":            {"--http", "8081"},
		"--allow-plaintext":            {"--http", "0.0.0.0:0"},
		"give both":                    {"--tls-cert", "cert.pem"},
		"at least 1ms":                 {"--sync-interval", "0s"},
		"such as 512MiB":               {"--sql-memory", "lots"},
		"needs at least 512 MiB":       {"--memory", "100MB"},
		"or raise --memory":            {"--memory", "1GB", "--sql-memory", "1GB"},
		"is not a Freshet data folder": {"--data", foreign},
		"run a newer freshet":          {"--data", newer},
		"cluster that already exists":  {"--lake", filepath.Join(node.Data, "lake")},
	} {
		requireRefusal(t, serveOnFreePorts(t, nil, append([]string{"--data", t.TempDir()}, args...)...), cause)
	}
	requireRefusal(t, serveOnFreePorts(t, []string{"FRESHET_KEY=not a key"}, "--data", t.TempDir()), "FRESHET_KEY", "base64")
	if left, _ := os.ReadDir(newer); len(left) != 1 {
		t.Errorf("the folder of a newer format was touched: %v", left)
	}
}

func TestRestartWithoutLakeFlagKeepsTheLake(t *testing.T) {
	lake := t.TempDir()
	node := suite.Start(t, binary, "--lake", lake)
	path := node.CreateContainer("shop", `{"id":"orders"}`)
	node.Flags = nil
	node.Restart()
	node.Send(http.MethodPost, path+"/docs", `{"id":"1"}`)
	requireAll(t, node.CLI("flush", "shop.orders"), filepath.Join(lake, "shop", "orders"))
	requireAll(t, node.CLI("status"), "shop.orders", "current")
}

func TestDemoShowsAFreshAnswerAndCleansUp(t *testing.T) {
	temp := t.TempDir()
	demo := binary.Command(t.Context(), []string{"TMPDIR=" + temp}, "demo", "--stay")
	story := startUntil(t, demo, "Ctrl-C")
	before, after, _ := strings.Cut(story, "The very next query")
	if strings.Contains(before, "\nIceland") {
		t.Errorf("the change shows before it is made:\n%s", before)
	}
	requireAll(t, after, "\nIceland", "replace of order-7", "lake/shop/orders")

	_, pasted, _ := strings.Cut(after, "paste:\n")
	pasted, _, _ = strings.Cut(pasted, "Ctrl-C")
	output, err := exec.CommandContext(t.Context(), "sh", "-ec", pasted).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", pasted, err, output)
	}
	requireAll(t, string(output), "delivered", "/customer/address/country", `"total":99000000.5`)

	interrupt(t, demo)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
