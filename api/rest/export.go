package rest

const mediaJSONLines = "application/x-ndjson"

func (s *Server) exportDocuments(c *call) error {
	export, err := s.service.Export(c.context(), c.container())
	if err != nil {
		return err
	}
	defer export.Close()
	return c.stream(mediaJSONLines, export.WriteLines)
}
