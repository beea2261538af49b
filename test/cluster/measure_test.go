package cluster

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/freshetdb/freshet/api/client"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/test/suite"
)

var (
	failovers = flag.Int("failovers", 3, "how many times to kill the leader and time the next write")
	documents = flag.Int("documents", 0, "run the test in which a node joins a cluster of this many documents")
)

func TestWritesResumeAfterTheLeaderIsKilled(t *testing.T) {
	t.Parallel()
	s := openShop(t, 3)
	var pauses []time.Duration
	for i := range *failovers {
		s.Settle()
		leader := s.Leader()
		killed := time.Now()
		leader.Kill()
		_, err := s.orders.Create(t.Context(), order{ID: fmt.Sprint(i)})
		expect.NoError(t, err)
		pauses = append(pauses, time.Since(killed).Round(time.Millisecond))
		leader.Restart()
	}
	slices.Sort(pauses)
	t.Logf("from SIGKILL to the next acknowledged write: median %v, of %v", pauses[len(pauses)/2], pauses)
}

func TestNodeJoinsALargeClusterUnderLoad(t *testing.T) {
	if *documents == 0 {
		t.Skip("give -documents 1000000")
	}
	s := openShop(t, 3)
	padding := strings.Repeat("0123456789", 30)
	// More than the log keeps, so that the newcomer needs a snapshot.
	_, err := client.ContainerOf[json.RawMessage](s.client, "shop", "orders").Load(t.Context(), func(yield func(json.RawMessage) bool) {
		for i := 0; i < *documents && yield(fmt.Appendf(nil, `{"id":"old%d","value":"%d%s"}`, i, i, padding)); {
			i++
		}
	})
	expect.NoError(t, err)
	s.Flush(s.Leader())

	loading, stop := context.WithCancel(t.Context())
	defer stop()
	const writers = 8
	type tally struct {
		writes  int
		longest time.Duration
		err     error
	}
	tallies := make(chan tally, writers)
	for writer := range writers {
		go func() {
			var own tally
			for ; loading.Err() == nil && own.err == nil; own.writes++ {
				began := time.Now()
				_, own.err = s.orders.Create(t.Context(), order{fmt.Sprint("new", writer, "-", own.writes), padding})
				own.longest = max(own.longest, time.Since(began))
			}
			tallies <- own
		}()
	}
	began := time.Now()
	joined := s.Join(s.Nodes[1])
	took := time.Since(began)
	stop()
	var all tally
	for range writers {
		own := <-tallies
		expect.NoError(t, own.err)
		all.writes, all.longest = all.writes+own.writes, max(all.longest, own.longest)
	}
	suite.Eventually(t, "the new node serves", func() error { return s.Serves(joined) })
	joined.WantSQL("SELECT count(*) FROM shop.orders", fmt.Sprintf("[[%d]]", *documents+all.writes))
	t.Logf("joined %d documents in %v from %d snapshots, beside %d writes of which the slowest took %v",
		*documents, took, strings.Count(joined.Log(), "snapshot"), all.writes, all.longest)
}
