package guard

import "strings"

// ScriptStatement is one statement of a script, without its semicolon and the comments around it.
type ScriptStatement struct {
	SQL        string
	Line       int  // on which it begins, from 1
	Terminated bool // by a semicolon
}

// SplitScript cuts a script at the semicolons outside strings, quoted names and comments. It vouches for nothing:
// each piece is still judged by its parse tree.
func SplitScript(script string) (statements []ScriptStatement) {
	ts, first := lex(script), 0
	line, counted := 1, 0
	for i := range len(ts) + 1 {
		if i < len(ts) && !ts[i].is(";") {
			continue
		}
		if first < i {
			start := ts[first].start
			line, counted = line+strings.Count(script[counted:start], "\n"), start
			statements = append(statements, ScriptStatement{SQL: script[start:ts[i-1].end], Line: line, Terminated: i < len(ts)})
		}
		first = i + 1
	}
	return statements
}
