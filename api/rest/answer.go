package rest

import (
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/api"
	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/internal/fault"
	"github.com/freshetdb/freshet/internal/jsontext"
)

// begin sends the status. The session token is taken only now, so that it covers the request's own write.
func (c *call) begin(status int) {
	if c.admitted {
		c.setOwnerHeaders()
	}
	c.w.WriteHeader(status)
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

// stream answers 200 with a body of unknown length. If write fails, see call.fail.
func (c *call) stream(contentType string, write func(io.Writer) error) error {
	c.w.Header().Set("Content-Type", contentType)
	c.begin(http.StatusOK)
	c.streaming = true
	return write(c.w)
}
