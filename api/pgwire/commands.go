package pgwire

import (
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
