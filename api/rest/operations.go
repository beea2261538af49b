package rest

import (
	"net/http"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

func (s *Server) health(c *call) error {
	if !s.service.Ready() {
		return fault.New(fault.Unavailable, "the node is catching up, or knows no leader")
	}
	return c.sendValue(http.StatusOK, map[string]string{"status": "ok"})
}

func (s *Server) status(c *call) error   { return c.answer(s.service.Status(c.context())) }
func (s *Server) flushAll(c *call) error { return c.answer(s.service.Flush(c.context())) }

func (s *Server) flushContainer(c *call) error {
	return c.answer(s.service.Flush(c.context(), c.container()))
}

func (s *Server) purge(c *call) error {
	var request wire.PurgeRequest
	if err := c.decodeBody(&request, `{"ids":["order-17"]}`); err != nil {
		return err
	}
	return c.answer(s.service.Purge(c.context(), c.container(), request.IDs))
}
