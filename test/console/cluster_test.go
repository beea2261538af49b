//go:build interop

package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
)

func TestConsoleOnAFollowerWithTLS(t *testing.T) {
	dir, key := t.TempDir(), "FRESHET_KEY="+string(auth.NewSecret())
	certificate := filepath.Join(dir, "0", "tls-cert.pem")
	urlOf := func(node *process.Node) string { return "https://" + node.Addresses["http"] }
	freshet := func(node *process.Node, args ...string) *exec.Cmd {
		return binary.Command(t.Context(), append([]string{"FRESHET_URL=" + urlOf(node)}, node.Env...), args...)
	}
	var nodes []*process.Node
	flags := []string{"--tls-local"}
	for i := range 3 {
		node, err := process.NewNode(binary, filepath.Join(dir, fmt.Sprint(i)), flags...)
		expect.NoError(t, err)
		node.Env = []string{key, "SSL_CERT_FILE=" + certificate}
		expect.NoError(t, node.Launch())
		t.Cleanup(node.Kill)
		expect.EventuallyNoError(t, "the node is ready", func() error {
			if !strings.Contains(node.Log(), "is ready") {
				return errors.New(node.Log())
			}
			return nil
		})
		nodes = append(nodes, node)
		flags = []string{"--tls-cert", certificate, "--tls-key", filepath.Join(dir, "0", "tls-key.pem"), "--join", urlOf(nodes[0])}
	}
	var leader, follower *process.Node
	expect.EventuallyNoError(t, "one leads and two follow", func() error {
		byRole := map[string][]*process.Node{}
		for _, node := range nodes {
			var status wire.Status
			output, err := process.Output(freshet(node, "status", "--json"))
			if err := errors.Join(err, json.Unmarshal([]byte(output), &status)); err != nil {
				return err
			}
			byRole[status.Role] = append(byRole[status.Role], node)
		}
		if len(byRole[wire.RoleLeader]) != 1 || len(byRole[wire.RoleVoter]) != 2 {
			return fmt.Errorf("the roles are %v", byRole)
		}
		leader, follower = byRole[wire.RoleLeader][0], byRole[wire.RoleVoter][0]
		return nil
	})
	link, err := process.Output(freshet(follower, "console"))
	expect.NoError(t, err)

	browse(t, "cluster.spec.js", key, "FRESHET_URL="+urlOf(follower), "NODE_EXTRA_CA_CERTS="+certificate,
		"SIGN_IN_LINK="+strings.TrimSpace(link), fmt.Sprint("LEADER_PID=", leader.PID()))

	// One of these two follows the other.
	for _, node := range nodes {
		if status := freshet(node, "status"); node != leader {
			if output, _ := status.Output(); status.ProcessState.ExitCode() != 3 || !strings.Contains(string(output), "does not answer") {
				t.Errorf("with a member down, status ends in %v and prints\n%s", status.ProcessState, output)
			}
		}
	}
}
