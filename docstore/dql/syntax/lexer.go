package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	parameterToken
	numberToken
	stringToken
	symbolToken
)

type token struct {
	kind     tokenKind
	pos, end int
	text     string // as written; of a string, its characters
	symbol   string // a symbol, or a word in upper case
}

// lexer reads one token ahead. A copy of it can look further.
type lexer struct {
	text string
	token
}

func (l *lexer) failAt(pos int, format string, args ...any) {
	work.Fail(ErrorAt(l.text, pos, format, args...))
}

func (l *lexer) expected(what string) {
	if l.kind == endToken {
		l.failAt(l.pos, "expected %s, but the query ends", what)
	}
	l.failAt(l.pos, "expected %s, but found %.40q", what, l.text[l.pos:l.end])
}

// take returns the current token and reads the next.
func (l *lexer) take() token {
	taken := l.token
	pos := l.skipSpace(l.end)
	rest := l.text[pos:]
	next := token{pos: pos}
	size := 0
	switch first, _ := utf8.DecodeRuneInString(rest); {
	case rest == "":
	case first == '"' || first == '\'':
		next.kind = stringToken
		next.text, size = l.quoted(pos)
	case first == '@':
		if size = 1 + wordLength(rest[1:]); size == 1 {
			l.failAt(pos, "expected a parameter's name after @")
		}
		next.kind, next.text = parameterToken, rest[:size]
	case digitsEnd(rest, 0) > 0 || first == '.' && digitsEnd(rest, 1) > 1:
		size = numberLength(rest)
		if extra := wordLength(rest[size:]); extra > 0 {
			l.failAt(pos, "%.40q is neither a number nor a name", rest[:size+extra])
		}
		next.kind, next.text = numberToken, rest[:size]
	case inWord(first):
		size = wordLength(rest)
		next.kind, next.text, next.symbol = wordToken, rest[:size], strings.ToUpper(rest[:size])
	default:
		if size = symbolLength(rest); size == 0 {
			l.failAt(pos, "unexpected character %q", first)
		}
		next.kind, next.symbol = symbolToken, rest[:size]
	}
	next.end = pos + size
	l.token = next
	return taken
}

func (l *lexer) peek() token {
	ahead := *l
	ahead.take()
	return ahead.token
}

// accept takes the current token if it is this symbol or keyword.
func (l *lexer) accept(symbol string) bool {
	if l.symbol != symbol {
		return false
	}
	l.take()
	return true
}

func (l *lexer) expect(symbol string) {
	if !l.accept(symbol) {
		l.expected(symbol)
	}
}

func (l *lexer) skipSpace(pos int) int {
	for {
		rest := strings.TrimLeftFunc(l.text[pos:], unicode.IsSpace)
		pos = len(l.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			var closed bool
			if _, rest, closed = strings.Cut(rest[2:], "*/"); !closed {
				l.failAt(pos, "this comment has no closing */")
			}
		default:
			return pos
		}
		pos = len(l.text) - len(rest)
	}
}

func (l *lexer) quoted(start int) (characters string, size int) {
	var out strings.Builder
	for pos := start + 1; pos < len(l.text); {
		switch c := l.text[pos]; {
		case c == l.text[start]:
			return out.String(), pos + 1 - start
		case c != '\\':
			out.WriteByte(c)
			pos++
		case strings.HasPrefix(l.text[pos:], `\'`):
			out.WriteByte('\'')
			pos += 2
		default:
			r, length := value.DecodeEscape(l.text[pos:])
			if length == 0 {
				l.failAt(pos, `this is not an escape; write a backslash as \\`)
			}
			out.WriteRune(r)
			pos += length
		}
	}
	l.failAt(start, "this string has no closing quote")
	return "", 0
}

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func wordLength(s string) int { return len(s) - len(strings.TrimLeftFunc(s, inWord)) }

func digitsEnd(s string, pos int) int {
	for pos < len(s) && s[pos]-'0' <= 9 {
		pos++
	}
	return pos
}

func numberLength(s string) int {
	if len(s) > 2 && s[0] == '0' && s[1]|0x20 == 'x' {
		if end := len(s) - len(strings.TrimLeft(s[2:], "0123456789abcdefABCDEF")); end > 2 {
			return end
		}
	}
	end := digitsEnd(s, 0)
	if end < len(s) && s[end] == '.' {
		end = digitsEnd(s, end+1)
	}
	if end+1 < len(s) && s[end]|0x20 == 'e' {
		digits := end + 1
		if s[digits] == '+' || s[digits] == '-' {
			digits++
		}
		if after := digitsEnd(s, digits); after > digits {
			return after
		}
	}
	return end
}

func symbolLength(s string) int {
	for _, symbol := range [...]string{">>>", "<<", ">>", "<=", ">=", "<>", "!=", "||", "??"} {
		if strings.HasPrefix(s, symbol) {
			return len(symbol)
		}
	}
	if strings.IndexByte("()[]{},.:?*/%+-~<>=&^|;", s[0]) >= 0 {
		return 1
	}
	return 0
}

// isName reports whether the token can name a source or a column.
func (t token) isName() bool {
	switch t.symbol {
	case "AND", "AS", "ASC", "BETWEEN", "BY", "DESC", "DISTINCT", "ESCAPE", "EXISTS", "FALSE", "FROM", "GROUP", "IN", "JOIN",
		"LIKE", "LIMIT", "NOT", "NULL", "OFFSET", "OR", "ORDER", "SELECT", "TOP", "TRUE", "UNDEFINED", "VALUE", "WHERE":
		return false
	}
	return t.kind == wordToken
}
