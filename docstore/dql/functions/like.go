package functions

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/docstore/dql/value"
)

// Like returns the function behind the operator: text, pattern, and an optional escape character.
func Like() *Function {
	like := define("LIKE", "ss?s", func(c *Context, args []value.Value) value.Value {
		return remember(c, 0, 0b110, func() pattern {
			escape := optional(args, 2).Str()
			if len(args) == 3 && utf8.RuneCountInString(escape) != 1 {
				refuse("ESCAPE takes one character, not %.20q", escape)
			}
			return compilePattern(c, likeAsRegexp(args[1].Str(), escape))
		}).match(c, args[0].Str())
	})
	return &like
}

// LikePrefix returns what every string that matches the pattern starts with.
func LikePrefix(like, escape string) string {
	if end := strings.IndexAny(like, "%_["+escape); end >= 0 {
		return like[:end]
	}
	return like
}

func likeAsRegexp(like, escape string) string {
	var out strings.Builder
	out.WriteString(`(?s)^`)
	for like != "" && out.Len() <= maxPatternBytes {
		rest, escaped := strings.CutPrefix(like, escape)
		if escaped = escaped && escape != "" && rest != ""; escaped {
			like = rest
		}
		_, size := utf8.DecodeRuneInString(like)
		part := regexp.QuoteMeta(like[:size])
		switch {
		case escaped:
		case like[0] == '%':
			part = ".*"
		case like[0] == '_':
			part = "."
		case like[0] == '[':
			if end := strings.IndexByte(like, ']'); end > 1 {
				part, size = likeClass(like[1:end]), end+1
			}
		}
		out.WriteString(part)
		like = like[size:]
	}
	return out.String() + "$"
}

func likeClass(inside string) string {
	class := []byte("[")
	if len(inside) > 1 && inside[0] == '^' {
		class, inside = append(class, '^'), inside[1:]
	}
	for i, r := range inside {
		if r == '-' && i > 0 && i < len(inside)-1 || r >= utf8.RuneSelf {
			class = utf8.AppendRune(class, r)
		} else {
			class = fmt.Appendf(class, `\x%02x`, r)
		}
	}
	return string(class) + "]"
}
