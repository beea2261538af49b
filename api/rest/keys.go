package rest

import (
	"bytes"
	"encoding/json"
	"net/http"

	"github.com/freshetdb/freshet/api/auth"
	"github.com/freshetdb/freshet/internal/fault"
)

func (s *Server) listKeys(c *call) error { return c.answer(s.service.Keys(c.context())) }
func (s *Server) readKey(c *call) error  { return c.answer(s.service.Key(c.context(), c.name())) }
func (s *Server) rotateKey(c *call) error {
	return c.answer(s.service.RotateKey(c.context(), c.name()))
}
func (s *Server) revokeKey(c *call) error {
	return c.confirm(s.service.RevokeKey(c.context(), c.name()))
}

func (s *Server) createKey(c *call) error {
	const example = `{"name":"reports","readOnly":true,"database":"shop"}`
	var body json.RawMessage
	if err := c.decodeBody(&body, example); err != nil {
		return err
	}
	// A misspelt limit must not give a key with every right.
	var wanted auth.Key
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&wanted); err != nil {
		return fault.New(fault.Invalid, "the key is not valid (%v): it must look like %s", err, example)
	}
	key, err := s.service.CreateKey(c.context(), wanted)
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusCreated, key)
}
