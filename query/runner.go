package query

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/freshetdb/freshet/analytical"
)

// Config gives a Runner its data and its engine, and leaves closing them to the caller.
type Config struct {
	Tables *analytical.Tables
	Engine Engine
	// SystemTables are added to the built-in views of the database sys.
	SystemTables []SystemTable
}

// Runner runs queries.
type Runner struct {
	tables  *analytical.Tables
	engine  Engine
	system  map[string]systemView
	footers footers
}

// New returns a Runner.
func New(config Config) (*Runner, error) {
	if config.Tables == nil || config.Engine == nil {
		return nil, errors.New("a query runner needs tables and an engine")
	}
	r := &Runner{tables: config.Tables, engine: config.Engine, system: builtinViews()}
	for _, table := range config.SystemTables {
		if _, taken := r.system[table.Name()]; taken {
			return nil, fmt.Errorf("there are two views named sys.%s", table.Name())
		}
		r.system[table.Name()] = addedView(table)
	}
	return r, nil
}

// Request is one statement.
type Request struct {
	SQL string
	// Params is a JSON array for ? and $1, or an object for $name.
	Params json.RawMessage
	// Database, if set, is the only one that exists for the statement.
	Database string
}

// Query starts a statement and waits for its first rows, so that an error before them is returned here.
// The caller must close the Result. When ctx ends, the engine stops at once and the error is the context's cause.
func (r *Runner) Query(ctx context.Context, request Request) (*Result, error) {
	started := time.Now()
	params, err := ParseParams(request.Params)
	if err != nil {
		return nil, err
	}
	in := &inputs{Runner: r, database: request.Database}
	statement, err := r.engine.Prepare(ctx, request.SQL, params)
	if err != nil {
		defer in.close()
		return nil, in.suggestContainer(ctx, err)
	}
	result := &Result{
		statement: statement, started: started, release: in.close,
		explain: func(err error) error { return in.explain(ctx, err) },
	}
	relations, err := in.resolve(ctx, statement.Tables())
	if err == nil {
		result.stats = in.stats
		result.columns, result.schema, err = statement.Execute(relations)
	}
	if err != nil {
		err = in.explain(ctx, err)
		result.Close()
		return nil, err
	}
	if result.fetch(); result.ended != nil && !errors.Is(result.ended, io.EOF) {
		return nil, result.ended
	}
	return result, nil
}
