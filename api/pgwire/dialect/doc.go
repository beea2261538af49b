// Package dialect puts a statement that was written for PostgreSQL into the engine's SQL.
//
// The two share their grammar, so a statement passes through as it is, but for what would mean something else: casts,
// division, the place of NULL in an order, the names of columns, functions, and tables named without a schema. The
// translator finds brackets, operands and clauses, and leaves the rest of the grammar, the engine's extensions included,
// for the engine to judge. It keeps no state, and what it writes is checked like any other statement.
package dialect
