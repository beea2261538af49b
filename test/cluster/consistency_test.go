package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/test/cluster/rig"
	"github.com/freshetdb/freshet/test/cluster/traffic"
	"github.com/freshetdb/freshet/test/suite"
)

// askers are the ways to learn an order's value from a node.
var askers = map[string]func(ctx context.Context, node *rig.Node, id string, header http.Header) (string, error){
	"a read": func(ctx context.Context, node *rig.Node, id string, header http.Header) (string, error) {
		found, err := fetch[order](ctx, node, http.MethodGet, orders+"/docs/"+id, header, "")
		return found.Value, err
	},
	"SQL": func(ctx context.Context, node *rig.Node, id string, header http.Header) (string, error) {
		request := fmt.Sprintf(`{"sql":"SELECT max(value) FROM shop.orders WHERE id = ?","params":[%q]}`, id)
		result, err := fetch[struct{ Rows [1][1]string }](ctx, node, http.MethodPost, "/sql", header, request)
		return result.Rows[0][0], err
	},
	"the feed": func(ctx context.Context, node *rig.Node, id string, _ http.Header) (string, error) {
		changes, err := traffic.WholeFeed(ctx, node.REST.Container("shop", "orders"))
		var last order
		for _, change := range changes {
			if change.ID == id {
				err = errors.Join(err, json.Unmarshal(change.Document, &last))
			}
		}
		return last.Value, err
	},
}

func fetch[T any](ctx context.Context, node *rig.Node, method, path string, header http.Header, body string) (answer T, err error) {
	response, err := node.REST.Do(ctx, method, path, header, strings.NewReader(body))
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}

func TestAnyNodeTakesAnyRequest(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	for i, writer := range s.Nodes {
		s.put(writer, "1", fmt.Sprint("rest", i))
		for _, reader := range s.Nodes {
			s.want(reader, "1", fmt.Sprint("rest", i))
		}
		pinned, err := client.Connect(t.Context(), client.Config{Addresses: []string{writer.Addresses["grpc"]}, OnlyAddresses: true, Key: s.Key})
		expect.NoError(t, err)
		_, err = client.ContainerOf[order](pinned, "shop", "orders").Upsert(t.Context(), order{"1", fmt.Sprint("grpc", i)})
		expect.NoError(t, errors.Join(err, pinned.Close()))
		s.want(s.Others(writer)[0], "1", fmt.Sprint("grpc", i))
	}
}

func TestNodeThatIsCutOffAnswersOnlyWhatItMay(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	for _, role := range []string{"leader", "follower"} {
		alone := s.Leader()
		if role == "follower" {
			alone = s.Others(alone)[0]
		}
		other := s.Others(alone)[0]
		oldToken := s.put(other, "1", "old")
		s.want(alone, "1", "old")
		s.isolate(alone)
		newToken := s.put(other, "1", "new")

		for name, ask := range askers {
			if got, err := ask(bounded(t), alone, "1", nil); !errors.Is(err, fault.Unavailable) {
				t.Fatalf("%s on a %s that is cut off gave %q, %v", name, role, got, err)
			}
		}
		for _, name := range []string{"a read", "SQL"} {
			for _, level := range []struct{ name, token, want string }{
				{"Strong", oldToken, ""}, {"Session", newToken, ""}, {"Session", oldToken, "old"}, {"Eventual", newToken, "old"},
			} {
				got, err := askers[name](bounded(t), alone, "1", suite.Header(wire.HeaderConsistency, level.name, wire.HeaderSessionToken, level.token))
				if got != level.want || (level.want == "") != errors.Is(err, fault.Unavailable) {
					t.Fatalf("%s at %+v on a %s that is cut off gave %q, %v", name, level, role, got, err)
				}
			}
		}
		expect.Error(t, alone.REST.Call(bounded(t), http.MethodGet, "/healthz", nil, nil), "knows no leader")
		expect.Error(t, errors.New(fmt.Sprint(s.Status(alone).Problems)), "cut off")
		if _, err := s.tryPut(alone, "1", "refused"); !errors.Is(err, fault.Unavailable) {
			t.Fatalf("a write to a %s that is cut off gave %v", role, err)
		}

		s.Network.Heal()
		s.retry(func() error {
			got, err := askers["a read"](bounded(t), alone, "1", suite.Header(wire.HeaderConsistency, "Session", wire.HeaderSessionToken, newToken))
			if err == nil && got != "new" {
				t.Fatalf("a session read %q after writing %q", got, "new")
			}
			return err
		})
		s.want(alone, "1", "new")
	}
}

func TestWriteWithoutAnAnswerHasAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	// The follower's request arrives, but neither the reply nor the entry comes back. An election may get in the way.
	suite.Eventually(t, "a write is applied unknown to its node", func() error {
		defer s.Network.Reset()
		leader := s.Leader()
		follower := s.Others(leader)[0]
		s.put(follower, "1", "before")
		s.Network.Cut(follower, leader, rig.Replies)
		s.Network.Cut(leader, follower, rig.Requests)
		_, err := s.tryPut(follower, "1", "unsure")
		if !errors.Is(err, fault.OutcomeUnknown) {
			return fmt.Errorf("the write gave %w", err)
		}
		expect.Error(t, err, "may or may not have been applied")
		if got, err := askers["a read"](bounded(t), leader, "1", nil); got != "unsure" {
			return fmt.Errorf("the leader has %q, %w", got, err)
		}
		return nil
	})
}

func TestAnalyticsReplicaIsFreshAndNeverVotes(t *testing.T) {
	t.Parallel()
	s := openShop(t, 2)
	replica := s.Join(s.Nodes[1], "--role", "analytics")
	for i := range 10 {
		s.put(s.Nodes[i%3], "1", fmt.Sprint(i))
		s.want(replica, "1", fmt.Sprint(i))
	}
	replica.Flags = replica.Flags[:2] // the role is remembered
	replica.Restart()
	if role := s.roles(replica)[replica.ID]; role != wire.RoleAnalytics {
		t.Fatalf("the replica's role is %s", role)
	}
	s.retry(func() error {
		err := replica.REST.Call(bounded(t), http.MethodPut, "/leader", wire.LeaderChoice{ID: replica.ID}, nil)
		if errors.Is(err, fault.Conflict) {
			return nil
		}
		return fmt.Errorf("making the replica the leader gave %w", err)
	})

	s.Pause(replica)
	s.put(s.Nodes[0], "1", "while it stood still")
	s.Resume(replica)
	s.want(replica, "1", "while it stood still")

	// Two of three nodes are up, but only one of two voters.
	leader := s.Leader()
	down := s.Others(leader, replica)[0]
	down.Kill()
	for _, node := range []*rig.Node{leader, replica} {
		if err := s.Serves(node); !errors.Is(err, fault.Unavailable) {
			t.Fatalf("a read without a majority of the voters gave %v", err)
		}
	}
	if _, err := s.tryPut(leader, "1", "lost"); err == nil {
		t.Fatal("a write was acknowledged by one voter and the replica")
	}

	down.Restart()
	replica.Flags = append(replica.Flags, "--role", "voter")
	replica.Restart()
	down.Kill()
	s.put(replica, "1", "with the former replica's vote")
}

func TestFollowerCatchesUpBySnapshotWhileItServes(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3, "--sync-interval", "100ms")
	traffic.Create(t, s.client, "shop", client.ContainerDefinition{ID: "scratch"})
	leader := s.Leader()
	follower := s.Others(leader)[0]
	s.put(leader, "0", "first")
	s.want(follower, "0", "first")

	const count = 50
	followed := inBackground(t, func(ctx context.Context) error { return followOrders(ctx, follower, 1+count) })
	queried := inBackground(t, func(ctx context.Context) error {
		for seen := 1; seen <= count; {
			result, err := fetch[struct{ Rows [1][1]int }](ctx, follower, http.MethodPost, "/sql",
				suite.Header(wire.HeaderConsistency, "Eventual"), `{"sql":"SELECT count(*) FROM shop.orders"}`)
			if errors.Is(err, fault.Unavailable) {
				continue
			} else if err != nil || result.Rows[0][0] < seen {
				return fmt.Errorf("after %d orders, SQL counted %d: %w", seen, result.Rows[0][0], err)
			}
			seen = result.Rows[0][0]
		}
		return nil
	})
	s.isolate(follower)
	for i := range count {
		s.put(leader, fmt.Sprint(1+i), "later")
	}
	s.eraseLogs(leader, follower)
	s.Network.Reset()

	expect.NoError(t, errors.Join(<-followed, <-queried))
	s.want(follower, fmt.Sprint(count), "later")
	if !strings.Contains(follower.Log(), "snapshot") {
		t.Fatal("the follower needed no snapshot")
	}
}

// eraseLogs purges a document while a member is away, and waits until the others' logs are rid of it.
func (s shop) eraseLogs(through, away *rig.Node) {
	const scratch, mark = "/dbs/shop/colls/scratch", "mark-in-the-log"
	suite.Eventually(s.t, "the purge waits for the absent member", func() error {
		_ = through.REST.Call(bounded(s.t), http.MethodPost, scratch+"/docs", order{ID: mark}, nil) // it may be there already
		err := through.REST.Call(bounded(s.t), http.MethodPost, scratch+"/purge", wire.PurgeRequest{IDs: []string{mark}}, nil)
		if err == nil || !strings.Contains(err.Error(), away.ID) {
			return fmt.Errorf("the purge gave %w", err)
		}
		return nil
	})
	for _, node := range s.Others(away) {
		suite.Eventually(s.t, "the log is erased", func() error { return requireAbsent(mark, node.Data) })
	}
}

// followOrders reads so many changes from one node, resuming as a subscriber would, and checks that none is skipped.
func followOrders(ctx context.Context, node *rig.Node, count uint64) error {
	var last wire.FeedChange
	visit := func() error {
		feed, err := node.REST.Container("shop", "orders").Feed(ctx, wire.FeedRequest{From: last.Token, AllVersions: true, Follow: true})
		if err != nil {
			return err
		}
		defer feed.Close()
		for last.Seq < count {
			change, err := traffic.NextChange(feed)
			if err != nil {
				return err
			}
			if change.Seq != last.Seq+1 {
				return fmt.Errorf("change %d follows %d", change.Seq, last.Seq)
			}
			last = change
		}
		return nil
	}
	for {
		if err := visit(); !errors.Is(err, fault.Unavailable) || ctx.Err() != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func inBackground(t *testing.T, work func(context.Context) error) <-chan error {
	result, ctx := make(chan error, 1), bounded(t)
	go func() { result <- work(ctx) }()
	return result
}
