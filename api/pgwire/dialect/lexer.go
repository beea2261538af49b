package dialect

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// Kind is the kind of a Token.
type Kind uint8

// The kinds of token.
const (
	Symbol Kind = iota // an operator or punctuation
	Word               // a keyword or a bare name
	Quoted             // a name in double quotes
	String
	Number
	Parameter
)

// Token is a piece of the client's text.
type Token struct {
	Kind  Kind
	Text  string
	Start int
}

func (t Token) end() int { return t.Start + len(t.Text) }

// Is reports whether the token is one of these lower-case keywords or symbols.
func (t Token) Is(choices ...string) bool {
	for _, choice := range choices {
		if t.Kind <= Word && len(t.Text) == len(choice) && strings.EqualFold(t.Text, choice) {
			return true
		}
	}
	return false
}

// IsName reports whether the token can be a name.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Quoted }

// Value is a name as PostgreSQL folds it, or the content of a string.
func (t Token) Value() string {
	switch {
	case t.Kind == Word:
		return sqltext.Fold(t.Text)
	case t.Kind != Quoted && t.Kind != String:
		return t.Text
	case t.Text[0] == '$':
		tag := strings.IndexByte(t.Text[1:], '$') + 2
		return t.Text[tag : len(t.Text)-tag]
	case t.Text[0]|0x20 == 'e':
		return unescape(t.Text[2 : len(t.Text)-1])
	}
	quote := t.Text[:1]
	return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote)
}

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdefABCDEF"
	operators = "+-*/<>=~!@#%^&|`?"
)

// span measures the start of s that consists of these bytes.
func span(s, set string) int { return len(s) - len(strings.TrimLeft(s, set)) }

func unescape(s string) string {
	var out []byte
	var high rune // the first half of a surrogate pair
	for i := 0; i < len(s); i++ {
		if s[i] == '\'' {
			i++
		}
		if s[i] != '\\' {
			out = append(out, s[i])
			continue
		}
		i++
		number := func(from, most, base int, set string) (uint64, bool) {
			n := span(s[from:min(from+most, len(s))], set)
			value, err := strconv.ParseUint(s[from:from+n], base, 32)
			if err == nil {
				i = from + n - 1
			}
			return value, err == nil
		}
		c, width := s[i], map[byte]int{'x': 2, 'u': 4, 'U': 8}[s[i]]
		if value, ok := number(i, 3, 8, "01234567"); ok {
			out = append(out, byte(value))
		} else if value, ok := number(i+1, width, 16, hexDigits); ok && c == 'x' {
			out = append(out, byte(value))
		} else if r := rune(value); ok && high != 0 {
			out, high = utf8.AppendRune(out, utf16.DecodeRune(high, r)), 0
		} else if ok && utf16.IsSurrogate(r) {
			high = r
		} else if ok {
			out = utf8.AppendRune(out, r)
		} else if control := strings.IndexByte("bfnrt", c); control >= 0 {
			out = append(out, "\b\f\n\r\t"[control])
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// lex leaves out spaces and comments.
func lex(source string) ([]Token, error) {
	var tokens []Token
	for at := 0; at < len(source); {
		n := blankLength(source[at:])
		if n == 0 {
			kind, length := nextToken(source[at:])
			if n = length; n > 0 {
				tokens = append(tokens, Token{kind, source[at : at+n], at})
			}
		}
		if n < 0 {
			return nil, &Error{syntaxError, "unterminated string, quoted name or comment", source, at}
		}
		at += n
	}
	return tokens, nil
}

// blankLength is negative for a comment without an end.
func blankLength(s string) int {
	if n, closed := sqltext.Comment(s); !closed {
		return -1
	} else if n > 0 {
		return n
	}
	return span(s, " \t\r\n\f\v")
}

func nameLength(s string, dollars bool) int {
	return len(s) - len(strings.TrimLeftFunc(s, func(r rune) bool {
		return r >= utf8.RuneSelf || r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '$' && dollars
	}))
}

// nextToken gives a negative length for a quote without an end.
func nextToken(s string) (Kind, int) {
	startsWithDigit := func(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }
	switch {
	case s[0] == '"':
		return Quoted, quotedLength(s, 0, false)
	case s[0] == '\'':
		return String, quotedLength(s, 0, false)
	case s[0]|0x20 == 'e' && strings.HasPrefix(s[1:], "'"):
		return String, quotedLength(s, 1, true)
	case s[0] == '$' && startsWithDigit(s[1:]):
		return Parameter, 1 + span(s[1:], digits)
	case s[0] == '$':
		n := 1 + nameLength(s[1:], false)
		if !strings.HasPrefix(s[n:], "$") {
			return Symbol, 1
		}
		if length := strings.Index(s[n+1:], s[:n+1]); length >= 0 {
			return String, length + 2*(n+1)
		}
		return String, -1
	case startsWithDigit(strings.TrimPrefix(s, ".")):
		return Number, numberLength(s)
	case nameLength(s[:1], false) > 0:
		return Word, nameLength(s, true)
	case strings.HasPrefix(s, "::"), strings.HasPrefix(s, ":="):
		return Symbol, 2
	}
	return Symbol, operatorLength(s)
}

func quotedLength(s string, open int, escapes bool) int {
	for i := open + 1; i < len(s); i++ {
		switch {
		case escapes && s[i] == '\\', s[i] == s[open] && i+1 < len(s) && s[i+1] == s[open]:
			i++
		case s[i] == s[open]:
			return i + 1
		}
	}
	return -1
}

// numberLength takes in letters that follow, as in 0x1F.
func numberLength(s string) int {
	n := span(s, digits+"_")
	if strings.HasPrefix(s[n:], ".") {
		n += 1 + span(s[n+1:], digits+"_")
	}
	if n+2 < len(s) && s[n]|0x20 == 'e' && (s[n+1] == '+' || s[n+1] == '-') {
		n += 2
	}
	return n + nameLength(s[n:], false)
}

// operatorLength follows PostgreSQL's rule, by which a>-1 has two operators and a@-1 has one.
func operatorLength(s string) int {
	const longest = 63
	operator := s[:max(1, span(s[:min(len(s), longest)], operators))]
	for _, comment := range []string{"--", "/*"} {
		if at := strings.Index(operator, comment); at > 0 {
			operator = operator[:at]
		}
	}
	if !strings.ContainsAny(operator, "~!@#%^&|`?") {
		operator = strings.TrimRight(operator, "+-")
	}
	return max(1, len(operator))
}
