package rest

import (
	"net/http"

	"github.com/freshetdb/freshet/api/wire"
)

func (s *Server) readSchema(c *call) error {
	described, err := s.service.Schema(c.context(), c.container())
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, described)
}

func (s *Server) changeSchema(c *call) error {
	var change wire.SchemaChange
	if err := c.decodeBody(&change, `{"action":"pin","path":"/price","type":"decimal(18,2)"}`); err != nil {
		return err
	}
	if err := s.service.ChangeSchema(c.context(), c.container(), change); err != nil {
		return err
	}
	return c.sendNothing(http.StatusNoContent)
}
