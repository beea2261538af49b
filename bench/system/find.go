package system

import (
	"context"

	"github.com/valyala/fasthttp"

	"github.com/freshetdb/freshet/api/wire"
)

// Find sends a query in the document language, and returns the first page of the answer in buffer.
func (r *REST) Find(body, buffer []byte) ([]byte, error) {
	request := fasthttp.AcquireRequest()
	request.Header.SetMethod(fasthttp.MethodPost)
	request.Header.SetContentType("application/query+json")
	request.Header.Set(wire.HeaderIsQuery, "true")
	request.SetBodyRaw(body)
	return r.send(request, r.path, buffer)
}

// Documents runs a prepared query for one jsonb column, and returns the values in buffer as a JSON array.
func (p *Postgres) Documents(ctx context.Context, buffer []byte, sql string, args ...any) ([]byte, error) {
	rows, err := p.pool.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for buffer = append(buffer[:0], '['); rows.Next(); {
		if len(buffer) > 1 {
			buffer = append(buffer, ',')
		}
		buffer = append(buffer, rows.RawValues()[0]...)
	}
	return append(buffer, ']'), rows.Err()
}
