package rest

import (
	"io"

	"github.com/freshetdb/freshet/api/backup"
)

func (s *Server) backup(c *call) error {
	sender := backup.NewSender(c.w, s.service.ClusterID())
	pinned, err := s.service.Backup(c.context())
	if err != nil {
		return err
	}
	defer pinned.Close()
	c.w.Header().Set("Cache-Control", "no-store")
	return c.stream(sender.ContentType(), func(io.Writer) error { return pinned.Send(c.context(), sender) })
}
