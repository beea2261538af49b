package feed

import (
	"errors"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestTokensAndGroupsOutliveTheLeader(t *testing.T) {
	t.Parallel()
	leader := startShop(t)
	second, third := leader.Join(), leader.Join()
	load(leader, 1, 10)
	token := parse(t, leader.CLI("feed", "shop.orders", "--group", "early"))[4].Token
	member := startReader(t, second, "--group", "g", "--follow", "--from", token)
	wantOnce(t, member.lines(5), 6, 10)

	leader.Kill()
	expect.Eventually(t, "there is a new leader", func() bool { return third.REST.Call(t.Context(), "GET", orders, nil, nil) == nil })
	load(third, 11, 20)
	wantOnce(t, member.lines(10)+member.interrupt(), 11, 20)
	wantOnce(t, third.CLI("feed", "shop.orders", "--group", "g"), 21, 20)
	wantOnce(t, third.CLI("feed", "shop.orders", "--group", "early"), 11, 20)
	wantOnce(t, third.CLI("feed", "shop.orders", "--from", token), 6, 20)

	stream, err := third.REST.Container("shop", "orders").Feed(t.Context(), wire.FeedRequest{Follow: true})
	expect.NoError(t, err)
	defer stream.Close()
	for second.Kill(); err == nil; {
		_, err = stream.Next()
	}
	if !errors.Is(err, fault.Unavailable) || strings.Contains(err.Error(), "the feed was cut off") {
		t.Fatalf("a node without a majority ended its stream with %v", err)
	}
}
