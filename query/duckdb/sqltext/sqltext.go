// Package sqltext writes names and strings into DuckDB statements so that they stay text, and finds their comments.
package sqltext

import (
	"regexp"
	"strings"
)

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// ShortName is for people to read: it leaves a plain word unquoted, even a keyword.
func ShortName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return Name(name)
}

// Name quotes an identifier.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// String quotes a string.
func String(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// Glob returns a pattern that matches one path alone: DuckDB takes every path for a pattern.
func Glob(path string) string { return globEscaper.Replace(path) }

// Path quotes the Glob of a path.
func Path(path string) string { return String(Glob(path)) }

// Fold lowers ASCII letters only, as DuckDB and PostgreSQL do with names.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// Join spells each item, with a separator between them.
func Join[T any](items []T, separator string, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, separator)
}

// List spells each item, with commas between them.
func List[T any](items []T, spell func(T) string) string { return Join(items, ", ", spell) }
