package duckdb

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/apache/arrow-go/v18/arrow"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/analytical/schema"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/scan"
)

// maxAssumedColumns bounds the columns that a container with no documents is taken to have.
const maxAssumedColumns = 200

// statement holds a session from Prepare to Close.
type statement struct {
	ctx     context.Context //nolint:containedctx // the statement lives within it
	engine  *Engine
	session *session
	stop    func()

	checked   *guard.Statement
	params    query.Params
	relations []*query.Relation
	assumed   map[*guard.Table][]*schema.Field
	maskKeys  []int64
	prefix    int // bytes before checked.SQL in the text that DuckDB was last given
	stream    *stream
	schema    *arrow.Schema
}

// Prepare implements query.Engine.
func (e *Engine) Prepare(ctx context.Context, sql string, params query.Params) (query.Statement, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(e.closing, func() { cancel(context.Cause(e.closing)) })
	s := &statement{ctx: ctx, engine: e, params: params, stop: func() { detach(); cancel(nil) }}
	var err error
	if s.session, err = e.acquire(ctx); err != nil {
		s.stop()
		return nil, err
	}
	if err := s.check(sql); err != nil {
		err = s.ownFailure(err)
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *statement) check(sql string) (err error) {
	if s.checked, err = guard.Check(sql, s.params, s.session.parse(s.ctx)); err != nil {
		return err
	}
	if err := checkParams(s.checked.Parameters, s.params); err != nil {
		return err
	}
	for _, table := range s.checked.Tables {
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
	checked, err := guard.Check("SELECT coalesce("+before+expression+after+"::VARCHAR, '')", nil, s.session.parse(s.ctx))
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

func (s *statement) Tables() []*query.Table {
	tables := make([]*query.Table, len(s.checked.Tables))
	for i, table := range s.checked.Tables {
		tables[i] = &table.Table
	}
	return tables
}

func (s *statement) Execute(relations []*query.Relation) ([]query.Column, *arrow.Schema, error) {
	s.relations, s.assumed = relations, map[*guard.Table][]*schema.Field{}
	for i, table := range s.checked.Tables {
		definition, err := scan.Query(relations[i], table.Use, s.addMask)
		if err == nil {
			err = s.session.define(s.ctx, table.View, definition)
		}
		if err != nil {
			return nil, nil, s.ownFailure(err)
		}
	}
	err := s.start(s.checked.Explain, "")
	for range maxAssumedColumns {
		if !s.assumeColumn(err) {
			break
		}
		err = s.start(s.checked.Explain, "")
	}
	if err != nil {
		return nil, nil, s.userFailure(err)
	}
	columns := make([]query.Column, len(s.stream.names))
	for i, name := range s.stream.names {
		columns[i] = query.Column{Name: strings.ReplaceAll(s.checked.Restore(name), "count_star()", "count(*)"), Type: s.stream.types[i].name}
	}
	if conversion := s.stream.conversion(); conversion != "" {
		if err := s.start(conversion, "\n)"); err != nil {
			return nil, nil, s.userFailure(err)
		}
	}
	s.schema, err = s.stream.schema(columns)
	return columns, s.schema, s.userFailure(err)
}

// addMask numbers masks within the session, so that a view stays the same while its files do.
func (s *statement) addMask(deleted []*roaring.Bitmap) int64 {
	key := s.session.number<<32 + int64(len(s.maskKeys))
	s.maskKeys = append(s.maskKeys, key)
	s.session.instance.masks.byScan.Store(key, deleted)
	return key
}

func (s *statement) start(before, after string) error {
	s.closeStream()
	prepare := s.session.prepare
	if s.checked.Pivots {
		prepare, s.session.soiled = s.session.preparePivot, true
	}
	s.prefix = len(before)
	prepared, err := prepare(s.ctx, before+s.checked.SQL+after)
	if err == nil {
		s.stream, err = startStream(s.ctx, s.session.connection, prepared, s.params)
	}
	return err
}

// assumeColumn gives the column that err misses to a container that has no documents yet, and reports whether it did.
func (s *statement) assumeColumn(err error) bool {
	owners, name := s.owners(s.missingColumn(err))
	for _, i := range owners {
		table := s.checked.Tables[i]
		if s.relations[i].Unwritten && !slices.ContainsFunc(s.assumed[table], func(field *schema.Field) bool { return field.Name == name }) {
			s.assumed[table] = append(s.assumed[table], s.checked.LikelyField(name))
			return s.session.define(s.ctx, table.View, scan.Blank(s.relations[i], table.Use, s.assumed[table])) == nil
		}
	}
	return false
}

// owners returns the tables that a column reference could belong to, and its top-level column.
func (s *statement) owners(names []string) (tables []int, column string) {
	if len(names) == 0 {
		return nil, ""
	}
	for i, table := range s.checked.Tables {
		if column := table.ColumnOf(names); column != "" {
			return []int{i}, column
		}
		tables = append(tables, i)
	}
	return tables, names[0]
}

func (s *statement) Next() (arrow.RecordBatch, error) {
	batch, err := s.stream.next(s.ctx, s.schema)
	return batch, s.userFailure(err)
}

func (s *statement) closeStream() {
	if s.stream != nil {
		s.stream.close()
		s.stream = nil
	}
}

func (s *statement) Close() {
	s.closeStream()
	for _, key := range s.maskKeys {
		s.session.instance.masks.byScan.Delete(key)
	}
	s.engine.release(s.session)
	s.stop()
}
