package dialect

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// SQLSTATE codes.
const (
	notSupported       = "0A000"
	notUTF8            = "22021"
	invalidText        = "22P02"
	syntaxError        = "42601"
	undefinedObject    = "42704"
	undefinedParameter = "42P02"
	ambiguousTable     = "42P09"
	tooComplex         = "54001"
)

const (
	maxSourceBytes = 1 << 20
	maxOutputBytes = 4 << 20
	maxDepth       = 200
)

// Error is the refusal of a statement, at a byte of its source.
type Error struct {
	Code, Message string
	Source        string
	Offset        int
}

func (e *Error) Error() string { return e.Message }

// Statement is one statement of a client's text. It has at least one token.
type Statement struct {
	Source string // the whole text
	Tokens []Token
}

// Split finds the statements between semicolons.
func Split(source string) ([]*Statement, error) {
	if len(source) > maxSourceBytes {
		return nil, &Error{tooComplex, fmt.Sprintf("the statement has %d bytes and the limit is %d; pass long lists as a parameter", len(source), maxSourceBytes), source, 0}
	}
	if !utf8.ValidString(source) {
		return nil, &Error{notUTF8, "the statement must be UTF-8 text", source, 0}
	}
	tokens, err := lex(source)
	var statements []*Statement
	start := 0
	for i, t := range append(tokens, Token{Text: ";"}) {
		if t.Kind == Parameter && t.number() == 0 {
			return nil, &Error{undefinedParameter, "there is no parameter " + t.Text, source, t.Start}
		}
		if t.Is(";") {
			if i > start {
				statements = append(statements, &Statement{source, slices.Clip(tokens[start:i])})
			}
			start = i + 1
		}
	}
	return statements, err
}

// number is that of a parameter, or zero if the protocol cannot carry it.
func (t Token) number() int {
	if n, err := strconv.Atoi(t.Text[1:]); err == nil && n <= math.MaxUint16 {
		return n
	}
	return 0
}

// End is the offset after the last token.
func (s *Statement) End() int { return s.Tokens[len(s.Tokens)-1].end() }

// ParamCount is the highest number of a parameter. s may be nil.
func (s *Statement) ParamCount() (count int) {
	if s == nil {
		return 0
	}
	for _, t := range s.Tokens {
		if t.Kind == Parameter {
			count = max(count, t.number())
		}
	}
	return count
}

// Names reads a list of names such as the value of search_path.
func Names(list string) []string {
	tokens, _ := lex(list) // a broken list names nothing
	var names []string
	for i, t := range tokens {
		switch {
		case t.Is("*"):
			names = append(names, AnySchema)
		case t.IsName() && i > 0 && strings.HasSuffix(tokens[i-1].Text, "$"):
			names = append(names, "$"+t.Value())
		case t.IsName():
			names = append(names, t.Value())
		}
	}
	return names
}
