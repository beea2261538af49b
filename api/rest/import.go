package rest

import (
	"io"
	"net/http"

	"github.com/freshetdb/freshet/api/importer/bulk"
	"github.com/freshetdb/freshet/internal/steady"
)

// maxDrainBytes is more than the client of `freshet import` sends at once.
const maxDrainBytes = 64 << 20

func (s *Server) importDocuments(c *call) error {
	parameters := c.r.URL.Query()
	mode := bulk.Mode{Upsert: parameters.Get(bulk.ParamUpsert) == "true", KeepGoing: parameters.Get(bulk.ParamKeepGoing) == "true"}
	body := steady.Body(c.w, c.r, bodyTimeout)
	result, err := s.service.Import(c.context(), c.container(), body, mode)
	// A client that is still sending would see a reset connection in place of the answer.
	_, _ = io.CopyN(io.Discard, body, maxDrainBytes)
	switch {
	case err != nil:
		return err
	case len(result.Failures) > 0 || result.Stopped != nil:
		return c.sendValue(http.StatusMultiStatus, result)
	}
	return c.sendValue(http.StatusOK, result)
}
