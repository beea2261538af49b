package find_test

import (
	"testing"
	"time"

	"github.com/freshetdb/freshet/docstore/find"
	"github.com/freshetdb/freshet/internal/expect"
	"github.com/freshetdb/freshet/internal/fault"
)

func TestQueriesThatHoldMuchTakeTurns(t *testing.T) {
	n := numbered(t, 1, 100).nodes[0]
	for _, text := range []string{"SELECT DISTINCT c.id FROM c", "SELECT c.id FROM c GROUP BY c.id"} {
		options := find.Options{WholeBytes: 100_000}
		finder, request := find.New(n.Store, options), find.Request{Text: text}
		if _, err := finder.Find(t.Context(), n.container(), request); err != nil || !finder.TakeAllTurns() {
			t.Fatalf("%s has failed, or kept its turn: %v", text, err)
		}
		_, err := finder.Find(t.Context(), n.container(), find.Request{Text: "SELECT DISTINCT c.v FROM c"})
		expect.NoError(t, err)

		options.MaxTime = 100 * time.Millisecond
		finder = find.New(n.Store, options)
		finder.TakeAllTurns()
		_, err = finder.Find(t.Context(), n.container(), request)
		expect.ErrorIs(t, err, fault.Invalid, "was stopped after")
	}
}
