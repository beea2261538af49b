package rest

import (
	"io"
	"net/http"
	"time"

	"github.com/freshetdb/freshet/api/importer/bulk"
)

// maxDrainBytes is more than the client of `freshet import` sends at once.
const maxDrainBytes = 64 << 20

func (s *Server) importDocuments(c *call) error {
	parameters := c.r.URL.Query()
	mode := bulk.Mode{Upsert: parameters.Get(bulk.ParamUpsert) == "true", KeepGoing: parameters.Get(bulk.ParamKeepGoing) == "true"}
	body := &steadyBody{c.r.Body, http.NewResponseController(c.w)}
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

// steadyBody lets a body take any time, as long as it does not stall.
type steadyBody struct {
	io.Reader
	controller *http.ResponseController
}

func (b *steadyBody) Read(p []byte) (int, error) {
	_ = b.controller.SetReadDeadline(time.Now().Add(bodyTimeout))
	defer func() { _ = b.controller.SetReadDeadline(time.Time{}) }()
	return b.Reader.Read(p)
}
