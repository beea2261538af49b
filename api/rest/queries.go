package rest

import (
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

func (s *Server) listQueries(c *call) error { return c.answer(s.service.Queries(c.context())) }

func (s *Server) cancelQuery(c *call) error {
	return c.confirm(s.service.CancelQuery(c.context(), c.name()))
}

func (s *Server) readBudget(c *call) error { return c.answer(s.service.Budget(c.context())) }

func (s *Server) changeBudget(c *call) error {
	const example = `{"query":1000000000,"day":0,"week":0,"month":5000000000000}`
	var change wire.BudgetChange
	if err := c.decodeBody(&change, example); err != nil {
		return err
	}
	if change == (wire.BudgetChange{}) {
		return fault.New(fault.Invalid, "the body sets no limit: give any of the members in %s", example)
	}
	return c.answer(s.service.ChangeBudget(c.context(), change))
}
