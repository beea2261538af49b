// Package pgwire serves SQL to PostgreSQL's clients.
//
// A connection answers by itself the statements that concern only its own state: settings, transactions and cursors.
// Every other statement is put into the engine's dialect by package dialect and goes to the service, which checks it
// like any other. Nothing here is trusted to decide what a statement may do.
//
// A connection belongs to one goroutine. Only cancellation reaches it from another.
package pgwire
