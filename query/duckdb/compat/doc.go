// Package compat defines the macros with which a statement that was written for PostgreSQL keeps its meaning.
//
// They are for what depends on a value's type, which only the engine knows. Each computes from its arguments alone, so
// the guard allows them in any statement, and a view that was made over PostgreSQL's protocol means the same to all.
package compat
