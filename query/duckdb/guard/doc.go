// Package guard decides whether a DuckDB statement may run, and finds what it reads.
//
// The decision rests on the tree that DuckDB's own parser makes. Every kind of node, every table function and every
// other function must be on an allow-list, and a table must be a common table expression in scope or a name in a
// database, for which the caller defines a view. The statement then runs as the user wrote it, so that errors
// and column names are DuckDB's own. The few things that a view cannot express (time travel, documents(), a database
// named like one of DuckDB's catalogs) are edited out of the text, and the edited text is checked again: the lexer in
// this package finds places, and is never trusted to say what a statement does.
//
// A stored view is checked like a statement each time that it is read, and its tables get views of their own.
// DuckDB knows neither OPENROWSET nor these forms of CREATE and DROP. They are read here into plain values, of which
// only a query or a type, each checked by its tree, ever reaches DuckDB as text.
package guard
