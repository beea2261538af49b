package rest

import (
	"io"

	"github.com/freshetdb/freshet/api/metrics"
)

func (s *Server) metrics(c *call) error {
	text, err := s.service.Metrics(c.context())
	if err != nil {
		return err
	}
	return c.stream(metrics.MediaType, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}
