package rest

import (
	"net/http"

	"github.com/freshetdb/freshet/docstore"
)

func (s *Server) listDatabases(c *call) error {
	databases, err := s.service.Databases(c.context())
	if err != nil {
		return err
	}
	return sendCatalog(c, "", "Databases", databases, func(db *docstore.Database) string { return db.Name })
}

func (s *Server) createDatabase(c *call) error {
	if c.isQuery() {
		return s.listDatabases(c)
	}
	throughput, err := c.throughput()
	if err != nil {
		return err
	}
	var body struct{ ID string }
	if err := c.decodeBody(&body, `{"id":"shop"}`); err != nil {
		return err
	}
	db, err := s.service.ProvisionDatabase(c.context(), body.ID, throughput)
	if err != nil {
		return err
	}
	return c.sendResource(http.StatusCreated, db)
}

func (s *Server) readDatabase(c *call) error {
	db, err := s.service.Database(c.context(), c.database())
	if err != nil {
		return err
	}
	return c.sendResource(http.StatusOK, db)
}

func (s *Server) dropDatabase(c *call) error {
	return c.confirm(s.service.DropDatabase(c.context(), c.database(), c.guard()))
}
