package guard

import (
	"regexp"
	"strings"
)

var addedStrings = regexp.MustCompile(`'\+\((VARCHAR|STRING_LITERAL), (VARCHAR|STRING_LITERAL)\)'`)

// SynapseAdvice is a line for the end of an error's message, if the statement has a habit of T-SQL.
func (s *Statement) SynapseAdvice(message string) string { return synapseAdvice(s.source, message) }

func synapseAdvice(sql, message string) string {
	habit, ts := "", lex(sql)
	for i := 0; i < len(ts) && habit == ""; i++ {
		habit = habitAt(ts, i)
	}
	if addedStrings.MatchString(message) {
		habit = "+ between strings"
	}
	if habit == "" {
		return ""
	}
	return "\nThis looks like T-SQL (" + habit + "). Freshet speaks DuckDB's SQL: docs/synapse.md shows what to write instead."
}

// habitAt names what starts at a token if only T-SQL has it.
func habitAt(ts tokens, i int) string {
	before, t, next, second := ts.at(i-1), ts[i], ts.at(i+1), ts.at(i+2)
	isNumber := next.kind == word && '0' <= next.text[0] && next.text[0] <= '9'
	switch {
	case t.is("top") && before.is("select", "distinct") && (isNumber || next.is("(")),
		t.is("nolock") && before.is("("), t.is("declare", "exec") && i == 0, t.is("datetime2", "uniqueidentifier") && before.is("as"),
		next.is("(") && t.is("openjson", "json_query", "json_modify", "isjson", "checksum", "binary_checksum", "checksum_agg", "hashbytes",
			"isnull", "iif", "convert", "try_convert", "getdate", "getutcdate", "sysdatetime", "sysutcdatetime", "dateadd", "datename", "eomonth",
			"charindex", "patindex", "stuff", "datalength", "count_big", "stdev", "newid", "filepath", "filename"),
		t.is("datediff", "datepart", "datetrunc") && next.is("(") && second.is("year", "quarter", "month", "week", "day", "hour", "minute", "second"):
		return strings.ToUpper(t.text)
	case t.is("cross", "outer") && next.is("apply"), t.is("for") && next.is("json", "xml") && second.is("path", "auto"),
		t.is("external") && next.is("data", "file"):
		return strings.ToUpper(t.text + " " + next.text)
	case t.is("openrowset") && next.is("(") && !second.is("bulk"):
		return "OPENROWSET on a container"
	case t.kind == text && strings.HasPrefix(t.text, "'$.") && next.is(",", ")") && (before.kind == word || before.is(")")) && !before.is("select", "then", "else"):
		return "a JSON path after a column's type"
	case t.is("[") && next.kind == word && before.is("from", "join", "as", "."):
		return "a name in square brackets"
	case t.is("max") && before.is("(") && next.is(")") && ts.at(i-2).is("varchar", "nvarchar"):
		return "VARCHAR(MAX)"
	case t.is("@") && next.start == t.end && (next.kind == word || next.is("@")):
		return "a variable with @"
	}
	return ""
}
