package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/api/restclient"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

func TestRevokedKeyStopsAtOnceOnAFollower(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	leader := s.Leader()
	follower := s.Others(leader)[0]
	for _, request := range []struct {
		path string
		body any
	}{{orders + "/docs", order{ID: "late"}}, {"/sql", wire.SQLRequest{SQL: "FROM shop.orders"}}} {
		var key auth.Key
		s.retry(func() error {
			return leader.REST.Call(bounded(t), http.MethodPost, "/keys", auth.Key{Name: fmt.Sprint("k", time.Now().UnixNano())}, &key)
		})
		holder := restclient.New(follower.URL(), string(key.Secret))
		s.retry(func() error { return holder.Call(bounded(t), http.MethodGet, orders, nil, nil) })

		// An idle follower learns of a commit only with the next heartbeat.
		expect.NoError(t, leader.REST.Call(bounded(t), http.MethodDelete, "/keys/"+key.Name, nil, nil))
		s.retry(func() error {
			err := holder.Call(bounded(t), http.MethodPost, request.path, request.body, nil)
			if errors.Is(err, fault.Unauthorized) {
				return nil
			}
			return errors.Join(fmt.Errorf("%s was not refused", request.path), err)
		})
	}
}

func TestMemberThatLostItsLogFoundsNoCluster(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	member := s.Others(s.Leader())[0]
	s.Forget(member)
	expect.NoError(t, errors.Join(os.RemoveAll(filepath.Join(member.Data, "raft")), os.RemoveAll(filepath.Join(member.Data, "store"))))
	wantRefusal(t, member.Node.Node, "its Raft log is gone")
}

// startPlain runs a node without the rig's proxies, on the default lake or on that of the node it joins.
func startPlain(t *testing.T, data string, flags ...string) *suite.Node {
	t.Helper()
	described, err := process.NewNode(binary, data, flags...)
	expect.NoError(t, err)
	described.Key, described.Env = "a2V5", []string{"FRESHET_KEY=a2V5"}
	return suite.Run(t, described)
}

func membersOf(t *testing.T, node *suite.Node) []wire.Member {
	t.Helper()
	var status wire.Status
	expect.NoError(t, node.REST.Call(bounded(t), http.MethodGet, "/status", nil, &status))
	return status.Members
}

func TestCopiedFolderTakesNoLiveSeatAndRemovalSparesTheLake(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startPlain(t, filepath.Join(dir, "first"))
	second := startPlain(t, filepath.Join(dir, "second"), "--join", first.URL())
	third := startPlain(t, filepath.Join(dir, "third"), "--join", first.URL())
	expect.NoError(t, third.Stop())
	expect.NoError(t, os.CopyFS(filepath.Join(dir, "copy"), os.DirFS(third.Data)))
	third.Restart()

	copied, err := process.NewNode(binary, filepath.Join(dir, "copy"))
	expect.NoError(t, err)
	expect.NoError(t, copied.Launch())
	defer copied.Kill()
	suite.Eventually(t, "the copy has been refused", func() error { return wantLogged(copied, "runs on a copy") })
	copied.Kill()
	if seat := membersOf(t, first)[2]; seat.RaftAddress != third.Addresses["raft"] {
		t.Fatalf("the seat went to %s", seat.RaftAddress)
	}

	var advice string
	suite.Eventually(t, "the first node is removed", func() (err error) {
		advice, err = process.Output(second.Command(bounded(t), "cluster", "remove", membersOf(t, second)[0].ID))
		return err
	})
	expect.Error(t, errors.New(advice), "KEEP "+filepath.Join(first.Data, "lake"))
}

func wantLogged(node *process.Node, phrase string) error {
	if log := node.Log(); !strings.Contains(log, phrase) {
		return fmt.Errorf("its log is: %s", log)
	}
	return nil
}
