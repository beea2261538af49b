package rpc

import "time"

// SetStallLimit must be called before Serve.
func (s *Server) SetStallLimit(limit time.Duration) { s.handlers.stallLimit = limit }
