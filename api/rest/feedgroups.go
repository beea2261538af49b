package rest

import "github.com/freshetdb/freshet/api/wire"

func (c *call) group() string { return c.ids[2] }

func (s *Server) listGroups(c *call) error {
	groups, err := s.service.Groups(c.context(), c.container())
	return c.answer(wire.Groups{Groups: groups}, err)
}

func (s *Server) acknowledge(c *call) error {
	var done wire.Acknowledgement
	if err := c.decodeBody(&done, `{"token":"...","leave":false}`); err != nil {
		return err
	}
	return c.confirm(s.service.Acknowledge(c.context(), c.container(), c.group(), done))
}

func (s *Server) resetGroup(c *call) error {
	var reset wire.GroupReset
	if err := c.decodeBody(&reset, `{"from":"beginning"}`); err != nil {
		return err
	}
	return c.confirm(s.service.ResetGroup(c.context(), c.container(), c.group(), reset.From))
}

func (s *Server) deleteGroup(c *call) error {
	return c.confirm(s.service.DeleteGroup(c.context(), c.container(), c.group()))
}
