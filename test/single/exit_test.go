package single

import (
	"fmt"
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

func TestExitCodes(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	expect.NoError(t, err)
	want := func(code int, command *exec.Cmd) {
		t.Helper()
		if _, err := process.Output(command); command.ProcessState.ExitCode() != code {
			t.Errorf("%q exited with %d, want %d: %v", command.Args[1:], command.ProcessState.ExitCode(), code, err)
		}
		requireAll(t, string(manual), fmt.Sprintf("\n| %d | ", code))
	}
	n := suite.Start(t, binary)
	run := func(line string) *exec.Cmd { return n.Command(t.Context(), strings.Fields(line)...) }
	with := func(setting, line string) *exec.Cmd {
		command := run(line)
		command.Env = append(command.Env, setting)
		return command
	}
	docs := n.CreateContainer("shop", `{"id":"orders","changeFeedPolicy":{"maxBytes":1}}`) + "/docs"
	n.Send("POST", docs, `{"id":"first"}`)
	dir := t.TempDir()
	expect.NoError(t, os.WriteFile(filepath.Join(dir, "rows.jsonl"), []byte(`{"id":"a"}`+"\n"+`{"id":"a/b"}`+"\n"), 0o600))

	for line, code := range map[string]int{
		"status": 0, "--help": 0, "--version": 0,
		"sql nonsense": 1, "check --data " + dir: 1,
		"nonsense": 2, "keys nonsense": 2, "status --nonsense": 2, "export": 2, "export orders": 2, "sql --format xml": 2, "serve": 2, "check": 2,
		"import shop.orders x --id a --new-ids":                                         2,
		"import shop.orders " + dir + "/rows.jsonl --rejects " + dir + "/rejects.jsonl": 3,
		"export shop.absent": 6, "keys show absent": 6,
	} {
		want(code, run(line))
	}
	for _, line := range []string{"completion nonsense", "import shop.orders x --format xml", "import shop.orders x --dates ymd"} {
		want(2, run(line))
	}
	want(2, with("FRESHET_URL=nonsense", "status"))
	// The systemd unit does not start the node again after a 2.
	for _, setting := range []string{
		"--role nonsense", "--role analytics", "--http 8081", "--raft 8083", "--http 0.0.0.0:0", "--tls-cert x", "--join db1", "--spark db1", "--external x",
	} {
		data := t.TempDir()
		want(2, run("serve --http 127.0.0.1:0 --grpc 127.0.0.1:0 --pg 127.0.0.1:0 --raft 127.0.0.1:0 --data "+data+" "+setting))
		if left, _ := os.ReadDir(data); len(left) > 0 {
			t.Errorf("serve %s left %v, where a corrected start must find no cluster", setting, left)
		}
	}
	want(5, with("FRESHET_KEY=d3Jvbmc=", "status"))
	want(5, with("FRESHET_KEY="+n.CLI("keys", "create", "reports", "--read-only"), "keys"))

	token := strings.Split(strings.SplitAfter(n.CLI("feed", "shop.orders"), `"token":"`)[1], `"`)[0]
	n.Send("DELETE", docs+"/first", "")
	n.CLI("flush")
	expect.Eventually(t, "retention has passed the token", func() bool { return run("feed shop.orders --from "+token).Run() != nil })
	want(7, run("feed shop.orders --from "+token))

	troubled := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/status" {
			fmt.Fprint(w, `{"problems":["the lake is away"]}`)
			return
		}
		w.WriteHeader(http.StatusRequestTimeout)
		fmt.Fprint(w, `{"code":"RequestTimeout","message":"the leader died"}`)
	}))
	defer troubled.Close()
	want(3, with("FRESHET_URL="+troubled.URL, "status"))
	want(8, with("FRESHET_URL="+troubled.URL, "keys revoke reports"))

	want(1, run("check --data "+n.Data))
	expect.NoError(t, n.Stop())
	want(4, run("status"))
	want(0, run("check --data "+n.Data))
	expect.NoError(t, os.RemoveAll(filepath.Join(n.Data, "store/current/feeds")))
	want(3, run("check --data "+n.Data))
}
