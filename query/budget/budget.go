package budget

import (
	"crypto/rand"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/freshetdb/freshet/internal/fault"
)

// keptDays covers any month, and the week that began before it.
const keptDays = 32

// ErrExceeded marks the refusal of a query.
var ErrExceeded = fault.New(fault.Forbidden, "the query is over budget")

// Limits are in bytes. Zero is no limit.
type Limits struct {
	Query int64 `json:"query"`
	Day   int64 `json:"day"`
	Week  int64 `json:"week"`
	Month int64 `json:"month"`
}

// Days holds the bytes processed on each day, by its date.
type Days map[string]int64

// Ledger is what the nodes of a cluster share.
type Ledger struct {
	Limits Limits          `json:"limits"`
	Runs   map[string]Days `json:"runs,omitempty"`
}

// Use is the state of one period's budget.
type Use struct {
	Period string    `json:"period"` // day, week or month
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until"`
	Bytes  int64     `json:"bytes"`
	Limit  int64     `json:"limit"`
}

// Meter counts the queries of one run of a node. It may be used concurrently.
type Meter struct {
	ledger func() (Ledger, error)
	now    func() time.Time
	run    string

	mu  sync.Mutex
	own Days
}

// NewMeter returns a meter that reads the node's copy of the ledger for each query, and never changes it.
func NewMeter(ledger func() (Ledger, error), now func() time.Time) *Meter {
	return &Meter{ledger: ledger, now: now, run: rand.Text()[:12], own: Days{}}
}

// Charge counts a query's bytes, or refuses them if they would pass a limit.
func (m *Meter) Charge(bytes int64) (refund func(), err error) { return m.ChargeMore(0, bytes) }

// ChargeMore is Charge for a query that has been charged some bytes before.
func (m *Meter) ChargeMore(before, bytes int64) (refund func(), err error) {
	if bytes == 0 {
		return func() {}, nil
	}
	ledger, err := m.ledger()
	if err != nil {
		return nil, err
	}
	if limit := ledger.Limits.Query; limit > 0 && before+bytes > limit {
		return nil, fmt.Errorf("%w: it would process %s, and the limit for one query is %s. Name fewer columns, filter the rows, "+
			"or raise the limit with `freshet budget --query`", ErrExceeded, size(before+bytes), size(limit))
	}
	now := m.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, use := range periods(now, ledger.Limits) {
		if use.Limit == 0 {
			continue
		}
		if used := m.sum(ledger, use); used+bytes > use.Limit {
			return nil, fmt.Errorf("%w: it would process %s, and queries have used %s of the %s's limit of %s. The next %[4]s starts at %[6]s; "+
				"`freshet budget --%[4]s` changes the limit", ErrExceeded, size(bytes), size(used), use.Period, size(use.Limit), use.Until.Format(time.RFC3339))
		}
	}
	today := date(now)
	m.own[today] += bytes
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.own[today] -= bytes
	}, nil
}

// size also gives the exact figure, since two rounded ones may look the same.
func size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%s (%d bytes)", humanize.Bytes(uint64(bytes)), bytes)
}

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func periods(now time.Time, limits Limits) []Use {
	day := now.UTC().Truncate(24 * time.Hour)
	monday, first := day.AddDate(0, 0, -(int(day.Weekday())+6)%7), day.AddDate(0, 0, 1-day.Day())
	return []Use{
		{Period: "day", Since: day, Until: day.AddDate(0, 0, 1), Limit: limits.Day},
		{Period: "week", Since: monday, Until: monday.AddDate(0, 0, 7), Limit: limits.Week},
		{Period: "month", Since: first, Until: first.AddDate(0, 1, 0), Limit: limits.Month},
	}
}

func (m *Meter) sum(ledger Ledger, period Use) (total int64) {
	since, until := date(period.Since), date(period.Until)
	add := func(days Days) {
		for day, bytes := range days {
			if day >= since && day < until {
				total += bytes
			}
		}
	}
	add(m.own)
	for run, days := range ledger.Runs {
		if run != m.run {
			add(days)
		}
	}
	return total
}

// Report is the limit for one query, and the use of the present day, week and month.
type Report struct {
	Limits  Limits `json:"limits"`
	Periods []Use  `json:"periods"`
}

// Report describes the budgets as this node knows them.
func (m *Meter) Report() (Report, error) {
	ledger, err := m.ledger()
	report := Report{ledger.Limits, periods(m.now(), ledger.Limits)}
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, use := range report.Periods {
		report.Periods[i].Bytes = m.sum(ledger, use)
	}
	return report, err
}

// Unpublished reports whether the ledger lacks some of this run's use.
func (m *Meter) Unpublished() (bool, error) {
	ledger, err := m.ledger()
	m.mu.Lock()
	defer m.mu.Unlock()
	return !maps.Equal(m.own, ledger.Runs[m.run]), err
}

// Publish writes this run's use into a ledger, and drops the days that no period covers any more.
func (m *Meter) Publish(ledger *Ledger) {
	oldest := date(m.now().AddDate(0, 0, -keptDays))
	prune := func(days Days) { maps.DeleteFunc(days, func(day string, _ int64) bool { return day < oldest }) }
	m.mu.Lock()
	defer m.mu.Unlock()
	prune(m.own)
	if ledger.Runs == nil {
		ledger.Runs = map[string]Days{}
	}
	ledger.Runs[m.run] = maps.Clone(m.own)
	for run, days := range ledger.Runs {
		if prune(days); len(days) == 0 {
			delete(ledger.Runs, run)
		}
	}
}
