package duckdb

import (
	"cmp"
	"context"
	"errors"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query/duckdb/guard"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// A session that has gathered more views, or more text in them, is closed after its statement.
const (
	maxIdleViews     = 64
	maxIdleViewBytes = 1 << 20
)

// session is a connection with a catalog that no other uses.
type session struct {
	*connection
	catalog  string // quoted
	parser   api.PreparedStatement
	recent   recentStatements
	views    map[guard.View]string // by folded name: the statement that made each
	inputs   *inputs
	yielder  yielder
	timeZone string // empty for UTC
	soiled   bool   // something temporary lives as long as the connection
}

// define makes view stand for a query. One whose text has not changed since the last statement costs nothing.
func (s *session) define(ctx context.Context, view guard.View, query string) error {
	schema := s.catalog + "." + sqltext.Name(view.Schema)
	create := "CREATE OR REPLACE VIEW " + schema + "." + sqltext.Name(view.Name) + " AS " + query
	previous, known := s.views[view.Folded()]
	if previous == create {
		return nil
	}
	s.recent.clear() // DuckDB would go on using a plan that was made for the view as it was
	sql := create
	if !known {
		sql = "CREATE SCHEMA IF NOT EXISTS " + schema + "; " + create
	}
	if err := s.exec(ctx, sql); err != nil {
		s.soiled = true
		return err
	}
	s.views[view.Folded()] = create
	return nil
}

// redefine is define for a query whose columns may have changed though its text has not.
func (s *session) redefine(ctx context.Context, view guard.View, query string) error {
	delete(s.views, view.Folded())
	return s.define(ctx, view, query)
}

func (s *session) setTimeZone(ctx context.Context, zone string) error {
	if zone == s.timeZone {
		return nil
	}
	s.recent.clear()
	err := s.exec(ctx, "SET SESSION TimeZone = "+sqltext.String(cmp.Or(zone, "UTC")))
	if failed, ok := errors.AsType[*engineError](err); ok && !failed.invalidates() {
		return fault.New(fault.Invalid, "there is no time zone %q; name one such as UTC or Europe/Oslo", zone)
	}
	s.timeZone, s.soiled = zone, s.soiled || err != nil
	return err
}

func (s *session) reusable() bool {
	size := 0
	for _, create := range s.views {
		size += len(create)
	}
	return !s.soiled && len(s.views) <= maxIdleViews && len(s.inputs.keys) <= 2*maxIdleViews && size <= maxIdleViewBytes
}

func (s *session) close() {
	api.DestroyPrepare(&s.parser)
	s.recent.clear()
	if s.exec(context.Background(), "USE memory.main; DETACH DATABASE IF EXISTS "+s.catalog) != nil {
		s.instance.invalid.Store(true) // a new instance is the only other way to free the catalog
	}
	s.connection.close()
	s.yielder.stop()
	s.inputs.close()
	s.instance.release()
}
