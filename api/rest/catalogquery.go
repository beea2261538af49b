package rest

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore/dql"
	"github.com/freshetdb/freshet/internal/fault"
)

func (c *call) isQuery() bool {
	return c.r.Method == http.MethodPost &&
		(c.flag(wire.HeaderIsQuery) || c.flag("X-Ms-Documentdb-Query") || strings.HasPrefix(c.header("Content-Type"), "application/query+json"))
}

// sendCatalog answers a GET with a page of databases, containers or offers, and a POST with a page of its query over them.
func sendCatalog[R resource](c *call, parentRID, member string, all []R, nameOf func(R) string) error {
	if !c.isQuery() {
		return sendNamed(c, parentRID, member, all, nameOf)
	}
	paging, err := c.paging()
	if err != nil {
		return err
	}
	// A page starts at a row's number, so a client that deletes what it lists would skip some. It must ask for pages.
	if c.header(wire.HeaderMaxItemCount) == "" {
		paging.Limit = math.MaxInt32
	}
	var skipped uint64
	if paging.Continuation != "" {
		if skipped, err = strconv.ParseUint(paging.Continuation, 10, 31); err != nil {
			return fault.New(fault.Invalid, "x-ms-continuation is not one that this query gave: start again without it")
		}
	}
	resources := make([][]byte, len(all))
	for i, item := range all {
		resources[i] = item.AppendJSON(nil)
	}
	rows, err := c.runCatalogQuery(resources)
	if err != nil {
		return err
	}
	rows, continuation := rows[min(int(skipped), len(rows)):], ""
	if len(rows) > paging.Limit {
		rows, continuation = rows[:paging.Limit], strconv.Itoa(int(skipped)+paging.Limit)
	}
	page := make([]catalogRow, len(rows))
	for i, row := range rows {
		page[i] = catalogRow(row)
	}
	return sendPage(c, parentRID, member, page, continuation)
}

func (c *call) runCatalogQuery(resources [][]byte) ([]json.RawMessage, error) {
	var request api.DocumentQuery
	if err := c.decodeBody(&request, `{"query":"SELECT * FROM r WHERE r.id = @id","parameters":[{"name":"@id","value":"shop"}]}`); err != nil {
		return nil, err
	}
	query, err := dql.Compile(request.Text, request.Parameters, nil)
	if err != nil {
		return nil, err
	}
	return query.All(c.context(), dql.Env{Now: time.Now(), Seed: rand.Uint64()}, resources)
}

type catalogRow json.RawMessage

func (r catalogRow) AppendJSON(dst []byte) []byte { return append(dst, r...) }
