// Package upkeep tests how a real process looks after its lake: lifetimes, erasure, and trouble with disks and stores.
package upkeep

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

var binary process.Binary

func TestMain(m *testing.M) { os.Exit(suite.Main(m, &binary)) }

// path is that of db.c, the container of most tests.
const path = "/dbs/db/colls/c"

type node struct {
	*suite.Node
	t *testing.T
}

// start runs a node with one container, db.c.
func start(t *testing.T, definition string, flags ...string) node {
	t.Parallel()
	n := node{suite.Start(t, binary, append([]string{"--sync-interval", "100ms"}, flags...)...), t}
	n.CreateContainer("db", definition)
	return n
}

func (n node) check(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n node) put(docs ...string) {
	n.t.Helper()
	for _, doc := range docs {
		n.Send(http.MethodPost, path+"/docs", doc, "x-ms-documentdb-is-upsert", "true")
	}
}

// load upserts the documents with ids from 0 to count, which have v and a scattered number k.
func (n node) load(count, v int) {
	n.t.Helper()
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, `{"id":"%d","v":%d,"s":{"k":%d}}`+"\n", i, v, i*7919%count)
	}
	command := n.Command(n.t.Context(), "import", "db.c", "-", "--upsert")
	command.Stdin = strings.NewReader(lines.String())
	_, err := process.Output(command)
	n.check(err)
}

func (n node) try(method, path, body string) error {
	return n.REST.Call(n.t.Context(), method, path, json.RawMessage(body), nil)
}

func (n node) trySQL(statement string) error {
	return n.REST.Call(n.t.Context(), http.MethodPost, "/sql", wire.SQLRequest{SQL: statement}, nil)
}

func (n node) wantError(err error, phrase string) {
	n.t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		n.t.Fatalf("got the error %v, want one with %q", err, phrase)
	}
}

func (n node) status() (status wire.Status) {
	n.t.Helper()
	n.check(n.REST.Call(n.t.Context(), http.MethodGet, "/status", nil, &status))
	return status
}

// flush returns the lake's version of db.c once it is current.
func (n node) flush() int64 {
	n.t.Helper()
	n.CLI("flush", "db.c")
	return n.status().Containers[0].LakeVersion
}

func (n node) await(what string, holds func(wire.ContainerStatus) bool) {
	n.t.Helper()
	suite.Eventually(n.t, what, func() error {
		if c := n.status().Containers[0]; !holds(c) {
			return fmt.Errorf("the status is %+v", c)
		}
		return nil
	})
}

func caughtUp(c wire.ContainerStatus) bool { return c.LagChanges == 0 && c.Cause == "" }
