package rest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"

	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
)

const (
	// maxBodyBytes leaves room for white space around a document of the greatest size.
	maxBodyBytes = 4 * document.MaxBytes
	bodyTimeout  = 2 * time.Minute
	// A body up to this size has mostly arrived with its headers, and is not worth a deadline.
	smallBodyBytes = 64 << 10
	bufferBytes    = 64 << 10
)

func (c *call) release() {
	c.service.Release(c.reserved)
	for _, buffer := range c.borrowed {
		buffer.Reset()
		c.buffers.Put(buffer)
	}
}

// body reads the whole request body, within the node's memory budget.
func (c *call) body() ([]byte, error) {
	size := c.r.ContentLength
	if size > maxBodyBytes {
		return nil, bodyTooLarge()
	}
	expected := size
	if size < 0 {
		expected = maxBodyBytes
	}
	if err := c.service.Reserve(expected); err != nil {
		return nil, err
	}
	c.reserved += expected
	if expected > smallBodyBytes {
		defer withinBodyTimeout(http.NewResponseController(c.w).SetReadDeadline)()
	}
	var body []byte
	var err error
	if size >= 0 {
		body = make([]byte, size)
		_, err = io.ReadFull(c.r.Body, body)
	} else {
		body, err = io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxBodyBytes))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, bodyTooLarge()
	} else if err != nil {
		return nil, fault.New(fault.Invalid, "the request's body did not arrive whole: %v", err)
	}
	return body, nil
}

// withinBodyTimeout keeps a stalled client from holding its share of a budget for ever.
func withinBodyTimeout(setDeadline func(time.Time) error) (lift func()) {
	_ = setDeadline(time.Now().Add(bodyTimeout)) // fails only on a closed connection
	return func() { _ = setDeadline(time.Time{}) }
}

func bodyTooLarge() error {
	return fault.New(fault.TooLarge, "the request's body is over %s, and a document or a batch may have at most 2 MB: split it, "+
		"or load many documents with `freshet import`", humanize.IBytes(maxBodyBytes))
}

// decodeBody reads a JSON body into value. example shows the user what was expected.
func (c *call) decodeBody(value any, example string) error {
	body, err := c.body()
	if err != nil {
		return err
	}
	if body, err = unicode.UTF8BOM.NewDecoder().Bytes(body); err == nil {
		err = json.Unmarshal(body, value)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fault.New(fault.Invalid, "the body has an unexpected %s at byte %d: it must look like %s", mistyped.Value, mistyped.Offset, example)
	} else if err != nil {
		return fault.New(fault.Invalid, "the body is not valid JSON (%v): it must look like %s", err, example)
	}
	return nil
}
