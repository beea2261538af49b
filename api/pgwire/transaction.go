package pgwire

import (
	"slices"
	"strings"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
)

const maxSavepoints = 1000

// transaction scopes settings and cursors. It holds no snapshot: each statement reads what was committed when it
// began, as at PostgreSQL's default level.
type transaction struct {
	marks       []mark   // the start, then the savepoints
	lasting     settings // what a commit leaves: all but SET LOCAL
	definitions int      // changed so far; no rollback undoes them
	failed      bool
}

type mark struct {
	name              string
	settings, lasting settings
	definitions       int
}

func (c *connection) mark(name string) {
	t := c.transaction
	t.marks = append(t.marks, mark{name, c.settings.clone(), t.lasting.clone(), t.definitions})
}

func (c *connection) returnTo(i int) {
	t, m := c.transaction, c.transaction.marks[i]
	if t.definitions > m.definitions {
		c.warn(warning, "CREATE and DROP take effect at once, and the rollback has not undone them")
	}
	c.settings, t.lasting, t.definitions = m.settings.clone(), m.lasting.clone(), m.definitions
	t.marks, t.failed = t.marks[:i+1], false
}

// parseModes reads transaction modes as the settings that they stand for.
func parseModes(w *words, prefix string) (modes []dialect.Setting, err error) {
	for len(w.rest) > 0 {
		switch w.takeAny("isolation level", "read only", "read write", "deferrable", "not deferrable", ",") {
		case "":
			return nil, w.unexpected()
		case "isolation level":
			level := w.takeAny("read committed", "read uncommitted", "repeatable read", "serializable")
			if level == "" {
				return nil, w.unexpected()
			}
			if _, err := isolationLevel(level); err != nil {
				return nil, err
			}
			modes = append(modes, dialect.Setting{Name: prefix + "transaction_isolation", Value: level})
		case "read only":
			modes = append(modes, dialect.Setting{Name: prefix + "transaction_read_only", Value: "on"})
		case "read write":
			modes = append(modes, dialect.Setting{Name: prefix + "transaction_read_only", Value: "off"})
		}
	}
	return modes, nil
}

func (c *connection) setModes(modes []dialect.Setting) error {
	for _, mode := range modes {
		if err := c.set(mode.Name, mode.Value, !strings.HasPrefix(mode.Name, "default_")); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) parseBegin(w *words, tag string) (command, error) {
	w.takeAny("work", "transaction")
	modes, err := parseModes(w, "")
	return effect(tag, func() error {
		if c.transaction != nil {
			c.warn(activeTransaction, "there is already a transaction in progress")
		} else {
			c.transaction = &transaction{lasting: c.settings.clone()}
			c.mark("")
		}
		return c.setModes(modes)
	}), err
}

func (c *connection) parseEnd(w *words, verb string) (command, error) {
	w.takeAny("work", "transaction")
	if verb == "rollback" && w.take("to") {
		return c.parseSavepoint(w, verb)
	}
	w.take("and no chain")
	return command{recovers: true, effect: func(*portal) (string, error) {
		t, tag := c.transaction, "ROLLBACK"
		if (verb == "commit" || verb == "end") && (t == nil || !t.failed) {
			tag = "COMMIT"
		}
		if t == nil {
			c.warn(noTransaction, "there is no transaction in progress")
			return tag, nil
		}
		if tag == "ROLLBACK" {
			c.returnTo(0)
		}
		c.settings, c.transaction = t.lasting, nil
		c.closePortals()
		return tag, nil
	}}, nil
}

func (c *connection) parseSavepoint(w *words, verb string) (command, error) {
	if len(w.rest) > 1 {
		w.take("savepoint")
	}
	name, err := w.name()
	parsed := effect(strings.ToUpper(verb), func() error {
		t := c.transaction
		switch {
		case t == nil:
			return newError(noTransaction, "savepoints can only be used in transaction blocks")
		case verb == "savepoint" && len(t.marks) > maxSavepoints:
			return newError(limitExceeded, "a transaction has at most %d savepoints; release some", maxSavepoints)
		case verb == "savepoint":
			c.mark(name)
			return nil
		}
		for i, m := range slices.Backward(t.marks[1:]) {
			if m.name == name {
				if verb == "release" {
					t.marks = t.marks[:i+1]
				} else {
					c.returnTo(i + 1)
				}
				return nil
			}
		}
		return newError(unknownSavepoint, "savepoint %q does not exist", name)
	})
	parsed.recovers = verb == "rollback"
	return parsed, err
}
