//go:build interop

package protocols

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestThePythonSubscriberResumes(t *testing.T) {
	node, generated := startShop(t), t.TempDir()
	_, orders := connect(t, node, node.Addresses["grpc"])
	protoc := exec.CommandContext(t.Context(), "python3", "-m", "grpc_tools.protoc", "-I", "../../api/proto",
		"--python_out="+generated, "--grpc_python_out="+generated, "freshet/v1/freshet.proto")
	if output, err := protoc.CombinedOutput(); err != nil {
		t.Fatalf("generate with grpcio-tools: %v\n%s", err, output)
	}
	subscriber := func(flags ...string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "python3", "../../examples/python-subscriber/subscriber.py", "shop.orders",
			"--port", strings.TrimPrefix(node.Addresses["grpc"], "127.0.0.1:"), "--token-file", filepath.Join(generated, "token"))
		command.Args, command.Stderr = append(command.Args, flags...), t.Output()
		command.Env = append(os.Environ(), "PYTHONPATH="+generated, "FRESHET_KEY="+node.Key)
		return command
	}
	wantLine := func(got, want string) {
		t.Helper()
		if !strings.HasPrefix(got, want) || strings.Count(got, "\n") != 1 {
			t.Fatalf("printed %q, want one line that starts with %s", got, want)
		}
	}

	must(orders.Create(t.Context(), order{"a"}))
	wantLine(string(must(subscriber().Output())), `CREATE "a" {"id":"a",`)
	check(orders.Delete(t.Context(), "a"))

	following := subscriber("--follow")
	printed := bufio.NewReader(must(following.StdoutPipe()))
	check(following.Start())
	t.Cleanup(func() { _ = following.Wait() }) // it is killed with the test's context
	wantLine(must(printed.ReadString('\n')), `DELETE "a"`)
	node.Restart()
	must(orders.Create(t.Context(), order{"b"}))
	wantLine(must(printed.ReadString('\n')), `CREATE "b"`)
}
