package schema

import (
	"fmt"
	"strings"
)

// NoteKind says what happened to a column.
type NoteKind string

// The kinds of note.
const (
	Widened   NoteKind = "widened"   // a value did not fit the type so far
	Renamed   NoteKind = "renamed"   // the column has a suffix
	Collapsed NoteKind = "collapsed" // a limit made an object or array JSON text, or opened _rest
)

// Cause is the change that made something happen.
type Cause struct {
	Seq uint64 `json:"seq"`
	ID  string `json:"id,omitzero"` // empty for a directive, and for a document that was purged
}

// Note records one thing that happened to a column, and why.
type Note struct {
	Kind   NoteKind `json:"kind"`
	From   Type     `json:"from,omitzero"` // unless Renamed
	To     Type     `json:"to,omitzero"`
	Reason string   `json:"reason"` // a phrase such as "numbers and strings are mixed"; it never quotes a value
	Cause
}

// ToText reports whether the column became text, or text of another form, which can break queries.
// From bigint to double, say, is harmless.
func (n Note) ToText() bool { return n.From != n.To && (n.To.Kind == String || n.To.Kind == JSON) }

func (n Note) String() string {
	what := string(n.Kind)
	switch {
	case n.From == n.To && n.Kind == Widened:
		what = "holds other values as text"
	case n.From.Kind != Null:
		what += fmt.Sprintf(" from %s to %s", n.From, n.To)
	case n.To.Kind != Null:
		what += fmt.Sprintf(" to %s", n.To)
	}
	if n.ID == "" {
		return fmt.Sprintf("%s: %s (seq %d)", what, n.Reason, n.Seq)
	}
	return fmt.Sprintf("%s: %s (document %q, seq %d)", what, n.Reason, n.ID, n.Seq)
}

// learn adds a trait, and notes it if the type is not simply that of the first values.
func (n *node) learn(trait traits, cause Cause) {
	before, from := n.Seen, n.inferred()
	n.Seen |= trait
	to := n.inferred()
	nowMixed := to.Kind == String && before.only(sawAnyString) && !n.Seen.only(sawAnyString)
	if from != to && from.Kind != Null || nowMixed {
		n.Notes = append(n.Notes, Note{Kind: Widened, From: from, To: to, Reason: n.Seen.whyWidened(), Cause: cause})
	}
}

func (t traits) whyWidened() string {
	if sorts := t.plural(); len(sorts) > 1 {
		last := len(sorts) - 1
		return fmt.Sprintf("%s and %s are mixed", strings.Join(sorts[:last], ", "), sorts[last])
	}
	switch {
	case t.kind() == Decimal:
		return "an integer needs more than 64 bits"
	case t.kind() == Double:
		return "integers and fractions are mixed"
	case t&sawUnfitNumber != 0:
		return "a number has more digits, or a larger exponent, than any type holds exactly"
	case t&sawNumber != 0:
		return "an integer above 2^53 stands beside fractions, and no type holds both exactly"
	case t&sawString == 0:
		return "dates and date-times are mixed"
	case t&sawDate != 0:
		return "a string is not a date"
	}
	return "a string is not a date-time with a zone and at most microseconds"
}

// collapse gives up on knowing what is below n.
func (n *node) collapse(reason string, cause Cause) {
	n.Notes = append(n.Notes, Note{Kind: Collapsed, From: n.inferred(), To: Type{Kind: JSON}, Reason: reason, Cause: cause})
	n.Closed = true
}
