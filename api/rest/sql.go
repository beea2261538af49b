package rest

import (
	"io"
	"net/http"
	"strings"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
	"github.com/freshetdb/freshet/query/encode"
)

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
	contentType, write := resultFormat(c.header("Accept"))
	return c.stream(contentType, func(w io.Writer) error { return write(w, result) })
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

// stream answers 200 with a body of unknown length. If write fails, see call.fail.
func (c *call) stream(contentType string, write func(io.Writer) error) error {
	c.w.Header().Set("Content-Type", contentType)
	c.begin(http.StatusOK)
	c.streaming = true
	return write(c.w)
}
