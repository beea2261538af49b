package feed

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/process"
	"github.com/freshetdb/freshet/test/suite"
)

func join(t *testing.T, first *suite.Node) *suite.Node {
	t.Helper()
	described, err := process.NewNode(binary, filepath.Join(t.TempDir(), "data"), "--join", first.URL())
	must(t, err)
	described.Key, described.Env = first.Key, []string{"FRESHET_KEY=" + first.Key}
	return suite.Run(t, described)
}

func TestTokensAndGroupsOutliveTheLeader(t *testing.T) {
	t.Parallel()
	leader := startShop(t)
	second, third := join(t, leader), join(t, leader)
	load(leader, 1, 10)
	token := parse(t, leader.CLI("feed", "shop.orders", "--group", "early"))[4].Token
	member := startReader(t, second, "--group", "g", "--follow", "--from", token)
	wantOnce(t, member.lines(5), 6, 10)

	leader.Kill()
	eventually(t, "there is a new leader", func() bool { return third.REST.Call(t.Context(), "GET", orders, nil, nil) == nil })
	load(third, 11, 20)
	wantOnce(t, member.lines(10)+member.interrupt(), 11, 20)
	wantOnce(t, third.CLI("feed", "shop.orders", "--group", "g"), 21, 20)
	wantOnce(t, third.CLI("feed", "shop.orders", "--group", "early"), 11, 20)
	wantOnce(t, third.CLI("feed", "shop.orders", "--from", token), 6, 20)

	stream, err := third.REST.Container("shop", "orders").Feed(t.Context(), wire.FeedRequest{Follow: true})
	must(t, err)
	defer stream.Close()
	for second.Kill(); err == nil; {
		_, err = stream.Next()
	}
	if !errors.Is(err, fault.Unavailable) || strings.Contains(err.Error(), "the feed was cut off") {
		t.Fatalf("a node without a majority ended its stream with %v", err)
	}
}
