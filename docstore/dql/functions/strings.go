package functions

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/freshetdb/freshet/docstore/dql/value"
)

const maxReplicated = 10_000 // characters

func stringFunctions() []Function {
	return []Function{
		define("CONCAT", "ss*", func(c *Context, args []value.Value) value.Value { return Join(c, args, "") }),
		define("LENGTH", "s", func(_ *Context, args []value.Value) value.Value {
			return value.OfInt(int64(utf8.RuneCountInString(args[0].Str())))
		}),
		rewrite("LOWER", strings.ToLower),
		rewrite("UPPER", strings.ToUpper),
		rewrite("REVERSE", func(s string) string {
			runes := []rune(s)
			slices.Reverse(runes)
			return string(runes)
		}),
		trim("TRIM", strings.TrimFunc), trim("LTRIM", strings.TrimLeftFunc), trim("RTRIM", strings.TrimRightFunc),
		define("LEFT", "sn", func(_ *Context, args []value.Value) value.Value {
			return substring(args[0].Str(), 0, position(args[1]))
		}),
		define("RIGHT", "sn", func(_ *Context, args []value.Value) value.Value {
			s, length := args[0].Str(), position(args[1])
			return substring(s, utf8.RuneCountInString(s)-length, length)
		}),
		define("SUBSTRING", "snn", func(_ *Context, args []value.Value) value.Value {
			return substring(args[0].Str(), position(args[1]), position(args[2]))
		}),
		define("REPLACE", "sss", replace),
		define("REPLICATE", "sn", replicate),
		define("INDEX_OF", "ss?n", indexOf),
		define("LASTINDEXOF", "ss?n", lastIndexOf),
		define("STRINGJOIN", "as", stringJoin),
		define("STRINGSPLIT", "ss", stringSplit),
	}
}

// Join concatenates strings, and is undefined if any part is something else.
func Join(c *Context, parts []value.Value, separator string) value.Value {
	size := 0
	for _, part := range parts {
		if part.Kind() != value.String {
			return value.Value{}
		}
		size += part.Size() + len(separator)
	}
	c.Reserve(size)
	var joined strings.Builder
	joined.Grow(size)
	for i, part := range parts {
		if i > 0 {
			joined.WriteString(separator)
		}
		joined.WriteString(part.Str())
	}
	return value.OfString(joined.String())
}

func rewrite(name string, change func(string) string) Function {
	return define(name, "s", func(c *Context, args []value.Value) value.Value {
		c.Decode(args[0].Size())
		c.Reserve(args[0].Size())
		return value.OfString(change(args[0].Str()))
	})
}

func trim(name string, cut func(string, func(rune) bool) string) Function {
	return define(name, "s?s", func(c *Context, args []value.Value) value.Value {
		unwanted := unicode.IsSpace
		if len(args) == 2 {
			set := args[1].Str()
			unwanted = func(r rune) bool {
				c.Scan(len(set))
				return strings.ContainsRune(set, r)
			}
		}
		return value.OfString(cut(args[0].Str(), unwanted))
	})
}

// offset returns where the character at a position starts, or the nearer end of s.
func offset(s string, characters int) int {
	for at := range s {
		if characters--; characters < 0 {
			return at
		}
	}
	return len(s)
}

func substring(s string, start, length int) value.Value {
	s = s[offset(s, start):]
	return value.OfString(s[:offset(s, length)])
}

func replace(c *Context, args []value.Value) value.Value {
	s, old, replacement := args[0].Str(), args[1].Str(), args[2].Str()
	if old == "" {
		return args[0]
	}
	c.Search(s, old)
	count := strings.Count(s, old)
	c.Step(count)
	c.Reserve(len(s) + count*(len(replacement)-len(old)))
	return value.OfString(strings.ReplaceAll(s, old, replacement))
}

func replicate(c *Context, args []value.Value) value.Value {
	s, count := args[0].Str(), position(args[1])
	if !args[1].Finite() || args[1].Float() < 0 || utf8.RuneCountInString(s)*count > maxReplicated {
		return value.Value{}
	}
	c.Reserve(len(s) * count)
	return value.OfString(strings.Repeat(s, count))
}

func characterAt(s string, at int) value.Value {
	if at < 0 {
		return value.OfInt(-1)
	}
	return value.OfInt(int64(utf8.RuneCountInString(s[:at])))
}

func indexOf(c *Context, args []value.Value) value.Value {
	s, part := args[0].Str(), args[1].Str()
	c.Search(s, part)
	start := offset(s, position(optional(args, 2)))
	at := strings.Index(s[start:], part)
	if at >= 0 {
		at += start
	}
	return characterAt(s, at)
}

// lastIndexOf finds a match that ends at or before the given position.
func lastIndexOf(c *Context, args []value.Value) value.Value {
	s, part := args[0].Str(), args[1].Str()
	c.Search(s, part)
	if len(args) == 3 {
		s = s[:offset(s, position(args[2])+1)]
	}
	return characterAt(s, strings.LastIndex(s, part))
}

func stringJoin(c *Context, args []value.Value) value.Value {
	c.Decode(args[0].Size())
	return Join(c, slices.Collect(args[0].Elements()), args[1].Str())
}

func stringSplit(c *Context, args []value.Value) value.Value {
	parts := c.Array()
	if args[1].Size() == 0 {
		parts.Add(args[0])
		return parts.Value()
	}
	s, separator := args[0].Str(), args[1].Str()
	c.Search(s, separator)
	for part := range strings.SplitSeq(s, separator) {
		parts.Add(value.OfString(part))
	}
	return parts.Value()
}
