package filescan

import (
	"regexp"
	"strings"
)

const encodingAdvice = "If the file is not UTF-8, give ENCODING = 'windows-1252', 'latin-1' or 'utf-16'."

// engineAdvice starts DuckDB's advice about options that the user cannot give.
var engineAdvice = regexp.MustCompile(`(?s)\s*(Possible (fixes|Solution)|The search space used|, try ignore_errors|Try (increasing|setting|auto-detecting)|\n\s*file ?= ).*`)

var csvFile = regexp.MustCompile(`\n\s*file ?= ([^\n]*)`)

// IsOwn reports whether an error's message comes from a check that a scan makes.
func IsOwn(message string) bool { return strings.HasPrefix(message, failurePrefix) }

// Explain rewrites DuckDB's message about a file for the user.
func Explain(message string) string {
	const longest = 600
	brief := strings.Join(strings.Fields(engineAdvice.ReplaceAllString(message, "")), " ")
	if len(brief) > longest {
		brief = strings.ToValidUTF8(brief[:longest/2]+" ... "+brief[len(brief)-longest/2:], "")
	}
	if file := csvFile.FindStringSubmatch(message); file != nil && !strings.Contains(brief, file[1]) {
		brief = file[1] + ": " + brief
	}
	switch {
	case strings.Contains(message, "Invalid unicode"), strings.Contains(message, "UTF-16"):
		return brief + "\n" + encodingAdvice
	case strings.Contains(message, "expected records"), strings.Contains(message, "Duplicate name"):
		return brief + "\nColumns are inferred from objects with at most 1,000 names, none of them empty or the same as another but for case. " +
			"Declare the columns, or load the file with `freshet import`."
	case strings.Contains(message, "Expected Number of Columns"):
		return brief + "\nEvery row must have as many cells as the header. Give FIRST_ROW to pass over titles, or FIELD_TERMINATOR if the delimiter is unusual."
	}
	return brief
}
