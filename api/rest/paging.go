package rest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/internal/fault"
)

func (c *call) paging() (api.Paging, error) {
	paging := api.Paging{Continuation: c.header(wire.HeaderContinuation)}
	text := cmp.Or(c.header(wire.HeaderMaxItemCount), strconv.Itoa(docstore.DefaultPageItems))
	switch limit, err := strconv.Atoi(text); {
	case err != nil || limit == 0 || limit < -1:
		return paging, fault.New(fault.Invalid, "x-ms-max-item-count is %q: give a positive number, or -1 to let the server choose", text)
	case limit == -1:
		paging.Limit = math.MaxInt32
	default:
		paging.Limit = limit
	}
	return paging, nil
}

// sendPage answers with one page of a list, under the member that Cosmos DB calls such a list.
func sendPage[R interface{ AppendJSON(dst []byte) []byte }](c *call, parentRID, member string, items []R, continuation string) error {
	body := fmt.Appendf(c.buffer().AvailableBuffer(), `{"_rid":"%s","%s":[`, parentRID, member)
	for i, item := range items {
		if i > 0 {
			body = append(body, ',')
		}
		body = item.AppendJSON(body)
	}
	c.w.Header().Set(wire.HeaderItemCount, strconv.Itoa(len(items)))
	if continuation != "" {
		c.w.Header().Set(wire.HeaderContinuation, continuation)
	}
	return c.send(http.StatusOK, fmt.Appendf(body, `],"_count":%d}`, len(items)))
}

// sendNamed pages through a list that is sorted by name. The continuation is the last name that was sent.
func sendNamed[R resource](c *call, parentRID, member string, all []R, nameOf func(R) string) error {
	paging, err := c.paging()
	if err != nil {
		return err
	}
	after, err := base64.RawURLEncoding.DecodeString(paging.Continuation)
	if err != nil {
		return fault.New(fault.Invalid, "x-ms-continuation is not one that this list gave: start again without it")
	}
	page, continuation := slices.DeleteFunc(slices.Clone(all), func(item R) bool { return nameOf(item) <= string(after) }), ""
	if len(page) > paging.Limit {
		page = page[:paging.Limit]
		continuation = base64.RawURLEncoding.EncodeToString([]byte(nameOf(page[len(page)-1])))
	}
	return sendPage(c, parentRID, member, page, continuation)
}
