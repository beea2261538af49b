package pgwire

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/api/pgwire/values"
)

const (
	maxMessage = 16 << 20
	// flushSize is how much output gathers before it is written.
	flushSize = 64 << 10
)

// connection is one client's session.
type connection struct {
	server  *Server
	ctx     context.Context //nolint:containedctx // carries the key, and ends with the connection
	socket  net.Conn
	input   struct{ io.Reader }
	backend *pgproto3.Backend
	output  []byte
	broken  error // why nothing more can be written

	id        uint32
	cancelKey []byte
	working   atomic.Pointer[context.CancelCauseFunc] // stops what the client is waiting for

	settings, initial settings
	reported          settings // as the client knows them
	transaction       *transaction
	statements        map[string]*prepared
	portals           map[string]*portal
	decoder           *values.Decoder
	skipping          bool // after an error, until the next Sync
}

func newConnection(server *Server, socket net.Conn) *connection {
	c := &connection{
		server: server, socket: socket, reported: settings{}, statements: map[string]*prepared{}, portals: map[string]*portal{},
		decoder: values.NewDecoder(),
	}
	c.input.Reader = socket
	return c
}

func (c *connection) release() {
	c.closePortals()
	c.server.unregister(c)
}

// converse answers messages until the client leaves or the server drains.
func (c *connection) converse(draining <-chan struct{}, end context.CancelCauseFunc) error {
	c.input.Reader = startReadAhead(c.ctx, c.socket, draining, func() { end(newError(queryCanceled, "the client has left")) })
	for c.broken == nil {
		message, err := c.receive()
		if _, leaving := message.(*pgproto3.Terminate); leaving || err != nil {
			return err
		}
		if err := c.answer(message); err != nil {
			return err
		}
	}
	return c.broken
}

func (c *connection) receive() (pgproto3.FrontendMessage, error) {
	message, err := c.backend.Receive()
	if tooLong, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return nil, newError(limitExceeded, "the message has %d bytes and the limit is %d", tooLong.ActualBodyLen, tooLong.MaxExpectedBodyLen)
	}
	if _, known := errors.AsType[*Error](err); err != nil && !known && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, newError(protocolViolation, "%v", err)
	}
	return message, err
}

// answer returns only the errors that end the connection.
func (c *connection) answer(message pgproto3.FrontendMessage) error {
	if _, isSync := message.(*pgproto3.Sync); isSync {
		c.skipping = false
		return c.ready()
	}
	if c.skipping {
		return nil
	}
	var err error
	simple := false
	switch message := message.(type) {
	case *pgproto3.Query:
		simple, err = true, c.simpleQuery(message.String)
	case *pgproto3.FunctionCall:
		simple, err = true, newError(notSupported, "function calls outside SQL are not supported")
	case *pgproto3.Parse:
		err = c.parse(message)
	case *pgproto3.Bind:
		err = c.bind(message)
	case *pgproto3.Describe:
		err = c.describe(message)
	case *pgproto3.Execute:
		err = c.execute(message)
	case *pgproto3.Close:
		c.close(message)
	case *pgproto3.Flush:
		return c.flush()
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail: // may follow a COPY that was refused
	default:
		return newError(protocolViolation, "unexpected message %T", message)
	}
	if err != nil {
		failure := describeError(err)
		if failure.Code == invalidAuthorization {
			return failure
		}
		c.send(failure.response("ERROR"))
		c.skipping = !simple
		if c.transaction != nil {
			c.transaction.failed = true
		}
	}
	switch {
	case simple:
		return c.ready()
	case err != nil || len(c.output) >= flushSize:
		return c.flush()
	}
	return nil
}

func (c *connection) send(message pgproto3.BackendMessage) {
	if encoded, err := message.Encode(c.output); err != nil {
		c.broken = err
	} else {
		c.output = encoded
	}
}

func (c *connection) warn(code, message string) {
	c.send((*pgproto3.NoticeResponse)((&Error{Code: code, Message: message}).response("WARNING")))
}

func (c *connection) flush() error {
	if c.broken == nil && len(c.output) > 0 {
		_, c.broken = c.socket.Write(c.output)
	}
	if c.output = c.output[:0]; cap(c.output) > 4*flushSize {
		c.output = nil
	}
	return c.broken
}

// ready ends the implicit transaction, if that is what the client is in.
func (c *connection) ready() error {
	status := byte('I')
	switch {
	case c.transaction == nil:
		c.closePortals()
	case c.transaction.failed:
		status = 'E'
	default:
		status = 'T'
	}
	for key, known := range knownSettings {
		if told, ok := c.reported[key]; known.reported && (!ok || told != c.settings[key]) {
			c.reported[key] = c.settings[key]
			c.send(&pgproto3.ParameterStatus{Name: known.name, Value: c.settings[key]})
		}
	}
	c.send(&pgproto3.ReadyForQuery{TxStatus: status})
	return c.flush()
}

// cancellable lets a cancel request call cancel, until the returned function is called.
func (c *connection) cancellable(cancel context.CancelCauseFunc) (done func()) {
	outer := c.working.Swap(&cancel)
	return func() { c.working.Store(outer) }
}
