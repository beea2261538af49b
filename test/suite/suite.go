// Package suite holds what the whole-process test suites share: one build of the binary, nodes that end with their
// test, and calls that fail the test when they fail.
package suite

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/process"
)

// Main builds the command into *binary and runs a package's tests. It returns the exit code.
func Main(m *testing.M, binary *process.Binary) int {
	dir, err := os.MkdirTemp("", "freshet-suite")
	if err == nil {
		defer os.RemoveAll(dir)
		*binary, err = process.Build(context.Background(), dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// Node is a running node that belongs to a test.
type Node struct {
	*process.Node
	t    *testing.T
	REST *restclient.Client
}

// Start runs a node on a new data folder. Unless flags give it a result cache, a repeated query reads the files again.
func Start(t *testing.T, binary process.Binary, flags ...string) *Node {
	t.Helper()
	described, err := process.NewNode(binary, filepath.Join(t.TempDir(), "data"), append([]string{"--sql-cache", "0"}, flags...)...)
	if err != nil {
		t.Fatal(err)
	}
	return Run(t, described)
}

// Run starts a node that the test has described.
func Run(t *testing.T, described *process.Node) *Node {
	t.Helper()
	node := &Node{Node: described, t: t}
	t.Cleanup(func() {
		node.Kill()
		if t.Failed() {
			t.Logf("log of the node at %s:\n%s", node.URL(), node.Log())
		}
	})
	node.Restart()
	return node
}

// Join runs a new member of the node's cluster.
func (n *Node) Join(flags ...string) *Node {
	n.t.Helper()
	described, err := process.NewNode(n.Binary, filepath.Join(n.t.TempDir(), "data"), append([]string{"--join", n.URL()}, flags...)...)
	n.must(err)
	described.Key, described.Env = n.Key, []string{"FRESHET_KEY=" + n.Key}
	return Run(n.t, described)
}

// Restart starts the node again, after stopping it cleanly if it is running.
func (n *Node) Restart() {
	n.t.Helper()
	n.must(n.Stop())
	n.must(n.Start(n.t.Context()))
	n.REST = n.Client()
}

func (n *Node) must(err error) {
	n.t.Helper()
	expect.NoError(n.t, err)
}

// Send makes a request that must succeed, and returns the answer's body. Headers come as name, value, name, value.
func (n *Node) Send(method, path, body string, headers ...string) string {
	n.t.Helper()
	response, err := n.REST.Do(n.t.Context(), method, path, Header(headers...), strings.NewReader(body))
	n.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	n.must(err)
	return string(answer)
}

// Header builds a header from name, value, name, value.
func Header(pairs ...string) http.Header {
	header := http.Header{}
	for i := 0; i < len(pairs); i += 2 {
		header.Set(pairs[i], pairs[i+1])
	}
	return header
}

// CreateContainer makes a container from its definition, and its database if need be. It returns the container's path.
func (n *Node) CreateContainer(database, definition string) string {
	n.t.Helper()
	if n.REST.Call(n.t.Context(), http.MethodGet, restclient.DatabasePath(database), nil, nil) != nil {
		n.must(n.REST.Call(n.t.Context(), http.MethodPost, "/dbs", map[string]string{"id": database}, nil))
	}
	var created struct{ ID string }
	n.must(json.Unmarshal([]byte(n.Send(http.MethodPost, restclient.DatabasePath(database)+"/colls", definition)), &created))
	return restclient.ContainerPath(database, created.ID)
}

// CLI runs a client command that must succeed, and returns what it printed.
func (n *Node) CLI(args ...string) string {
	n.t.Helper()
	output, err := process.Output(n.Command(n.t.Context(), args...))
	n.must(err)
	return output
}

// SQL runs a statement that must succeed, and returns its rows as one JSON array of arrays.
func (n *Node) SQL(statement string) string {
	n.t.Helper()
	rows, err := n.REST.SQL(n.t.Context(), wire.SQLRequest{SQL: statement})
	if err != nil {
		n.t.Fatalf("%s: %v", statement, err)
	}
	defer rows.Close()
	all := [][]json.RawMessage{}
	for row, err := range rows.All() {
		n.must(err)
		all = append(all, row)
	}
	text, err := json.Marshal(all)
	n.must(err)
	return string(text)
}

// WantSQL fails the test unless the statement gives exactly these rows.
func (n *Node) WantSQL(statement, want string) {
	n.t.Helper()
	if got := n.SQL(statement); got != want {
		n.t.Fatalf("%s\n got %s\nwant %s", statement, got, want)
	}
}

// Eventually fails the test unless condition returns nil within a minute.
func Eventually(t *testing.T, what string, condition func() error) {
	t.Helper()
	expect.EventuallyNoError(t, what, condition)
}
