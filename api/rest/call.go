package rest

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
)

// call is one request and its answer.
type call struct {
	w       http.ResponseWriter
	r       *http.Request
	ctx     context.Context
	service *api.Service

	route     string    // the path with * for each id
	ids       [4]string // of the database, the container, the document and what it holds
	admitted  bool
	signed    bool // the client is a Cosmos DB SDK
	streaming bool // the status has been sent
	reserved  int64

	buffers  *sync.Pool
	borrowed []*bytes.Buffer
}

func (c *call) context() context.Context { return c.ctx }
func (c *call) name() string             { return c.ids[0] }
func (c *call) database() string         { return c.ids[0] }
func (c *call) container() api.Name      { return api.Name{Database: c.ids[0], Container: c.ids[1]} }
func (c *call) documentID() string       { return c.ids[2] }

func (c *call) header(name string) string { return c.r.Header.Get(name) }
func (c *call) flag(name string) bool     { return strings.EqualFold(c.header(name), "true") }

func (c *call) guard() docstore.Guard {
	return docstore.Guard{IfMatch: c.header("If-Match"), Confirmed: c.r.URL.Query().Get("confirm") == "true"}
}

// admit gives the call's context the request's key and consistency level.
func (c *call) admit() error {
	ctx, err := c.authenticate()
	if err != nil {
		return err
	}
	if ctx, err = api.WithConsistency(ctx, c.consistency(), c.header(wire.HeaderSessionToken)); err != nil {
		return err
	}
	c.ctx, c.admitted = ctx, true
	return cmp.Or(c.refuseTriggers(), c.checkIntendedContainer())
}

// consistency is the level that the request names, unless that could not keep its promise.
func (c *call) consistency() string {
	level := c.header(wire.HeaderConsistency)
	switch {
	case level == "":
	case c.r.Method != http.MethodGet && c.r.Method != http.MethodPost:
		return "" // a write must not find its document by a _rid that has since been deleted
	case c.signed && strings.EqualFold(level, "Session") && c.header(wire.HeaderSessionToken) == "":
		return "" // SDKs keep no token for the databases and containers that they have made
	}
	return level
}

// buffer lends an empty buffer until the call ends.
func (c *call) buffer() *bytes.Buffer {
	buffer := c.buffers.Get().(*bytes.Buffer)
	c.borrowed = append(c.borrowed, buffer)
	return buffer
}
