package pgwire

import (
	"strconv"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
)

func (c *connection) parseDeclare(w *words) (command, error) {
	name, err := w.name()
	if err != nil {
		return command{}, err
	}
	w.takeAny("insensitive", "asensitive")
	w.take("no scroll")
	if w.takeAny("binary", "scroll", "cursor with hold") != "" {
		return command{}, newError(notSupported, "a cursor only moves forward and ends with its transaction: leave out BINARY, SCROLL and WITH HOLD")
	}
	if w.takeAny("cursor for", "cursor without hold for") == "" || len(w.rest) == 0 {
		return command{}, w.unexpected()
	}
	query := &dialect.Statement{Source: w.statement.Source, Tokens: w.rest}
	if query.Tokens[0].Is("create", "drop", "kill") {
		return command{}, w.unexpected()
	}
	w.rest = nil
	return command{declares: query, effect: func(p *portal) (string, error) {
		if c.transaction == nil {
			return "", newError(noTransaction, "DECLARE CURSOR can only be used in transaction blocks")
		}
		cursor := &portal{params: p.params}
		if err := c.addPortal(name, cursor); err != nil {
			return "", err
		}
		cursor.statement, cursor.command = query, command{query: query, tag: "SELECT"}
		_, err := c.rowsOf(cursor)
		return "DECLARE CURSOR", err
	}}, nil
}

func parseFetch(w *words, tag string) (parsed command, err error) {
	parsed = command{tag: tag, count: 1, discards: tag == "MOVE"}
	backwards := w.takeAny("prior", "first", "last", "absolute", "relative", "backward", "-") != ""
	w.takeAny("next", "forward")
	if w.take("all") {
		parsed.count = 0
	} else if len(w.rest) > 0 && w.rest[0].Kind == dialect.Number {
		if parsed.count, err = strconv.ParseInt(w.rest[0].Text, 10, 64); err != nil {
			return parsed, w.unexpected()
		}
		w.rest, backwards = w.rest[1:], backwards || parsed.count == 0
	}
	if backwards {
		return parsed, newError(notSupported, "a cursor only moves forward: use NEXT, FORWARD, ALL or a count above zero")
	}
	w.takeAny("from", "in")
	parsed.cursor, err = w.name()
	return parsed, err
}

func (c *connection) parseClose(w *words) (command, error) {
	if w.take("all") {
		return effect("CLOSE CURSOR ALL", func() error { c.closePortals(); return nil }), nil
	}
	name, err := w.name()
	return effect("CLOSE CURSOR", func() error {
		_, err := c.portalNamed(name)
		c.closePortal(name)
		return err
	}), err
}
