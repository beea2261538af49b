package rest

import (
	"github.com/freshetdb/freshet/api/wire"
)

func (s *Server) readSchema(c *call) error {
	return c.answer(s.service.Schema(c.context(), c.container()))
}

func (s *Server) changeSchema(c *call) error {
	var change wire.SchemaChange
	if err := c.decodeBody(&change, `{"action":"pin","path":"/price","type":"decimal(18,2)"}`); err != nil {
		return err
	}
	return c.confirm(s.service.ChangeSchema(c.context(), c.container(), change))
}
