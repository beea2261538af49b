package spark

import (
	"context"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/external"
	"github.com/freshetdb/freshet/query/spark/connect"
	"github.com/freshetdb/freshet/query/spark/dialect"
)

// Name is how a request chooses this engine.
const Name = "spark"

// Embedded is the engine that has the parser, and that looks into external files.
type Embedded interface {
	query.Engine
	Accept(ctx context.Context, sql string, params query.Params, scope query.Scope, allows func(function string) bool) (*guard.Statement, error)
	ExternalColumns(ctx context.Context, set *external.Set) ([]query.Column, error)
}

// Engine implements query.LakeEngine.
type Engine struct {
	embedded Embedded
	client   *connect.Client
	lake     string // where Spark finds the lake, if that is not where this node does
}

// Open returns an engine for an sc:// address, without contacting it. The address may have the parameter lake besides
// those of connect.Open.
func Open(address string, embedded Embedded) (*Engine, error) {
	parsed, err := connect.ParseAddress(address)
	if err != nil {
		return nil, err
	}
	e := &Engine{embedded: embedded, lake: strings.TrimRight(parsed.Parameters["lake"], "/")}
	delete(parsed.Parameters, "lake")
	// Under these settings Spark reads what dialect prints as it is meant, whatever the server's own are.
	e.client, err = connect.Open(parsed, map[string]string{
		"spark.sql.variable.substitute":                  "false",
		"spark.sql.parser.escapedStringLiterals":         "false",
		"spark.sql.parser.quotedRegexColumnNames":        "false",
		"spark.sql.caseSensitive":                        "false",
		"spark.sql.ansi.enabled":                         "true",
		"spark.sql.decimalOperations.allowPrecisionLoss": "false",
		"spark.sql.groupByOrdinal":                       "true",
		"spark.sql.orderByOrdinal":                       "true",
		"spark.sql.files.ignoreMissingFiles":             "false",
		"spark.sql.files.ignoreCorruptFiles":             "false",
		"spark.sql.parquet.datetimeRebaseModeInRead":     "CORRECTED",
		"spark.sql.execution.arrow.useLargeVarTypes":     "false",
	})
	return e, err
}

// Close stops the running queries.
func (e *Engine) Close() error { return e.client.Close() }

// ReadsLake implements query.LakeEngine.
func (e *Engine) ReadsLake() {}

// Prepare implements query.Engine.
func (e *Engine) Prepare(ctx context.Context, sql string, params query.Params, scope query.Scope) (query.Statement, error) {
	// The guard sees operators and syntax as functions too, so the list that decides is the dialect's.
	checked, err := e.embedded.Accept(ctx, sql, params, scope, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	leaves := checked.Leaves()
	if checked.Command != nil && len(leaves) > 0 {
		return nil, fault.New(fault.Invalid, "send CREATE to the embedded engine; Spark can then query what it defines")
	}
	if checked.Command != nil || len(leaves) > 0 && !slices.ContainsFunc(leaves, needsRowsFromSpark) {
		return e.embedded.Prepare(ctx, sql, params, scope)
	}
	if strings.Contains(checked.Explain, "ANALYZE") {
		return nil, fault.New(fault.Invalid, "EXPLAIN ANALYZE is not available on Spark: use EXPLAIN, or see the query in Spark's web UI")
	}
	// What cannot be printed is refused before anything is flushed.
	printed, err := dialect.Print(checked, params, map[*guard.Table]string{})
	if err != nil {
		return nil, err
	}
	return &statement{
		ctx: ctx, engine: e, checked: checked, params: params, timeZone: scope.TimeZone,
		namesMetadata: strings.Contains(strings.ToLower(printed), "_metadata"),
	}, nil
}

func needsRowsFromSpark(table *guard.Table) bool {
	return !table.Described && !slices.Contains([]string{"sys", "information_schema", "pg_catalog"}, strings.ToLower(table.Database))
}
