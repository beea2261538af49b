package rest

import (
	"net/http"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api/feed"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
)

// pollFeed serves Cosmos DB's change feed.
func (s *Server) pollFeed(c *call) error {
	request, err := c.pollRequest()
	if err != nil {
		return err
	}
	scope, err := c.scopeText()
	if err != nil {
		return err
	}
	container, page, err := s.service.Poll(c.context(), c.container(), scope, request)
	if err != nil {
		return err
	}
	c.w.Header().Set("Etag", page.ETag)
	if len(page.Rows) == 0 {
		c.w.Header().Set(wire.HeaderItemCount, "0")
		return c.sendNothing(http.StatusNotModified)
	}
	return sendPage(c, container.RID(), "Documents", page.Rows, "")
}

func (c *call) pollRequest() (request feed.PollRequest, err error) {
	paging, err := c.paging()
	if err != nil {
		return request, err
	}
	request = feed.PollRequest{ETag: c.header("If-None-Match"), Envelopes: c.header(wire.HeaderFeedFormat) != "", Limit: paging.Limit}
	switch mode := c.header(wire.HeaderFeedMode); strings.ToLower(mode) {
	case "incremental feed":
	case "full-fidelity feed":
		request.AllVersions = true
	default:
		return request, fault.New(fault.Invalid, `A-IM is %.80q, and must be "Incremental feed" or "Full-Fidelity Feed"`, mode)
	}
	if since := c.header("If-Modified-Since"); since != "" && request.ETag == "" {
		// Unlike http.ParseTime, this takes Java's one-digit days and Go's UTC.
		if request.Since, err = time.Parse("Mon, 2 Jan 2006 15:04:05 MST", since); err != nil {
			return request, fault.New(fault.Invalid, "If-Modified-Since is %.80q, and must look like Sun, 31 Jan 2027 09:00:00 GMT", since)
		}
	}
	return request, nil
}
