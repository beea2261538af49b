package guard

import (
	"fmt"
	"slices"
	"strings"
)

// keywordAdvice explains a syntax error that goes away when the word at it, or the one before, is quoted.
// Documents often have properties such as order, group, at or end.
func (parse Parser) keywordAdvice(sql string, position int) string {
	ts := lex(sql)
	at := slices.IndexFunc(ts, func(t token) bool { return t.start == position })
	for _, t := range []token{ts.at(at - 1), ts.at(at)} {
		if t.kind != word || t.is("select", "from", "where", "and", "or") { // as names these are rarer than a missing operand
			continue
		}
		result, err := parse.serialize(sql[:t.start] + `"` + t.text + `"` + sql[t.end:])
		if err == nil && result["error"] == false {
			return fmt.Sprintf("\nIf %s is a name, write it in double quotes: \"%[1]s\".", t.text)
		}
	}
	return ""
}

// QuoteAdvice is a line for the error of an unknown column at a position in SQL, if that looks like a string
// in the wrong quotes.
func (s *Statement) QuoteAdvice(position int) string {
	position = s.edits.original(position)
	ts := lex(s.source)
	at := slices.IndexFunc(ts, func(t token) bool { return t.start == position })
	if t := ts.at(at); t.kind == quoted && !ts.at(at+1).is(".") && ts.at(at-1).is("=", ">", "<", "like", "ilike") {
		return "\nDouble quotes name a column. A string takes single quotes: '" + strings.ReplaceAll(t.name(), "'", "''") + "'."
	}
	return ""
}
