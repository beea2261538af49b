package rest

import (
	"net/http"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

func (s *Server) documentRoutes() routes {
	return routes{
		containerRoute + "/docs":         {"GET": s.listDocuments, "POST": s.postDocuments},
		containerRoute + "/docs/*":       {"GET": s.readDocument, "PUT": s.replaceDocument, "PATCH": s.patchDocument, "DELETE": s.deleteDocument},
		containerRoute + "/operations/*": {"POST": s.deleteByKey},
	}
}

func (s *Server) listDocuments(c *call) error {
	if c.header(wire.HeaderFeedMode) != "" {
		return s.pollFeed(c)
	}
	scope, err := c.scopeText()
	if err != nil {
		return err
	}
	paging, err := c.paging()
	if err != nil {
		return err
	}
	container, page, err := s.service.List(c.context(), c.container(), scope, paging)
	if err != nil {
		return err
	}
	return sendPage(c, container.RID(), "Documents", page.Documents, page.Continuation)
}

// document returns the partition key, if the request gives it, and the id. In a _self link a _rid stands for the id.
func (c *call) document() (key, id string, err error) {
	if key, id = c.partitionKey(), c.documentID(); id != "" && c.byRID() {
		return c.service.Identify(c.context(), c.container(), key, id)
	}
	return key, id, nil
}

func (s *Server) readDocument(c *call) error {
	key, id, err := c.document()
	if err != nil {
		return err
	}
	document, err := s.service.Read(c.context(), c.container(), key, id)
	if err != nil {
		return err
	}
	return c.sendResource(http.StatusOK, document)
}

func (s *Server) postDocuments(c *call) error {
	switch {
	case c.flag(headerIsQueryPlan):
		return s.queryPlan(c)
	case c.isQuery():
		return s.queryDocuments(c)
	case c.flag(wire.HeaderIsBatch):
		return s.batch(c)
	case c.flag(wire.HeaderIsUpsert):
		return s.writeDocument(c, docstore.Upsert)
	}
	return s.writeDocument(c, docstore.Create)
}

func (s *Server) replaceDocument(c *call) error { return s.writeDocument(c, docstore.Replace) }
func (s *Server) patchDocument(c *call) error   { return s.writeDocument(c, docstore.Patch) }
func (s *Server) deleteDocument(c *call) error  { return s.writeDocument(c, docstore.Delete) }

func errIfNoneMatchOnWrite() error {
	return fault.New(fault.Invalid, "If-None-Match is for reads: to write only a new document, create it, which fails if it exists; "+
		"to write only an unchanged one, send If-Match")
}

func (s *Server) writeDocument(c *call, kind docstore.OperationKind) error {
	if c.header("If-None-Match") != "" && kind != docstore.Create {
		return errIfNoneMatchOnWrite()
	}
	key, id, err := c.document()
	if err != nil {
		return err
	}
	operation := docstore.Operation{Kind: kind, ID: id, IfMatch: c.header("If-Match")}
	if kind != docstore.Delete {
		if operation.Body, err = c.body(); err != nil {
			return err
		}
	}
	results, err := s.service.WriteTo(c.context(), c.container(), func(container *docstore.Container) (_ docstore.Write, err error) {
		operation.Key, err = container.Definition.Key.ParseKey(key)
		return docstore.Write{Operations: []docstore.Operation{operation}, OmitBodies: c.wantsMinimal()}, err
	})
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

func (s *Server) deleteByKey(c *call) error {
	if operation := c.documentID(); operation != "partitionkeydelete" {
		return fault.New(fault.NotFound, "a container has no operation %.80q, only partitionkeydelete", operation)
	}
	return c.answer(struct{}{}, s.service.DeleteByKey(c.context(), c.container(), c.partitionKey(), c.guard()))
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
