package query

import (
	"context"
	"regexp"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/query/activity"
	"github.com/freshetdb/freshet/query/budget"
)

const killCommand = "KILL"

var (
	killStatement = regexp.MustCompile(`(?i)^\s*kill\s+(?:query\s+)?'([^']*)'[\s;]*$`)
	listsQueries  = regexp.MustCompile(`(?i)sys"?\."?queries`)
)

// killTarget returns the id in KILL 'id'. That statement takes no place in an engine, so it works when all are taken.
func killTarget(sql string) (id string, isKill bool) {
	match := killStatement.FindStringSubmatch(sql)
	if match == nil {
		return "", false
	}
	return match[1], true
}

// laneOf gives each engine its own queue, and another to the statements that look for what is holding it up.
func laneOf(request Request) string {
	const short = 1 << 10
	if len(request.SQL) < short && listsQueries.MatchString(request.SQL) {
		return "sys.queries"
	}
	return request.Engine
}

// callerKey gives a SystemTable the Caller.
type callerKey struct{}

// queriesView is sys.queries.
type queriesView struct{ board *activity.Board }

func (queriesView) Name() string { return "queries" }

func (queriesView) Columns() []SystemColumn {
	return []SystemColumn{
		{"id", schema.String}, {"state", schema.String}, {"key", schema.String}, {"database", schema.String},
		{"via", schema.String}, {"engine", schema.String}, {"started", schema.Timestamp}, {"queued_ms", schema.Double},
		{"elapsed_ms", schema.Double}, {"rows", schema.BigInt}, {"bytes_processed", schema.BigInt}, {"cached", schema.Boolean},
		{"sql", schema.String}, {"error", schema.String},
	}
}

func (v queriesView) Rows(ctx context.Context) (rows [][]any, _ error) {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	for _, q := range v.board.List(caller.viewer()) {
		rows = append(rows, []any{
			q.ID, q.State, q.Key, orNull(q.Database, ""), q.Via, q.Engine, q.Started.UTC(), q.QueuedMs,
			q.ElapsedMs, q.Rows, q.BytesProcessed, q.Cached, q.SQL, orNull(q.Error, ""),
		})
	}
	return rows, nil
}

// scansView is sys.scans.
type scansView struct{ meter *budget.Meter }

func (scansView) Name() string { return "scans" }

func (scansView) Columns() []SystemColumn {
	return []SystemColumn{
		{"period", schema.String}, {"since", schema.Timestamp}, {"until", schema.Timestamp},
		{"bytes_processed", schema.BigInt}, {"budget", schema.BigInt},
	}
}

func (v scansView) Rows(context.Context) ([][]any, error) {
	report, err := v.meter.Report()
	rows := [][]any{{"query", nil, nil, nil, orNull(report.Limits.Query, 0)}}
	for _, use := range report.Periods {
		rows = append(rows, []any{use.Period, use.Since, use.Until, use.Bytes, orNull(use.Limit, 0)})
	}
	return rows, err
}
