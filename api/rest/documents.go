package rest

import (
	"net/http"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

func (s *Server) listDocuments(c *call) error {
	if c.header("A-Im") != "" {
		return fault.New(fault.Invalid, "this node does not serve the Cosmos DB change feed protocol (A-IM)")
	}
	paging, err := c.paging()
	if err != nil {
		return err
	}
	container, page, err := s.service.List(c.context(), c.container(), c.header(wire.HeaderPartitionKey), paging)
	if err != nil {
		return err
	}
	return sendPage(c, container.RID(), "Documents", page.Documents, page.Continuation)
}

func (s *Server) readDocument(c *call) error {
	document, err := s.service.Read(c.context(), c.container(), c.header(wire.HeaderPartitionKey), c.documentID())
	if err != nil {
		return err
	}
	return c.sendResource(http.StatusOK, document)
}

func (s *Server) postDocuments(c *call) error {
	switch err := refuseQuery(c); {
	case err != nil:
		return err
	case c.flag(wire.HeaderIsBatch):
		return s.batch(c)
	case c.flag(wire.HeaderIsUpsert):
		return s.writeDocument(c, docstore.Upsert)
	}
	return s.writeDocument(c, docstore.Create)
}

func (s *Server) replaceDocument(c *call) error { return s.writeDocument(c, docstore.Replace) }
func (s *Server) deleteDocument(c *call) error  { return s.writeDocument(c, docstore.Delete) }

func (s *Server) writeDocument(c *call, kind docstore.OperationKind) error {
	container, err := s.service.Target(c.context(), c.container())
	if err != nil {
		return err
	}
	operation := docstore.Operation{Kind: kind, ID: c.documentID(), IfMatch: c.header("If-Match")}
	if operation.Key, err = container.Definition.Key.ParseKey(c.header(wire.HeaderPartitionKey)); err != nil {
		return err
	}
	if kind != docstore.Delete {
		if operation.Body, err = c.body(); err != nil {
			return err
		}
	}
	results, err := s.service.Write(c.context(), container, docstore.Write{Operations: []docstore.Operation{operation}, OmitBodies: c.wantsMinimal()})
	switch {
	case err != nil:
		return err
	case results[0].Err != nil:
		return results[0].Err
	case kind == docstore.Delete:
		return c.sendNothing(http.StatusNoContent)
	}
	return c.sendResource(successStatus(results[0].Status), results[0].Document)
}

func successStatus(status docstore.Status) int {
	switch status {
	case docstore.Created:
		return http.StatusCreated
	case docstore.Deleted:
		return http.StatusNoContent
	default:
		return http.StatusOK
	}
}

// refuseQuery keeps the body of a Cosmos DB query from being taken for a new resource.
func refuseQuery(c *call) error {
	if c.flag(wire.HeaderIsQuery) {
		return fault.New(fault.Invalid, "this node does not run the Cosmos DB query language: send SQL to POST /sql")
	}
	return nil
}
