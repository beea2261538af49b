package pgwire

import (
	"bytes"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
	"github.com/freshetdb/freshet/api/pgwire/values"
)

// What one connection may hold on to.
const (
	maxStatements     = 10000
	maxStatementBytes = 64 << 20
	maxPortalBytes    = 64 << 20
	maxPortals        = 100
)

// prepared is a statement as the client sent it. It is translated anew for each use, under the settings of the time.
type prepared struct {
	text       string
	paramTypes []uint32 // 0 where neither the client nor a description has said
	described  []uint32 // the column types that the client was told, or nil
}

// parseOne returns nil for a text without a statement.
func parseOne(text string) (*dialect.Statement, error) {
	statements, err := dialect.Split(text)
	switch {
	case err != nil || len(statements) == 0:
		return nil, err
	case len(statements) > 1:
		return nil, newError(syntaxError, "cannot insert multiple commands into a prepared statement")
	}
	return statements[0], nil
}

func (c *connection) parse(message *pgproto3.Parse) error {
	if message.Name == "" {
		delete(c.statements, "")
	} else if c.statements[message.Name] != nil {
		return newError(duplicateStatement, "prepared statement %q already exists", message.Name)
	}
	statement, err := parseOne(message.Query)
	if err != nil {
		return err
	}
	p := &prepared{text: message.Query, paramTypes: make([]uint32, max(len(message.ParameterOIDs), statement.ParamCount()))}
	copy(p.paramTypes, message.ParameterOIDs)
	if message.Name != "" {
		held := len(message.Name) + p.size()
		for name, other := range c.statements {
			held += len(name) + other.size()
		}
		if len(c.statements) >= maxStatements || held > maxStatementBytes {
			return newError(limitExceeded, "a connection holds at most %d prepared statements, of %d MiB in all; close some", maxStatements, maxStatementBytes>>20)
		}
	}
	c.statements[message.Name] = p
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func (p *prepared) size() int { return len(p.text) + 4*len(p.paramTypes) }

func (c *connection) preparedNamed(name string) (*prepared, error) {
	if p := c.statements[name]; p != nil {
		return p, nil
	}
	return nil, newError(unknownStatement, "prepared statement %q does not exist", name)
}

func (c *connection) bind(message *pgproto3.Bind) error {
	source, err := c.preparedNamed(message.PreparedStatement)
	if err != nil {
		return err
	}
	if len(message.Parameters) != len(source.paramTypes) {
		return newError(protocolViolation, "bind message supplies %d parameters, but the statement requires %d", len(message.Parameters), len(source.paramTypes))
	}
	formats, err := expandFormats(message.ParameterFormatCodes, len(message.Parameters))
	if err != nil {
		return err
	}
	statement, err := parseOne(source.text)
	if err != nil {
		return err
	}
	p := &portal{statement: statement, described: source.described, formats: slices.Clone(message.ResultFormatCodes)}
	for i, data := range message.Parameters {
		if formats[i] == pgproto3.BinaryFormat && source.paramTypes[i] == 0 && data != nil {
			if _, err := c.describePrepared(source); err != nil {
				return err
			}
		}
		p.params = append(p.params, values.Param{OID: source.paramTypes[i], Format: formats[i], Data: bytes.Clone(data)})
	}
	if err := c.addPortal(message.DestinationPortal, p); err != nil {
		return err
	}
	c.send(&pgproto3.BindComplete{})
	return nil
}

// expandFormats gives each value a format. A message may name none, or one for all.
func expandFormats(codes []int16, count int) ([]int16, error) {
	switch {
	case slices.ContainsFunc(codes, func(code int16) bool { return code != pgproto3.TextFormat && code != pgproto3.BinaryFormat }):
		return nil, newError(protocolViolation, "a format is 0 for text or 1 for binary, not one of %v", codes)
	case len(codes) == 0:
		return make([]int16, count), nil
	case len(codes) == 1:
		return slices.Repeat(codes, count), nil
	case len(codes) != count:
		return nil, newError(protocolViolation, "bind message has %d formats for %d values", len(codes), count)
	}
	return codes, nil
}

func (c *connection) describe(message *pgproto3.Describe) error {
	var fields []pgproto3.FieldDescription
	if message.ObjectType == 'S' {
		p, err := c.preparedNamed(message.Name)
		if err == nil {
			fields, err = c.describePrepared(p)
		}
		if err != nil {
			return err
		}
		p.described = typesOf(fields)
		c.send(&pgproto3.ParameterDescription{ParameterOIDs: p.paramTypes})
	} else {
		p, err := c.portalNamed(message.Name)
		if err == nil {
			fields, err = c.describePortal(p)
		}
		if err != nil {
			return err
		}
	}
	if fields == nil {
		c.send(&pgproto3.NoData{})
	} else {
		c.send(&pgproto3.RowDescription{Fields: fields})
	}
	return nil
}

func typesOf(fields []pgproto3.FieldDescription) []uint32 {
	var types []uint32
	for _, field := range fields {
		types = append(types, field.DataTypeOID)
	}
	return types
}

func (c *connection) execute(message *pgproto3.Execute) error {
	p, err := c.portalNamed(message.Portal)
	if err != nil {
		return err
	}
	return c.run(p, int64(message.MaxRows))
}

func (c *connection) close(message *pgproto3.Close) {
	if message.ObjectType == 'S' {
		delete(c.statements, message.Name)
	} else {
		c.closePortal(message.Name)
	}
	c.send(&pgproto3.CloseComplete{})
}

// simpleQuery runs statements in turn, and stops at the first that fails.
func (c *connection) simpleQuery(text string) error {
	delete(c.statements, "")
	defer c.closePortal("")
	statements, err := dialect.Split(text)
	if err != nil {
		return err
	}
	if len(statements) == 0 {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	for _, statement := range statements {
		p := &portal{statement: statement}
		if err := c.addPortal("", p); err != nil {
			return err
		}
		fields, err := c.describePortal(p)
		if err != nil {
			return err
		}
		if fields != nil {
			c.send(&pgproto3.RowDescription{Fields: fields})
		}
		if err := c.run(p, 0); err != nil {
			return err
		}
	}
	return nil
}
