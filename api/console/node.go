package console

import (
	"net/http"

	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/query"
)

// listedFiles is how many of a data source's files the console shows.
const listedFiles = 1000

// describeNode says who the caller is, and what the node offers to that key.
func (s *Server) describeNode(w http.ResponseWriter, r *http.Request) error {
	key, err := s.config.Service.Caller(r.Context())
	if err != nil {
		return err
	}
	sources := []string{}
	if key.Database == "" {
		sources = append(sources, s.config.Sources.Names()...)
	}
	send(w, map[string]any{
		"keyName": key.Name, "readOnly": key.ReadOnly, "database": key.Database,
		"engines": append([]string{query.Embedded}, s.config.Engines...), "sources": sources, "postgres": s.config.PGAddress, "tls": r.TLS != nil,
	})
	return nil
}

func (s *Server) listFiles(w http.ResponseWriter, r *http.Request) error {
	key, err := s.config.Service.Caller(r.Context())
	if err != nil {
		return err
	}
	if key.Database != "" {
		return fault.New(fault.Forbidden, "the key %s is limited to a database, and so cannot name a data source", key.Name)
	}
	entries, more, err := s.config.Sources.Browse(r.Context(), r.URL.Query().Get("source"), listedFiles)
	if err != nil {
		return err
	}
	files := make([]map[string]any, len(entries))
	for i, entry := range entries {
		files[i] = map[string]any{"name": entry.Name, "bytes": entry.Size}
	}
	send(w, map[string]any{"files": files, "more": more})
	return nil
}
