package duckdb

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

// maxOverloads is how many of a function's signatures an error shows. The operator + has dozens.
const maxOverloads = 3

var (
	overloads    = regexp.MustCompile(`(\n\t[^\n]*)+`)
	fieldOfList  = regexp.MustCompile(`^Cannot extract field '(.*)' from expression "(.*)" because it is not a struct`)
	timeArgument = regexp.MustCompile(`^No function matches [^\n]*[( ](DATE|TIMESTAMP WITH TIME ZONE)[,)](?s:.*)VARCHAR`)
)

// brief cuts a list of overloads short, so that it does not bury what follows.
func brief(message string) string {
	if !strings.Contains(message, "\n\tCandidate functions:") {
		return strings.TrimSpace(message)
	}
	return strings.TrimSpace(overloads.ReplaceAllStringFunc(message, func(list string) string {
		lines := strings.Split(list, "\n\t")
		if shown := 2 + maxOverloads; len(lines) > shown+1 { // an empty line and the heading come first
			lines = append(lines[:shown], fmt.Sprintf("and %d more", len(lines)-shown))
		}
		return strings.Join(lines, "\n  ")
	}))
}

// advice is a line with the way out of a mistake that people make who think of documents, or nothing.
func advice(message string) string {
	if parts := fieldOfList.FindStringSubmatch(message); parts != nil {
		return fmt.Sprintf("\nIf %s is an array, %[1]s[1].%s reads its first element, and unnest(%[1]s).%[2]s gives a row for each.",
			parts[2], sqltext.ShortName(parts[1]))
	}
	if timeArgument.MatchString(message) {
		return "\nA property that holds only ISO 8601 dates or times is a date or timestamp column: " +
			"compare it as in col >= '2024-05-01', or make text of it with strftime(col, '%Y-%m')."
	}
	return ""
}
