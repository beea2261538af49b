package rest

import "github.com/freshetdb/freshet/api/wire"

func (s *Server) cluster(c *call) error { return c.answer(s.service.Cluster(c.context())) }
func (s *Server) invite(c *call) error  { return c.answer(s.service.Invite(c.context())) }

func (s *Server) admitMember(c *call) error {
	var applicant wire.Applicant
	if err := c.decodeBody(&applicant, `{"id":"...","raftAddress":"host:8083","format":1}`); err != nil {
		return err
	}
	return c.confirm(s.service.Admit(c.context(), applicant))
}

func (s *Server) removeMember(c *call) error {
	return c.confirm(s.service.RemoveMember(c.context(), c.name()))
}

func (s *Server) transferLeadership(c *call) error {
	var choice wire.LeaderChoice
	if err := c.decodeBody(&choice, `{"id":"..."}`); err != nil {
		return err
	}
	return c.confirm(s.service.TransferLeadership(c.context(), choice.ID))
}
