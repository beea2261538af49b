package pgwire

import (
	"strings"

	"github.com/freshetdb/freshet/api/pgwire/dialect"
)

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
