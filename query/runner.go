package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/freshetdb/freshet/analytical"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/activity"
	"github.com/freshetdb/freshet/query/budget"
	"github.com/freshetdb/freshet/query/external"
)

// Config gives a Runner its data and its engines, and leaves closing them to the caller. Only Tables and Engine are required.
type Config struct {
	Tables *analytical.Tables
	Engine Engine
	// Engines are the others that a request may name.
	Engines map[string]Engine
	// Aligner serves a LakeEngine.
	Aligner Aligner
	// Catalog keeps views and external tables, whose files lie in Sources.
	Catalog Catalog
	Sources *external.Sources
	// SystemTables are added to the built-in views of the database sys.
	SystemTables []SystemTable

	Limits Limits
	Meter  *budget.Meter
	Logger *slog.Logger
	// Ended is told of each query that has ended, and must not block.
	Ended func(activity.Record)
}

// Limits bound the queries of one node.
type Limits struct {
	activity.Limits
	// CacheBytes is the memory for results. With none there is no cache.
	CacheBytes int64
}

// Runner runs queries.
type Runner struct {
	config  Config
	tables  *analytical.Tables
	engines map[string]Engine
	system  map[string]systemView
	footers footers
	board   *activity.Board
	cache   *resultCache
}

// New returns a Runner.
func New(config Config) (*Runner, error) {
	if config.Tables == nil || config.Engine == nil {
		return nil, errors.New("a query runner needs tables and an engine")
	}
	if l := config.Limits; min(l.Timeout, l.Stall, l.Slow) < 0 || min(l.Concurrency, l.Queue) < 0 {
		return nil, errors.New("the limits of queries cannot be negative")
	}
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Meter == nil {
		config.Meter = budget.NewMeter(func() (budget.Ledger, error) { return budget.Ledger{}, nil }, time.Now)
	}
	r := &Runner{
		config: config, tables: config.Tables, engines: map[string]Engine{Embedded: config.Engine}, system: builtinViews(),
		board: activity.NewBoard(config.Limits.Limits, config.Logger), cache: newResultCache(config.Limits.CacheBytes),
	}
	r.board.Ended = config.Ended
	maps.Copy(r.engines, config.Engines)
	for _, table := range append([]SystemTable{queriesView{r.board}, scansView{config.Meter}}, config.SystemTables...) {
		if _, taken := r.system[table.Name()]; taken {
			return nil, fmt.Errorf("there are two views named sys.%s", table.Name())
		}
		r.system[table.Name()] = addedView(table)
	}
	return r, nil
}

// Query starts a statement and waits for its first rows, so that an error before them is returned here.
// The caller must close the Result. When ctx ends, the engine stops at once and the error is the context's cause.
func (r *Runner) Query(ctx context.Context, request Request) (*Result, error) {
	engine, params, err := r.accept(&request)
	if err != nil {
		return nil, err
	}
	ctx, listed := r.list(ctx, request)
	result := newResult(ctx, listed, request.Allowed)
	if id, isKill := killTarget(request.SQL); isKill {
		result.command, err = killCommand, r.Cancel(request.Caller, id)
	} else if !r.answerFromCache(ctx, request, result) {
		err = r.execute(ctx, engine, request, params, result)
	}
	if err := result.begin(err); err != nil {
		return nil, err
	}
	return result, nil
}

func (r *Runner) accept(request *Request) (Engine, Params, error) {
	request.Engine = cmp.Or(request.Engine, Embedded)
	engine := r.engines[request.Engine]
	if engine == nil {
		return nil, nil, fault.New(fault.Invalid, `this node has no engine %.40q: leave "engine" out, or give "%s"`,
			request.Engine, strings.Join(slices.Sorted(maps.Keys(r.engines)), `" or "`))
	}
	params, err := ParseParams(request.Params, request.ParamTypes...)
	return engine, params, err
}

func (r *Runner) list(ctx context.Context, request Request) (context.Context, *activity.Query) {
	return r.board.Start(context.WithValue(ctx, callerKey{}, request.Caller), activity.Record{
		Key: request.Caller.Name, Database: request.Caller.Database, Via: request.Via, Engine: request.Engine, SQL: request.SQL,
	}, request.Timeout)
}

func (r *Runner) execute(ctx context.Context, engine Engine, request Request, params Params, result *Result) error {
	if err := result.listed.Admit(ctx, laneOf(request)); err != nil {
		return err
	}
	generation := r.cache.generation()
	in := r.newInputs(request)
	result.release, result.explain = in.close, func(err error) error { return in.explain(ctx, err) }
	statement, err := in.prepare(ctx, engine, request, params, false)
	if err != nil {
		return err
	}
	result.source = statement
	relations, err := in.relationsFor(ctx, engine, statement)
	if err != nil {
		return err
	}
	refund := func() {}
	if planner, ok := statement.(Planner); request.Unmetered || ok && planner.OnlyPlans() {
		result.unmetered = true
	} else if refund, err = r.config.Meter.Charge(in.stats.BytesRead); err != nil {
		return err
	}
	result.stats, result.refund, result.starter = in.stats, refund, in.starter
	result.listed.Working(result.progress())
	if result.columns, result.schema, err = statement.Execute(relations); err != nil {
		return err
	}
	result.stats.BytesRead += in.examined
	result.stats.Notes = in.notes()
	if commander, ok := statement.(Commander); ok {
		result.command, result.stats.Rows = commander.Command()
	} else {
		result.recording = r.startRecording(ctx, in, request, statement, result, generation)
	}
	return nil
}

func (in *inputs) relationsFor(ctx context.Context, engine Engine, statement Statement) ([]*Relation, error) {
	if _, ok := engine.(LakeEngine); ok {
		return in.pin(ctx, statement.Tables())
	}
	return in.resolve(ctx, statement.Tables())
}

// Describe gives the types of a statement's parameters and columns, and needs no values of parameters.
// It runs nothing, except to find the columns of a PIVOT.
func (r *Runner) Describe(ctx context.Context, request Request) (*Description, error) {
	engine, params, err := r.accept(&request)
	if err != nil {
		return nil, err
	}
	noRows := &Description{Schema: arrow.NewSchema(nil, nil)}
	if _, isKill := killTarget(request.SQL); isKill {
		return noRows, nil
	}
	ctx, listed := r.list(ctx, request)
	defer listed.Drop()
	if err := listed.Admit(ctx, laneOf(request)); err != nil {
		return nil, err
	}
	in := r.newInputs(request)
	defer in.close()
	statement, err := in.prepare(ctx, engine, request, params.withNulls(request.ParamTypes), true)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	if _, ok := statement.(Commander); ok {
		return noRows, nil
	}
	describer, ok := statement.(Describer)
	if !ok {
		return nil, ErrNoDescription
	}
	for _, table := range statement.Tables() {
		table.Described = table.Described || !describer.NeedsRows()
	}
	relations, err := in.relationsFor(ctx, engine, statement)
	if err == nil {
		_, err = r.config.Meter.Charge(in.stats.BytesRead)
	}
	if err != nil {
		return nil, err
	}
	description, err := describer.Describe(relations)
	return description, in.explain(ctx, err)
}

// Queries lists the running and recent queries that a caller may see, newest first.
func (r *Runner) Queries(caller Caller) []activity.Record { return r.board.List(caller.viewer()) }

// Cancel stops one of the queries that Queries lists.
func (r *Runner) Cancel(caller Caller, id string) error { return r.board.Cancel(caller.viewer(), id) }

// CachedBytes is the size of the result cache's content.
func (r *Runner) CachedBytes() int64 {
	r.cache.mu.Lock()
	defer r.cache.mu.Unlock()
	return r.cache.size
}

// Forget drops all that ended queries have left behind, for a purge.
func (r *Runner) Forget() {
	r.cache.clear()
	r.board.Forget()
	if engine, ok := r.config.Engine.(Forgetter); ok {
		engine.Forget()
	}
}
