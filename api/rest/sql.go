package rest

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/encode"
)

// lastWords is how long the client of a stopped query has to read why.
const lastWords = 5 * time.Second

func (s *Server) sqlRoutes() routes {
	return routes{
		"/sql":       {"POST": s.sql},
		"/queries":   {"GET": s.listQueries},
		"/queries/*": {"DELETE": s.cancelQuery},
		"/budget":    {"GET": s.readBudget, "PATCH": s.changeBudget},
	}
}

func (s *Server) sql(c *call) error {
	var request wire.SQLRequest
	const example = `{"sql":"SELECT count(*) FROM shop.orders"}`
	if err := c.decodeBody(&request, example); err != nil {
		return err
	}
	if request.SQL == "" {
		return fault.New(fault.Invalid, `the body has no statement in "sql": it must look like %s`, example)
	}
	request.Via = "rest"
	result, err := s.service.SQL(c.context(), request)
	if err != nil {
		return err
	}
	defer result.Close()
	defer c.hangUpIfStopped(result)()
	c.w.Header().Set(wire.HeaderQueryID, result.Stats().QueryID)
	contentType, write := resultFormat(c.header("Accept"))
	return c.stream(contentType, func(w io.Writer) error { return write(w, result) })
}

// hangUpIfStopped ends a write that waits for a client whose query has been stopped.
func (c *call) hangUpIfStopped(result *query.Result) (leave func()) {
	var watching sync.WaitGroup
	left := make(chan struct{})
	watching.Go(func() {
		select {
		case <-result.Done():
			_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(lastWords)) // fails only on a closed connection
		case <-left:
		}
	})
	return func() {
		close(left)
		watching.Wait()
	}
}

func resultFormat(accept string) (contentType string, write func(io.Writer, *query.Result) error) {
	switch {
	case strings.Contains(accept, wire.MediaArrow):
		return wire.MediaArrow, encode.Arrow
	case strings.Contains(accept, wire.MediaCSV):
		return wire.MediaCSV + "; charset=utf-8", encode.CSV
	default:
		return wire.MediaJSON, encode.JSON
	}
}
