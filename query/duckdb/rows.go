package duckdb

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/freshetdb/freshet/query"
)

// slowFetch is how long a fetch must take to be worth handing the next one to another thread.
const slowFetch = time.Millisecond

// stream is a running query. DuckDB computes only a few megabytes ahead of the reader.
type stream struct {
	session   *session
	prepared  api.PreparedStatement
	keepAs    string // the statement's text, if the session may use it again
	result    *api.Result
	converter *converter
	names     []string
	types     []sqlType

	untilRows, lastFetch time.Duration // 0 before the first fetch
}

// startStream takes over prepared.
func startStream(ctx context.Context, c *session, prepared api.PreparedStatement, params query.Params) (*stream, error) {
	s := &stream{session: c, prepared: prepared, result: &api.Result{}, converter: newConverter(c.connection)}
	err := bind(prepared, params)
	if err == nil {
		err = c.call(ctx, func() string {
			api.ExecutePreparedStreaming(prepared, s.result)
			return api.ResultError(s.result)
		})
	}
	if err != nil {
		s.close()
		return nil, err
	}
	for i := range api.ColumnCount(s.result) {
		s.names = append(s.names, api.ColumnName(s.result, i))
		s.types = append(s.types, describeType(api.ColumnLogicalType(s.result, i)))
	}
	return s, nil
}

// conversion returns the start of a query that makes all columns survive Arrow, or nothing if they do already.
func (s *stream) conversion() string {
	if !slices.ContainsFunc(s.types, func(t sqlType) bool { return !t.survivesArrow() }) {
		return ""
	}
	values := make([]string, len(s.types))
	for i, t := range s.types {
		values[i] = t.carried("#" + strconv.Itoa(i+1))
	}
	return "SELECT " + strings.Join(values, ", ") + " FROM ("
}

func (s *stream) schema(columns []query.Column) (*arrow.Schema, error) {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		logical := api.ColumnLogicalType(s.result, api.IdxT(i))
		dataType, err := s.converter.dataType(logical)
		api.DestroyLogicalType(&logical)
		if err != nil {
			return nil, err
		}
		fields[i] = s.types[i].marked(arrow.Field{Name: column.Name, Type: dataType, Nullable: true})
	}
	return arrow.NewSchema(fields, nil), nil
}

func (s *stream) next(ctx context.Context, schema *arrow.Schema) (arrow.RecordBatch, error) {
	var chunk api.DataChunk
	defer api.DestroyDataChunk(&chunk)
	err := s.session.call(ctx, func() string {
		if chunk = s.fetch(); chunk.Ptr != nil {
			return ""
		}
		return api.ResultError(s.result)
	})
	if err != nil {
		return nil, err
	}
	if chunk.Ptr == nil {
		return nil, io.EOF
	}
	for i, t := range s.types {
		carryDays(t, api.DataChunkGetVector(chunk, api.IdxT(i)), api.DataChunkGetSize(chunk))
	}
	return s.converter.batch(chunk, schema)
}

// fetch is where the query runs, and the thread that calls DuckDB does its share of that.
func (s *stream) fetch() (chunk api.DataChunk) {
	start, fetch := time.Now(), func() { chunk = api.FetchChunk(*s.result) }
	if s.untilRows == 0 || s.lastFetch > slowFetch {
		s.session.yielder.do(fetch)
	} else {
		fetch()
	}
	s.lastFetch = time.Since(start)
	s.untilRows = cmp.Or(s.untilRows, s.lastFetch)
	return chunk
}

func (s *stream) close() {
	s.converter.close()
	api.DestroyResult(s.result)
	s.session.recent.put(s.keepAs, s.prepared)
}
