package guard

import (
	"slices"
	"strings"
)

// isVolatile reports whether the function, or the keyword that looks like a column, may give another value next time.
func isVolatile(name string, called bool) bool {
	if strings.HasPrefix(name, "current_") && !called {
		return slices.Contains([]string{"date", "time", "timestamp", "catalog", "schema"}, name[len("current_"):])
	}
	if !called {
		return name == "localtime" || name == "localtimestamp"
	}
	return strings.HasPrefix(name, "current_") || slices.Contains([]string{
		"age", "ago", "gen_random_uuid", "get_current_time", "get_current_timestamp", "now", "random", "reservoir_quantile",
		"today", "transaction_timestamp", "uuid", "uuidv4", "uuidv7",
	}, name)
}

// Deterministic reports whether the statement is a query whose result follows from its tables and parameters alone.
func (s *Statement) Deterministic() bool {
	return !s.volatile && s.Explain == "" && s.Command == nil &&
		!slices.ContainsFunc(s.Tables, func(t *Table) bool { return t.Body != nil && !t.Body.Deterministic() })
}
