package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/docstore"
	"github.com/freshetdb/freshet/docstore/document"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/jsontext"
)

const (
	// maxBodyBytes leaves room for white space around a document of the greatest size.
	maxBodyBytes = 4 * document.MaxBytes
	bodyTimeout  = 2 * time.Minute
	// A body up to this size has mostly arrived with its headers, and is not worth a deadline.
	smallBodyBytes = 64 << 10
	bufferBytes    = 64 << 10
)

// call is one request and its answer.
type call struct {
	w       http.ResponseWriter
	r       *http.Request
	ctx     context.Context
	service *api.Service

	route     string    // the path with * for each id
	ids       [4]string // of the database, the container, the document and what it holds
	admitted  bool
	signed    bool // the client is a Cosmos DB SDK
	streaming bool // the status has been sent
	reserved  int64

	buffers  *sync.Pool
	borrowed []*bytes.Buffer
}

func (c *call) context() context.Context { return c.ctx }
func (c *call) name() string             { return c.ids[0] }
func (c *call) database() string         { return c.ids[0] }
func (c *call) container() api.Name      { return api.Name{Database: c.ids[0], Container: c.ids[1]} }
func (c *call) documentID() string       { return c.ids[2] }

func (c *call) header(name string) string { return c.r.Header.Get(name) }
func (c *call) flag(name string) bool     { return strings.EqualFold(c.header(name), "true") }

func (c *call) guard() docstore.Guard {
	return docstore.Guard{IfMatch: c.header("If-Match"), Confirmed: c.r.URL.Query().Get("confirm") == "true"}
}

// admit gives the call's context the request's key and consistency level.
func (c *call) admit() error {
	ctx, err := c.authenticate()
	if err != nil {
		return err
	}
	if ctx, err = api.WithConsistency(ctx, c.consistency(), c.header(wire.HeaderSessionToken)); err != nil {
		return err
	}
	c.ctx, c.admitted = ctx, true
	return cmp.Or(c.refuseTriggers(), c.checkIntendedContainer())
}

// consistency is the level that the request names, unless that could not keep its promise.
func (c *call) consistency() string {
	level := c.header(wire.HeaderConsistency)
	switch {
	case level == "":
	case c.r.Method != http.MethodGet && c.r.Method != http.MethodPost:
		return "" // a write must not find its document by a _rid that has since been deleted
	case c.signed && strings.EqualFold(level, "Session") && c.header(wire.HeaderSessionToken) == "":
		return "" // SDKs keep no token for the databases and containers that they have made
	}
	return level
}

// begin sends the status. The session token is taken only now, so that it covers the request's own write.
func (c *call) begin(status int) {
	if c.admitted {
		c.setOwnerHeaders()
	}
	c.w.WriteHeader(status)
}

// buffer lends an empty buffer until the call ends.
func (c *call) buffer() *bytes.Buffer {
	buffer := c.buffers.Get().(*bytes.Buffer)
	c.borrowed = append(c.borrowed, buffer)
	return buffer
}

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

// send answers with a JSON body. A client that has gone away is no error of the request.
func (c *call) send(status int, body []byte) error {
	// Only a read can still be refused: a write has happened by now.
	if len(body) > api.SmallAnswerBytes && (c.r.Method == http.MethodGet || c.isQuery()) {
		release, err := c.service.ReserveAnswer(int64(len(body)))
		if err != nil {
			return err
		}
		defer release()
		defer withinBodyTimeout(http.NewResponseController(c.w).SetWriteDeadline)()
	}
	c.w.Header()["Content-Type"] = []string{wire.MediaJSON}
	c.w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	c.begin(status)
	c.writeBody(body)
	return nil
}

func (c *call) sendValue(status int, value any) error {
	body, err := jsontext.Marshal(value)
	if err != nil {
		return err
	}
	return c.send(status, append(body, '\n'))
}

// answer sends what a call of the service returned: its value, or else its error.
func (c *call) answer(value any, err error) error {
	if err != nil {
		return err
	}
	return c.sendValue(http.StatusOK, value)
}

// confirm answers a call of the service that returns nothing but an error.
func (c *call) confirm(err error) error {
	if err != nil {
		return err
	}
	return c.sendNothing(http.StatusNoContent)
}

func (c *call) sendNothing(status int) error {
	c.begin(status)
	return nil
}

// resource is a database, a container or a document.
type resource interface {
	AppendJSON(dst []byte) []byte
	ETag() string
}

func (c *call) wantsMinimal() bool {
	return c.r.Method != http.MethodGet && strings.Contains(c.header("Prefer"), "return=minimal")
}

func (c *call) sendResource(status int, found resource) error {
	etag := found.ETag()
	c.w.Header()["Etag"] = []string{etag}
	switch {
	case c.r.Method == http.MethodGet && c.header("If-None-Match") == etag:
		return c.sendNothing(http.StatusNotModified)
	case c.wantsMinimal():
		return c.sendNothing(status)
	}
	return c.send(status, found.AppendJSON(make([]byte, 0, 1536)))
}

func (c *call) fail(failure *fault.Error) {
	if c.streaming {
		// Cutting the connection before the body's end keeps every HTTP client from taking what it has for the whole.
		_ = http.NewResponseController(c.w).Flush()
		panic(http.ErrAbortHandler)
	}
	if failure.Kind == fault.Unauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if substatus := c.substatusOf(failure); substatus != 0 {
		c.w.Header().Set(wire.HeaderSubstatus, strconv.Itoa(substatus))
	}
	if failure.RetryAfter > 0 {
		c.w.Header().Set(wire.HeaderRetryAfterMilli, strconv.FormatInt(failure.RetryAfter.Milliseconds(), 10))
		c.w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(failure.RetryAfter.Seconds()))))
	}
	status, code := wire.StatusOf(failure.Kind)
	_ = c.sendValue(status, wire.Error{Code: code, Message: failure.Message}) // two strings always encode
}
