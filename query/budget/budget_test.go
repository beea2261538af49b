package budget_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet/query/budget"
)

// cluster is a ledger and a clock that meters share.
type cluster struct {
	ledger budget.Ledger
	now    time.Time
}

func (c *cluster) meter() *budget.Meter {
	return budget.NewMeter(func() (budget.Ledger, error) { return c.ledger, nil }, func() time.Time { return c.now })
}

func at(text string) time.Time {
	moment, _ := time.Parse(time.RFC3339, text)
	return moment
}

func TestEachPeriodRefusesAndStartsAgain(t *testing.T) {
	c := &cluster{ledger: budget.Ledger{Limits: budget.Limits{Query: 80, Day: 100, Week: 200, Month: 300}}}
	meter := c.meter()
	for _, step := range []struct {
		time    string
		bytes   int64
		refusal string
	}{
		{"2026-06-20T10:00:00Z", 81, "it would process 81 bytes, and the limit for one query is 80 bytes"}, // a Saturday
		{"2026-06-20T10:00:00Z", 80, ""},
		{"2026-06-21T01:59:59+02:00", 21, "used 80 bytes of the day's limit of 100 bytes. The next day starts at 2026-06-21T00:00:00Z"},
		{"2026-06-20T23:59:59Z", 20, ""},
		{"2026-06-20T23:59:59Z", 0, ""},
		{"2026-06-21T00:00:00Z", 80, ""},
		{"2026-06-22T00:00:00Z", 80, ""}, // a Monday
		{"2026-06-29T00:00:00Z", 41, "used 260 bytes of the month's limit of 300 bytes. The next month starts at 2026-07-01"},
		{"2026-06-30T00:00:00Z", 40, ""},
		{"2026-07-01T00:00:00Z", 80, ""},
		{"2026-07-02T00:00:00Z", 80, ""},
		{"2026-07-05T23:00:00Z", 1, "used 200 bytes of the week's limit of 200 bytes. The next week starts at 2026-07-06"},
	} {
		c.now = at(step.time)
		meter.Publish(&c.ledger)
		_, err := meter.Charge(step.bytes)
		if step.refusal == "" && err != nil || step.refusal != "" && (!errors.Is(err, budget.ErrExceeded) || !strings.Contains(err.Error(), step.refusal)) {
			t.Errorf("%+v: %v", step, err)
		}
	}
}

func TestRunsAddUpAndAreForgotten(t *testing.T) {
	c := &cluster{now: at("2026-06-20T10:00:00Z")}
	first, second := c.meter(), c.meter()
	used := func(meter *budget.Meter) int64 {
		report, _ := meter.Report()
		return report.Periods[0].Bytes
	}
	_, _ = first.Charge(10)
	refund, _ := second.Charge(5)
	first.Publish(&c.ledger)
	first.Publish(&c.ledger)
	if unpublished, _ := first.Unpublished(); unpublished || used(first) != 10 || used(second) != 15 {
		t.Errorf("unpublished %t, used %d and %d", unpublished, used(first), used(second))
	}
	second.Publish(&c.ledger)
	refund()
	if unpublished, _ := second.Unpublished(); !unpublished || used(second) != 10 {
		t.Errorf("after a refund: unpublished %t, used %d", unpublished, used(second))
	}
	c.now = c.now.AddDate(0, 2, 0)
	if first.Publish(&c.ledger); len(c.ledger.Runs) != 0 {
		t.Errorf("the ledger keeps %v", c.ledger.Runs)
	}
}

func TestQueriesAtOnceStayWithinTheLimit(t *testing.T) {
	meter := (&cluster{ledger: budget.Ledger{Limits: budget.Limits{Day: 100}}, now: time.Now()}).meter()
	var admitted atomic.Int64
	var all sync.WaitGroup
	for range 50 {
		all.Go(func() {
			if _, err := meter.Charge(10); err == nil {
				admitted.Add(1)
			}
		})
	}
	if all.Wait(); admitted.Load() != 10 {
		t.Errorf("%d queries were admitted", admitted.Load())
	}
}
