package duckdb

import (
	"context"
	"regexp"
	"slices"

	api "github.com/duckdb/duckdb-go-bindings"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/freshetdb/freshet/query/duckdb/guard"
)

// Parsing and preparing take half the time of a short query, so both are kept for statements that may come again.
// A prepared statement is kept only until one of its session's views changes.
const (
	keptTrees, maxKeptTreeBytes     = 128, 64 << 10
	keptStatements, maxKeptSQLBytes = 32, 8 << 10
)

func (s *session) parse(ctx context.Context) guard.Parser {
	return func(sql string) (string, error) {
		if tree, known := s.instance.trees.Get(sql); known {
			return tree, nil
		}
		api.BindVarchar(s.parser, 1, sql)
		tree, err := s.text(ctx, s.parser)
		if err == nil && len(sql)+len(tree) <= maxKeptTreeBytes {
			s.instance.trees.Add(sql, tree)
		}
		return tree, err
	}
}

var withClause = regexp.MustCompile(`(?i)\bwith\b`)

// reusable reports whether all that preparing the statement could have settled is in the session's views.
func (s *statement) reusable() bool {
	for _, relation := range s.relations {
		if relation.External != nil {
			return false
		}
	}
	return s.checked.Deterministic() && !s.checked.Pivots && s.plannedEachRun()
}

// plannedEachRun reports whether the statement is sure to bind a scan of files or of a copy, which it is not if that
// may be in an unused WITH. Any other statement keeps its plan, with all the memory that its last run left in it.
func (s *statement) plannedEachRun() bool {
	return slices.ContainsFunc(s.checked.Tables, func(table *guard.Table) bool {
		return len(s.relations[table].Files) > 0 && len(s.relations[table].Columns) > 0
	}) && !withClause.MatchString(s.checked.SQL)
}

// recentStatements holds a session's prepared statements that are not in use, by their text.
type recentStatements struct {
	kept *simplelru.LRU[string, *api.PreparedStatement]
}

func newRecentStatements() recentStatements {
	// It fails only on a size below 1.
	kept, _ := simplelru.NewLRU(keptStatements, func(_ string, prepared *api.PreparedStatement) { api.DestroyPrepare(prepared) })
	return recentStatements{kept}
}

// take gives the caller a statement to own, if there is one.
func (r recentStatements) take(sql string) (prepared api.PreparedStatement, found bool) {
	if held, found := r.kept.Peek(sql); found {
		prepared, *held = *held, prepared
		return prepared, r.kept.Remove(sql)
	}
	return prepared, false
}

// put takes over a statement. One with parameters is not kept, since it would keep their values.
func (r recentStatements) put(sql string, prepared api.PreparedStatement) {
	if sql == "" || len(sql) > maxKeptSQLBytes || api.NParams(prepared) > 0 {
		api.DestroyPrepare(&prepared)
		return
	}
	r.kept.Add(sql, &prepared)
}

func (r recentStatements) clear() { r.kept.Purge() }
