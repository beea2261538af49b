package pgwire

import (
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
)

// command is what a statement asks for. It has a query, a cursor or an effect.
type command struct {
	query *dialect.Statement // goes to the service
	tag   string             // of a query or a cursor

	cursor   string // whose rows to take
	count    int64  // how many; 0 for all
	discards bool

	effect   func(*portal) (tag string, err error)
	declares *dialect.Statement // the query that effect makes a cursor of
	recovers bool               // allowed in a failed transaction
}

func effect(tag string, apply func() error) command {
	return command{effect: func(*portal) (string, error) { return tag, apply() }}
}

// words reads a statement from its start.
type words struct {
	statement *dialect.Statement
	rest      []dialect.Token
}

// take consumes a phrase, if it comes next.
func (w *words) take(phrase string) bool {
	wanted := strings.Fields(phrase)
	for i, word := range wanted {
		if i >= len(w.rest) || !w.rest[i].Is(word) {
			return false
		}
	}
	w.rest = w.rest[len(wanted):]
	return true
}

// takeAny returns the first of the phrases that comes next, or nothing.
func (w *words) takeAny(phrases ...string) string {
	for _, phrase := range phrases {
		if w.take(phrase) {
			return phrase
		}
	}
	return ""
}

func (w *words) name() (string, error) {
	if len(w.rest) == 0 || !w.rest[0].IsName() {
		return "", w.unexpected()
	}
	name := w.rest[0].Value()
	w.rest = w.rest[1:]
	return name, nil
}

func (w *words) unexpected() error {
	if len(w.rest) == 0 {
		return newError(syntaxError, "syntax error at end of input").at(w.statement.Source, w.statement.End())
	}
	return newError(syntaxError, "syntax error at or near %q", w.rest[0].Text).at(w.statement.Source, w.rest[0].Start)
}

func errFailedTransaction() error {
	return newError(failedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
}

// commandOf has no effect itself.
func (c *connection) commandOf(statement *dialect.Statement) (parsed command, err error) {
	if statement == nil {
		return command{recovers: true}, nil
	}
	w := &words{statement, statement.Tokens}
	switch verb := w.takeAny("set", "reset", "show", "begin", "start transaction", "commit", "end", "rollback", "abort", "savepoint", "release",
		"declare", "fetch", "move", "close", "deallocate", "discard", "unlisten *", "create", "drop", "kill", "prepare", "execute", "listen"); verb {
	case "":
		return command{query: statement, tag: "SELECT"}, nil
	case "create", "drop", "kill":
		return command{effect: c.define}, nil
	case "prepare", "execute", "listen":
		return parsed, newError(notSupported, "%s is not supported as a statement", strings.ToUpper(verb))
	case "set":
		parsed, err = c.parseSet(w)
	case "reset":
		parsed, err = c.parseReset(w)
	case "show":
		parsed, err = c.parseShow(w)
	case "begin", "start transaction":
		parsed, err = c.parseBegin(w, strings.ToUpper(verb))
	case "commit", "end", "rollback", "abort":
		parsed, err = c.parseEnd(w, verb)
	case "savepoint", "release":
		parsed, err = c.parseSavepoint(w, verb)
	case "declare":
		parsed, err = c.parseDeclare(w)
	case "fetch", "move":
		parsed, err = parseFetch(w, strings.ToUpper(verb))
	case "close":
		parsed, err = c.parseClose(w)
	case "deallocate":
		parsed, err = c.parseDeallocate(w)
	case "discard":
		parsed, err = c.parseDiscard(w)
	default:
		parsed = effect("UNLISTEN", func() error { return nil }) // pools send it; nothing can be listening
	}
	if err == nil && len(w.rest) > 0 {
		err = w.unexpected()
	}
	return parsed, err
}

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

func (c *connection) parseDeallocate(w *words) (command, error) {
	if w.take("prepare"); w.take("all") {
		return effect("DEALLOCATE ALL", func() error { clear(c.statements); return nil }), nil
	}
	name, err := w.name()
	return effect("DEALLOCATE", func() error {
		_, err := c.preparedNamed(name)
		delete(c.statements, name)
		return err
	}), err
}

func (c *connection) parseDiscard(w *words) (command, error) {
	what := w.takeAny("all", "plans", "sequences", "temp", "temporary")
	if what == "" {
		return command{}, w.unexpected()
	}
	return effect("DISCARD "+strings.ToUpper(what), func() error {
		if what != "all" {
			return nil
		}
		if c.transaction != nil {
			return newError(activeTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		c.closePortals()
		clear(c.statements)
		c.settings = c.initial.clone()
		return nil
	}), nil
}
