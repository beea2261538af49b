package main

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/api/wire"
	"github.com/freshetdb/freshet/query/duckdb/sqltext"
)

const (
	completionTimeout = 3 * time.Second
	namePattern       = `(?:[\pL\pN_]+|"(?:[^"]|"")+")`
)

var (
	// The dotted path that the cursor is in: its whole segments, and the start of the last.
	pathAtCursor = regexp.MustCompile(`((?:` + namePattern + `\.)*)([\pL\pN_]*|"[^"]*)$`)
	tableInText  = regexp.MustCompile(`(?i)\b(?:from|join|describe|summarize|pivot)\s+(` + namePattern + `(?:\.` + namePattern + `)?)`)
	firstSegment = regexp.MustCompile(`^` + namePattern + `\.`)
)

// complete returns the word before the cursor, and the names that could stand there. They are asked of the node each
// time, since columns come with the documents.
func (s shell) complete(ctx context.Context, input, beforeCursor string) (word string, candidates []string) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	path := pathAtCursor.FindStringSubmatch(beforeCursor)
	word, parent := path[0], path[1]
	for _, table := range s.lookUp(ctx, "SELECT table_schema, table_name FROM information_schema.tables") {
		candidates = append(candidates, sqltext.ShortName(table[0])+"."+sqltext.ShortName(table[1]))
		if table[0] == s.request.Database {
			candidates = append(candidates, sqltext.ShortName(table[1]))
		}
	}
	for _, table := range tableInText.FindAllStringSubmatch(input, -1) {
		fields := s.lookUp(ctx, "DESCRIBE SELECT "+parent+"* FROM "+table[1])
		if fields == nil && parent != "" { // the path may begin with the table's alias
			fields = s.lookUp(ctx, "DESCRIBE SELECT "+firstSegment.ReplaceAllString(parent, "")+"* FROM "+table[1])
		}
		for _, field := range fields {
			candidates = append(candidates, parent+sqltext.ShortName(field[0]))
		}
	}
	candidates = slices.DeleteFunc(candidates, func(name string) bool {
		return !strings.HasPrefix(strings.ToLower(name), strings.ToLower(word)) || printable(name) != name
	})
	slices.Sort(candidates)
	return word, slices.Compact(candidates)
}

// lookUp returns a query's rows as text, or none if it fails.
func (s shell) lookUp(ctx context.Context, query string) (all [][]string) {
	rows, err := s.client.SQL(ctx, wire.SQLRequest{SQL: query, Database: s.request.Database})
	if err != nil {
		return nil
	}
	defer rows.Close()
	for row, err := range rows.All() {
		if err != nil {
			return nil
		}
		all = append(all, cellTexts(row))
	}
	return all
}
