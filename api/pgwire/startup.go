package pgwire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/query/catalog"
)

const (
	startupTimeout = 30 * time.Second
	// A client that has shown no key yet gets little memory.
	maxStartupMessage = 4 << 10
)

// start takes a client as far as its first ReadyForQuery.
func (c *connection) start(ctx context.Context) error {
	if err := c.socket.SetDeadline(time.Now().Add(startupTimeout)); err != nil {
		return err
	}
	startup, err := c.negotiate()
	if err != nil {
		return err
	}
	user := startup.Parameters["user"]
	if user != catalog.User {
		return newError(invalidAuthorization, "role %q does not exist: connect as %s, with a key as the password", user, catalog.User)
	}
	c.declineExtensions(startup)
	if c.ctx, err = c.authenticate(ctx); err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationOk{})
	if database := cmp.Or(startup.Parameters["database"], user); database != catalog.Name {
		return newError(invalidCatalogName, "database %q does not exist: connect to %s, in which each of Freshet's databases is a schema", database, catalog.Name)
	}
	if err := c.configure(startup.Parameters); err != nil {
		return err
	}
	c.cancelKey = make([]byte, 4)
	if startup.ProtocolVersion == pgproto3.ProtocolVersion32 {
		c.cancelKey = make([]byte, 32)
	}
	rand.Read(c.cancelKey)
	if err := c.server.register(c); err != nil {
		return err
	}
	c.send(&pgproto3.BackendKeyData{ProcessID: c.id, SecretKey: c.cancelKey})
	c.backend.SetMaxBodyLen(maxMessage)
	return cmp.Or(c.ready(), c.socket.SetDeadline(time.Time{}))
}

// negotiate settles encryption. It returns io.EOF for a connection that was made only to cancel a statement.
func (c *connection) negotiate() (*pgproto3.StartupMessage, error) {
	encrypted := false
	for {
		// A new reader each time, so that no bytes sent before the handshake pass for encrypted ones.
		c.backend = pgproto3.NewBackend(&c.input, nil)
		c.backend.SetMaxBodyLen(maxStartupMessage)
		message, err := c.backend.ReceiveStartupMessage()
		if err != nil {
			return nil, newError(protocolViolation, "this port speaks version 3 of PostgreSQL's protocol: %v", err)
		}
		_, wantsTLS := message.(*pgproto3.SSLRequest)
		switch message := message.(type) {
		case *pgproto3.StartupMessage:
			if c.server.tls != nil && !encrypted {
				return nil, newError(invalidAuthorization, "this node requires TLS: connect with sslmode=verify-full or sslmode=require")
			}
			return message, nil
		case *pgproto3.CancelRequest:
			c.server.cancel(message)
			return nil, io.EOF
		}
		answer := "N"
		if wantsTLS && c.server.tls != nil && !encrypted {
			answer = "S"
		}
		if _, err := io.WriteString(c.socket, answer); err != nil {
			return nil, err
		}
		if answer == "S" {
			c.socket, encrypted = tls.Server(c.socket, c.server.tls), true
			c.input.Reader = c.socket
		}
	}
}

func (c *connection) declineExtensions(startup *pgproto3.StartupMessage) {
	var unknown []string
	for name := range startup.Parameters {
		if strings.HasPrefix(name, "_pq_.") {
			unknown = append(unknown, name)
			delete(startup.Parameters, name)
		}
	}
	if unknown != nil {
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: startup.ProtocolVersion, UnrecognizedOptions: unknown})
	}
}

// configure applies the settings of the startup message, which RESET later returns to.
func (c *connection) configure(parameters map[string]string) error {
	key, err := c.server.service.Caller(c.ctx)
	if err != nil {
		return describeError(err)
	}
	c.settings = defaultSettings(key.Database)
	words := splitOptions(parameters["options"])
	for i, word := range words {
		if word == "-c" && i+1 < len(words) {
			continue
		}
		name, value, found := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "--"), "-c"), "=")
		if !found {
			return newError(syntaxError, "the option %q is not of the form -c name=value", word)
		}
		if err := c.settings.set(strings.ReplaceAll(name, "-", "_"), value); err != nil {
			return err
		}
	}
	for name, value := range parameters {
		if name != "user" && name != "database" && name != "options" {
			if err := c.settings.set(name, value); err != nil {
				return err
			}
		}
	}
	c.initial = c.settings.clone()
	return nil
}

// splitOptions cuts at spaces. A backslash makes the next character plain.
func splitOptions(options string) []string {
	var words []string
	var word []byte
	for i := 0; i <= len(options); i++ {
		switch {
		case i == len(options) || options[i] == ' ':
			if len(word) > 0 {
				words, word = append(words, string(word)), nil
			}
		case options[i] == '\\' && i+1 < len(options):
			i++
			fallthrough
		default:
			word = append(word, options[i])
		}
	}
	return words
}
