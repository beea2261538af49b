package rest

import (
	"net/http"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

func (s *Server) health(c *call) error {
	if !s.service.Ready() {
		return fault.New(fault.Unavailable, "the node is not ready")
	}
	return c.sendValue(http.StatusOK, map[string]string{"status": "ok"})
}

func (s *Server) status(c *call) error { return c.sendValue(http.StatusOK, s.service.Status()) }

func (s *Server) flushAll(c *call) error       { return s.flush(c) }
func (s *Server) flushContainer(c *call) error { return s.flush(c, c.container()) }

func (s *Server) flush(c *call, names ...api.Name) error {
	flushed, err := s.service.Flush(c.context(), names...)
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, flushed)
}

func (s *Server) purge(c *call) error {
	var request wire.PurgeRequest
	if err := c.decodeBody(&request, `{"ids":["order-17"]}`); err != nil {
		return err
	}
	purged, err := s.service.Purge(c.context(), c.container(), request.IDs)
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, purged)
}
