package guard

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

type tokenKind uint8

const (
	word   tokenKind = iota // a keyword, a bare name, a number or a $parameter
	quoted                  // a name in double quotes
	text                    // a string
	symbol                  // any other single character
)

type token struct {
	kind       tokenKind
	text       string
	start, end int
	depth      int // brackets and CASE expressions around the token
}

// is reports whether the token is one of the given keywords or symbols.
func (t token) is(choices ...string) bool {
	for _, choice := range choices {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, choice) {
			return true
		}
	}
	return false
}

// name is what the token means as an identifier.
func (t token) name() string {
	if t.kind == word || len(t.text) < 2 {
		return t.text
	}
	quote := t.text[:1]
	return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
}

// closed is false for a string or a quoted name that the statement ends within.
func (t token) closed() bool {
	return t.kind != quoted && t.kind != text || strings.Count(t.text, t.text[:1])%2 == 0
}

type tokens []token

// at returns an empty symbol past either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{kind: symbol}
	}
	return ts[i]
}

// unterminated leaves out the final semicolons.
func (ts tokens) unterminated() tokens {
	for ts.at(len(ts) - 1).is(";") {
		ts = ts[:len(ts)-1]
	}
	return ts
}

// closing finds the bracket that closes the one at open, or else the last token.
func (ts tokens) closing(open int) int {
	for i := open + 1; i < len(ts); i++ {
		if ts[i].depth <= ts[open].depth {
			return i
		}
	}
	return len(ts) - 1
}

// lex splits sql into tokens, leaving out spaces and comments.
func lex(sql string) tokens {
	var ts tokens
	var open []token
	for at := 0; at < len(sql); {
		if n := blankLength(sql[at:]); n > 0 {
			at += n
			continue
		}
		kind, n := nextToken(sql[at:])
		t := token{kind: kind, text: sql[at : at+n], start: at, end: at + n}
		isField := ts.at(len(ts)-1).is(".", "as")
		switch {
		case t.is(")", "]", "}"):
			for len(open) > 0 && open[len(open)-1].kind == word {
				open = open[:len(open)-1]
			}
			open = open[:max(len(open)-1, 0)]
		case t.is("end") && !isField && len(open) > 0 && open[len(open)-1].kind == word:
			open = open[:len(open)-1]
		}
		t.depth = len(open)
		if t.is("(", "[", "{") || t.is("case") && !isField {
			open = append(open, t)
		}
		ts = append(ts, t)
		at += n
	}
	return ts
}

// blankLength measures the space or comment that s starts with.
func blankLength(s string) int {
	if n, _ := sqltext.Comment(s); n > 0 {
		return n
	}
	if r, n := utf8.DecodeRuneInString(s); isSpace(r) {
		return n
	}
	return 0
}

func isSpace(r rune) bool {
	return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u2060' || '\u200B' <= r && r <= '\u200F'
}

func isNamePart(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && !isSpace(r)
}

func nextToken(s string) (tokenKind, int) {
	switch {
	case s[0] == '"':
		return quoted, quotedLength(s, 0)
	case s[0] == '\'':
		return text, quotedLength(s, 0)
	case strings.HasPrefix(s, "e'"), strings.HasPrefix(s, "E'"):
		return text, 1 + quotedLength(s[1:], '\\')
	case s[0] == '$':
		n := len(s) - len(strings.TrimLeftFunc(s[1:], isNamePart))
		if n == len(s) || s[n] != '$' || '0' <= s[1] && s[1] <= '9' {
			return word, n
		}
		_, rest, _ := strings.Cut(s[n+1:], s[:n+1])
		return text, len(s) - len(rest)
	}
	if n := len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool { return r == '$' || isNamePart(r) })); n > 0 {
		return word, n
	}
	return symbol, 1
}

// quotedLength measures text between quotes, in which a quote is doubled or follows escape.
func quotedLength(s string, escape byte) int {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] == escape, s[i] == s[0] && i+1 < len(s) && s[i+1] == s[0]:
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return len(s)
}
