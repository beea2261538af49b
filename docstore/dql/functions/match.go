package functions

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/freshetdb/freshet/docstore/dql/internal/work"
	"github.com/freshetdb/freshet/docstore/dql/value"
	"github.com/freshetdb/freshet/internal/fault"
)

// The limits of a regular expression.
const (
	maxPatternBytes = 8 << 10
	maxPatternSize  = 10_000 // parts, with counted repeats written out
)

func matchFunctions() []Function {
	return []Function{
		textTest("CONTAINS", holds),
		textTest("STARTSWITH", func(_ *Context, s, part string) bool { return strings.HasPrefix(s, part) }),
		textTest("ENDSWITH", func(_ *Context, s, part string) bool { return strings.HasSuffix(s, part) }),
		textTest("STRINGEQUALS", func(_ *Context, a, b string) bool { return a == b }),
		containsEach("CONTAINS_ALL_CS", all, asWritten), containsEach("CONTAINS_ALL_CI", all, fold),
		containsEach("CONTAINS_ANY_CS", some, asWritten), containsEach("CONTAINS_ANY_CI", some, fold),
		define("REGEXMATCH", "ss?s", func(c *Context, args []value.Value) value.Value {
			return remember(c, 0, 0b110, func() pattern {
				return compilePattern(c, withFlags(args[1].Str(), optional(args, 2).Str()))
			}).match(c, args[0].Str())
		}),
	}
}

// What decides a Junction.
const all, some = false, true

func asWritten(_ *Context, s string) string { return s }

// fold gives one spelling to strings that differ only in case.
func fold(c *Context, s string) string {
	c.Decode(len(s))
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
}

func holds(c *Context, s, part string) bool {
	c.Search(s, part)
	return strings.Contains(s, part)
}

func textTest(name string, test func(c *Context, s, part string) bool) Function {
	return define(name, "ss?b", func(c *Context, args []value.Value) value.Value {
		s, part := args[0].Str(), args[1].Str()
		if optional(args, 2).Bool() {
			s, part = fold(c, s), fold(c, part)
		}
		return value.OfBool(test(c, s, part))
	})
}

func containsEach(name string, decisive bool, normalize func(*Context, string) string) Function {
	return define(name, "sx*", func(c *Context, args []value.Value) value.Value {
		s := normalize(c, args[0].Str())
		junction := Junction{Decisive: decisive}
		for _, part := range args[1:] {
			var found value.Value
			if c.Scan(len(s)); part.Kind() == value.String {
				found = value.OfBool(holds(c, s, normalize(c, part.Str())))
			}
			if junction.Add(found) {
				break
			}
		}
		return junction.Result()
	})
}

// pattern matches in time proportional to its size times the length of the text.
type pattern struct {
	*regexp.Regexp
	size int
}

func (p pattern) match(c *Context, s string) value.Value {
	c.Product(len(s)+1, p.size/2+1)
	return value.OfBool(p.MatchString(s))
}

func refuse(format string, args ...any) { work.Fail(fault.New(fault.Invalid, format, args...)) }

func compilePattern(c *Context, source string) pattern {
	if len(source) > maxPatternBytes {
		refuse("the pattern is too long: the limit is %d bytes as a regular expression", maxPatternBytes)
	}
	c.Step(parsingSteps(source))
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		refuse("%.200v; patterns have RE2's syntax, without look-around or back-references", err)
	}
	size := patternSize(tree)
	if size > maxPatternSize {
		refuse("the pattern repeats too much: the limit is %d parts", maxPatternSize)
	}
	c.Product(size, 20)
	compiled, err := regexp.Compile(source)
	if err != nil {
		refuse("%.200v", err)
	}
	return pattern{compiled, size}
}

// parsingSteps is high for classes, since ignoring case visits every character in their ranges.
func parsingSteps(source string) int {
	steps := 1000 + 20*len(source) + 20_000*(strings.Count(source, `\p`)+strings.Count(source, `\P`))
	_, classes, _ := strings.Cut(source, "[")
	for _, upTo := range strings.Split(classes, "-")[1:] {
		last, _ := utf8.DecodeRuneInString(upTo)
		if strings.HasPrefix(upTo, `\x{`) {
			last = unicode.MaxRune
		}
		steps += 2 * min(int(last), 1<<17)
	}
	return steps
}

func patternSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += patternSize(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min, tree.Max, 1)
	}
	return size
}

func withFlags(source, flags string) string {
	if strings.Trim(flags, "imsx") != "" {
		refuse("RegexMatch has the flags i, m, s and x, not %.20q", flags)
	}
	if strings.Contains(flags, "x") {
		source, flags = withoutSpace(source), strings.ReplaceAll(flags, "x", "")
	}
	if flags == "" {
		return source
	}
	return "(?" + flags + ")" + source
}

// withoutSpace drops white space and comments, except after a backslash or within brackets.
func withoutSpace(source string) string {
	var kept strings.Builder
	var escaped, inClass, inComment bool
	for _, r := range source {
		switch {
		case inComment:
			inComment = r != '\n'
			continue
		case escaped:
			escaped = false
		case r == '\\':
			escaped = true
		case r == '[' || r == ']':
			inClass = r == '['
		case !inClass && (r == '#' || unicode.IsSpace(r)):
			inComment = r == '#'
			continue
		}
		kept.WriteRune(r)
	}
	return kept.String()
}
