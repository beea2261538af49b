package duckdb

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/native"
)

// statement holds a session from Prepare to Close.
type statement struct {
	ctx     context.Context //nolint:containedctx // the statement lives within it
	engine  *Engine
	session *session
	stop    func()
	abort   context.CancelCauseFunc

	checked     *guard.Statement
	params      query.Params
	relations   map[*guard.Table]*query.Relation
	assumed     map[*guard.Table][]*schema.Field
	wantsCopies bool
	leases      []*native.Lease
	prefix      int // bytes before checked.SQL in the text that DuckDB was last given
	stream      *stream
	schema      *arrow.Schema

	scratchDir string
	ran        bool
}

// Prepare implements query.Engine.
func (e *Engine) Prepare(ctx context.Context, sql string, params query.Params, scope query.Scope) (query.Statement, error) {
	s, err := e.accept(ctx, sql, params, scope, nil)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Accept checks a statement for another engine, which has the functions that allows accepts.
func (e *Engine) Accept(ctx context.Context, sql string, params query.Params, scope query.Scope, allows func(function string) bool) (*guard.Statement, error) {
	s, err := e.accept(ctx, sql, params, scope, allows)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.checked, nil
}

// begin takes a session.
func (e *Engine) begin(ctx context.Context, params query.Params, scope query.Scope) (*statement, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(e.closing, func() { cancel(context.Cause(e.closing)) })
	s := &statement{ctx: ctx, engine: e, params: params, abort: cancel, stop: func() { detach(); cancel(nil) }}
	var err error
	if s.session, err = e.acquire(ctx); err != nil {
		s.stop()
		return nil, err
	}
	if err := s.ownFailure(s.session.setTimeZone(ctx, scope.TimeZone)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (e *Engine) accept(ctx context.Context, sql string, params query.Params, scope query.Scope, allows func(string) bool) (*statement, error) {
	s, err := e.begin(ctx, params, scope)
	if err != nil {
		return nil, err
	}
	if err := s.ownFailure(s.check(sql, scope, allows)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *statement) check(sql string, scope query.Scope, allows func(string) bool) (err error) {
	options := guard.Options{Parse: s.session.parse(s.ctx), Params: s.params, Database: scope.Database, AllowsFunction: allows}
	if scope.Lookup != nil {
		options.Lookup = func(database, name string) (*query.Definition, error) { return scope.Lookup(s.ctx, database, name) }
	}
	if s.checked, err = guard.Check(sql, options); err != nil {
		return err
	}
	if !scope.Describing {
		if err := query.CheckParams(s.checked.Parameters, s.params); err != nil {
			return err
		}
	}
	for _, table := range s.checked.Leaves() {
		if scope.Describing && table.Argument != guard.ContainerName && strings.Contains(table.Constant, "$") {
			continue // without the parameter's value, the present stands in
		}
		if err := s.complete(table); err != nil {
			return err
		}
	}
	return nil
}

// complete evaluates the argument of AT or documents().
func (s *statement) complete(table *guard.Table) (err error) {
	switch table.Argument {
	case guard.NoArgument:
	case guard.ContainerName:
		table.Documents, err = s.evaluate("documents()", "(", table.Constant, ")")
	case guard.Version:
		var version int64
		version, err = s.evaluateInteger("AT (VERSION => n)", "(", table.Constant, ")")
		table.At.Version = &version
	case guard.Timestamp:
		var micros int64
		micros, err = s.evaluateInteger("AT (TIMESTAMP => t)", "epoch_us((", table.Constant, ")::TIMESTAMPTZ)")
		table.At.Time = new(time.UnixMicro(micros).UTC())
	}
	return err
}

func (s *statement) evaluateInteger(clause, before, expression, after string) (int64, error) {
	text, err := s.evaluate(clause, before, expression, after)
	if err != nil {
		return 0, err
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fault.New(fault.Invalid, "%s needs a whole number, not %q", clause, text)
	}
	return number, nil
}

func (s *statement) evaluate(clause, before, expression, after string) (string, error) {
	checked, err := guard.Check("SELECT coalesce("+before+expression+after+"::VARCHAR, '')", guard.Options{Parse: s.session.parse(s.ctx)})
	if err != nil || len(checked.Tables) > 0 {
		return "", fault.New(fault.Invalid, "%s takes a constant or a parameter", clause)
	}
	var text string
	prepared, err := s.session.prepare(s.ctx, checked.SQL)
	defer api.DestroyPrepare(&prepared)
	if err == nil {
		err = bind(prepared, s.params)
	}
	if err == nil {
		text, err = s.session.text(s.ctx, prepared)
	}
	if failed, ok := errors.AsType[*engineError](err); ok && !failed.invalidates() {
		return "", fault.New(fault.Invalid, "%s takes a constant or a parameter: %s", clause, failed.Message)
	}
	if err == nil && text == "" {
		return "", fault.New(fault.Invalid, "%s needs a value, and %s has none", clause, expression)
	}
	return text, err
}

func (s *statement) Tables() (tables []*query.Table) {
	for _, table := range s.checked.Leaves() {
		tables = append(tables, &table.Table)
	}
	return tables
}

// Deterministic reports whether the result follows from the tables and the parameters alone.
func (s *statement) Deterministic() bool { return s.checked.Deterministic() }

// Ran implements query.Starter.
func (s *statement) Ran() bool { return s.ran }

// OnlyPlans implements query.Planner.
func (s *statement) OnlyPlans() bool { return s.checked.Explain == "EXPLAIN " && !s.checked.Pivots }

func (s *statement) Execute(relations []*query.Relation) ([]query.Column, *arrow.Schema, error) {
	if err := s.defineViews(relations); err != nil {
		return nil, nil, err
	}
	err := s.assuming(func() error { return s.start(s.checked.Explain, "") })
	if err != nil {
		return nil, nil, s.userFailure(err)
	}
	columns := make([]query.Column, len(s.stream.names))
	for i, name := range s.stream.names {
		columns[i] = query.Column{Name: s.columnName(name), Type: s.stream.types[i].name}
	}
	if conversion := s.stream.conversion(); conversion != "" {
		if err := s.start(conversion, "\n)"); err != nil {
			return nil, nil, s.userFailure(err)
		}
	}
	s.schema, err = s.stream.schema(columns)
	return columns, s.schema, s.userFailure(err)
}

func (s *statement) columnName(engineName string) string {
	return strings.ReplaceAll(s.checked.Restore(engineName), "count_star()", "count(*)")
}

// prepare compiles the statement's query between two texts.
func (s *statement) prepare(before, after string) (api.PreparedStatement, error) {
	prepare := s.session.prepare
	if s.checked.Pivots {
		prepare, s.session.soiled, s.ran = s.session.preparePivot, true, true
	}
	s.prefix = len(before)
	return prepare(s.ctx, before+s.checked.SQL+after)
}

func (s *statement) start(before, after string) (err error) {
	s.closeStream()
	var keepAs string
	if s.reusable() {
		keepAs = before + s.checked.SQL + after
	}
	prepared, found := s.session.recent.take(keepAs)
	if s.prefix = len(before); !found {
		prepared, err = s.prepare(before, after)
	}
	if err == nil {
		s.stream, err = startStream(s.ctx, s.session, prepared, s.params)
		if err == nil {
			s.stream.keepAs = keepAs
		}
		// With parameters, DuckDB binds names only now.
		failed, _ := errors.AsType[*engineError](err)
		s.ran = s.ran || err == nil || failed != nil && failed.Type != "Binder"
	}
	return err
}

func (s *statement) Next() (arrow.RecordBatch, error) {
	batch, err := s.stream.next(s.ctx, s.schema)
	return batch, s.userFailure(err)
}

func (s *statement) closeStream() {
	if s.stream != nil {
		// Closing waits for the work that DuckDB does ahead of the reader, which may be all of the query.
		api.Interrupt(s.session.handle)
		s.stream.close()
		s.stream = nil
	}
}

func (s *statement) Close() {
	var work time.Duration
	if s.stream != nil {
		work = s.stream.untilRows * time.Duration(s.engine.options.Threads)
	}
	s.closeStream()
	s.session.inputs.clear()
	for _, lease := range s.leases {
		lease.Close(work)
	}
	_ = os.RemoveAll(s.scratchDir) // the cache folder is wiped at the next start anyway
	s.engine.release(s.session)
	s.stop()
}
