package rest

import (
	"fmt"
	"net/http"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
)

func (s *Server) listContainers(c *call) error {
	db, containers, err := s.service.Containers(c.context(), c.database())
	if err != nil {
		return err
	}
	return sendCatalog(c, db.RID(), "DocumentCollections", containers, func(container *docstore.Container) string { return container.Name })
}

func (s *Server) createContainer(c *call) error {
	if c.isQuery() {
		return s.listContainers(c)
	}
	throughput, err := c.throughput()
	if err != nil {
		return err
	}
	body, err := c.body()
	if err != nil {
		return err
	}
	container, err := s.service.ProvisionContainer(c.context(), c.database(), body, throughput)
	if err != nil {
		return err
	}
	return c.sendResource(http.StatusCreated, container)
}

func (s *Server) readContainer(c *call) error {
	container, err := s.service.Container(c.context(), c.container())
	if err != nil {
		return err
	}
	if c.flag(wire.HeaderPopulateQuota) {
		usage := s.service.Usage(container)
		c.w.Header().Set(wire.HeaderResourceUsage,
			fmt.Sprintf("documentsCount=%d;documentsSize=%d;collectionSize=%[2]d", usage.Documents, usage.Bytes/1024))
	}
	return c.sendResource(http.StatusOK, container)
}

func (s *Server) replaceContainer(c *call) error {
	body, err := c.body()
	if err != nil {
		return err
	}
	replace := s.service.ReplaceContainer
	if c.signed {
		replace = s.service.ReplaceCosmosSettings
	}
	container, err := replace(c.context(), c.container(), body, c.guard())
	if err != nil {
		return err
	}
	return c.sendResource(http.StatusOK, container)
}

func (s *Server) dropContainer(c *call) error {
	return c.confirm(s.service.DropContainer(c.context(), c.container(), c.guard()))
}

func (s *Server) undropContainer(c *call) error {
	container, err := s.service.UndropContainer(c.context(), c.container())
	if err != nil {
		return err
	}
	return c.sendResource(http.StatusOK, container)
}
