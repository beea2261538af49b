package duckdb

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"
)

// engineError is an error as DuckDB reports it, about the text that DuckDB was given.
type engineError struct {
	Type     string `json:"exception_type"`
	Message  string `json:"exception_message"`
	Position string `json:"position"`
}

func (e *engineError) Error() string { return e.Type + " Error: " + e.Message }

// position is negative if DuckDB gave none.
func (e *engineError) position() int {
	position, err := strconv.Atoi(e.Position)
	if err != nil {
		return -1
	}
	return position
}

func (e *engineError) invalidates() bool { return e.Type == "INTERNAL" || e.Type == "FATAL" }

// connection wraps the calls that can fail or take long. It belongs to one goroutine at a time.
type connection struct {
	instance *instance
	handle   api.Connection
}

func (in *instance) connect() (*connection, error) {
	c := &connection{instance: in}
	if api.Connect(in.database, &c.handle) == api.StateError {
		in.invalid.Store(true)
		return nil, errors.New("connect to the SQL engine")
	}
	return c, nil
}

func (c *connection) close() { api.Disconnect(&c.handle) }

// call runs work, which returns DuckDB's error message or nothing, and interrupts it when ctx ends.
func (c *connection) call(ctx context.Context, work func() string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	finished, left := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(left)
		// DuckDB forgets an interrupt that comes just before a statement starts.
		for {
			api.Interrupt(c.handle)
			select {
			case <-finished:
				return
			case <-time.After(time.Millisecond):
			}
		}
	})
	message := work()
	close(finished)
	if !stop() {
		<-left
	}
	var err error
	if message != "" {
		err = c.failure(message)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *connection) failure(message string) error {
	failed := &engineError{}
	if start := strings.Index(message, `{"`); start < 0 || json.Unmarshal([]byte(message[start:]), failed) != nil || failed.Type == "" {
		var typed bool
		if failed.Type, failed.Message, typed = strings.Cut(message, " Error: "); !typed {
			failed.Type, failed.Message = "Invalid Input", message
		}
	}
	if failed.invalidates() {
		c.instance.invalid.Store(true)
	}
	return failed
}

// exec runs statements of our own.
func (c *connection) exec(ctx context.Context, sql string) error {
	return c.call(ctx, func() string {
		var result api.Result
		defer api.DestroyResult(&result)
		api.Query(c.handle, sql, &result)
		return api.ResultError(&result)
	})
}

// prepare refuses more than one statement.
func (c *connection) prepare(ctx context.Context, sql string) (api.PreparedStatement, error) {
	var prepared api.PreparedStatement
	err := c.call(ctx, func() string {
		api.Prepare(c.handle, sql, &prepared)
		return api.PrepareError(prepared)
	})
	if err != nil {
		api.DestroyPrepare(&prepared)
	}
	return prepared, err
}

// preparePivot runs the statements with which DuckDB finds a PIVOT's columns, and prepares the query itself.
func (c *connection) preparePivot(ctx context.Context, sql string) (api.PreparedStatement, error) {
	var prepared api.PreparedStatement
	err := c.call(ctx, func() string {
		var steps api.ExtractedStatements
		defer api.DestroyExtracted(&steps)
		count := api.ExtractStatements(c.handle, sql, &steps)
		for i := range count {
			api.DestroyPrepare(&prepared)
			if api.PrepareExtractedStatement(c.handle, steps, i, &prepared) == api.StateError || i == count-1 {
				return api.PrepareError(prepared)
			}
			var result api.Result
			api.ExecutePrepared(prepared, &result)
			message := api.ResultError(&result)
			api.DestroyResult(&result)
			if message != "" {
				return message
			}
		}
		return api.ExtractStatementsError(steps)
	})
	if err != nil {
		api.DestroyPrepare(&prepared)
	}
	return prepared, err
}

// text runs a statement that gives one string.
func (c *connection) text(ctx context.Context, prepared api.PreparedStatement) (string, error) {
	var text string
	err := c.call(ctx, func() string {
		var result api.Result
		defer api.DestroyResult(&result)
		if api.ExecutePrepared(prepared, &result) == api.StateError {
			return api.ResultError(&result)
		}
		chunk := api.FetchChunk(result)
		defer api.DestroyDataChunk(&chunk)
		if chunk.Ptr == nil {
			return "the statement gave no row"
		}
		text = api.StringTData((*api.StringT)(api.VectorGetData(api.DataChunkGetVector(chunk, 0))))
		return ""
	})
	return text, err
}
