package pgwire

import (
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
	"github.com/freshetdb/freshet/api/pgwire/values"
)

// portal is a statement with its parameters. It lasts until its transaction ends.
type portal struct {
	statement *dialect.Statement // nil if empty
	params    []values.Param
	formats   []int16
	described []uint32 // the column types that the client expects, or nil

	command command
	rows    *rows // once the query has started
	done    bool  // the command has had its effect
}

func (p *portal) size() (size int) {
	const tokenSize = 32
	if p.statement != nil {
		size = len(p.statement.Source) + tokenSize*len(p.statement.Tokens)
	}
	for _, param := range p.params {
		size += len(param.Data)
	}
	return size
}

func (c *connection) addPortal(name string, p *portal) (err error) {
	if name == "" {
		c.closePortal(name)
	}
	held := p.size()
	for _, other := range c.portals {
		held += other.size()
	}
	switch {
	case c.portals[name] != nil:
		return newError(duplicateCursor, "cursor %q already exists", name)
	case name != "" && (len(c.portals) >= maxPortals || held > maxPortalBytes):
		return newError(limitExceeded, "a connection holds at most %d cursors, of %d MiB in all; close some", maxPortals, maxPortalBytes>>20)
	}
	if p.command, err = c.commandOf(p.statement); err == nil {
		c.portals[name] = p
	}
	return err
}

func (c *connection) portalNamed(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, newError(unknownCursor, "cursor %q does not exist", name)
}

func (c *connection) closePortal(name string) {
	if p := c.portals[name]; p != nil && p.rows != nil {
		p.rows.close()
	}
	delete(c.portals, name)
}

func (c *connection) closePortals() {
	for name := range c.portals {
		c.closePortal(name)
	}
}

// rowsOf returns the rows that a portal gives, or nil. It starts a query that has not started yet.
func (c *connection) rowsOf(p *portal) (*rows, error) {
	if c.transaction != nil && c.transaction.failed && !p.command.recovers {
		return nil, errFailedTransaction()
	}
	if p.command.cursor != "" {
		cursor, err := c.portalNamed(p.command.cursor)
		if err != nil {
			return nil, err
		}
		if cursor.command.query == nil {
			return nil, newError(unknownCursor, "cursor %q is not a query", p.command.cursor)
		}
		return c.rowsOf(cursor)
	}
	if p.rows != nil || p.command.query == nil {
		return p.rows, nil
	}
	started, err := c.startQuery(p.command.query, p.params)
	if err != nil {
		return nil, err
	}
	if p.described != nil && !slices.Equal(p.described, typesOf(started.fields)) {
		started.close()
		return nil, &Error{Code: notSupported, Message: "cached plan must not change result type", routine: "RevalidateCachedQuery"}
	}
	p.rows = started
	return started, nil
}

// describePortal starts a query, which spares planning it twice.
func (c *connection) describePortal(p *portal) ([]pgproto3.FieldDescription, error) {
	rows, err := c.rowsOf(p)
	if err != nil || rows == nil || p.command.discards {
		return nil, err
	}
	formats, err := expandFormats(p.formats, len(rows.fields))
	fields := slices.Clone(rows.fields)
	for i, format := range formats {
		fields[i].Format = format
	}
	return fields, err
}

// run executes a portal. It suspends a query after limit rows, unless that is zero.
func (c *connection) run(p *portal, limit int64) error {
	if p.statement == nil {
		c.send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	rows, err := c.rowsOf(p)
	if err != nil {
		return err
	}
	tag := p.command.tag
	if rows == nil {
		if p.done {
			return newError(unknownCursor, "the portal has run already")
		}
		p.done = true
		if tag, err = p.command.effect(p); err != nil {
			return err
		}
	} else {
		if p.command.cursor != "" {
			limit = p.command.count
		}
		sent, err := c.sendRows(rows, p, limit)
		if err != nil {
			return err
		}
		if sent == limit && limit > 0 && p.command.cursor == "" {
			c.send(&pgproto3.PortalSuspended{})
			return nil
		}
		if tag != "SHOW" {
			tag += " " + strconv.FormatInt(sent, 10)
		}
	}
	c.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
	return nil
}
