// Package dql is the query language of documents: the SQL dialect of Cosmos DB for NoSQL. It knows nothing of storage.
//
// Compile turns text and parameters into a Query, which is immutable. A Run evaluates it over one Document at a time
// and belongs to one goroutine. Whatever spans documents is the caller's: DISTINCT, the order of rows, OFFSET and
// LIMIT. Query.All does all of that for documents in memory. Query.Filter tells a planner which documents can match.
//
// Results depend on the documents and the Env alone. Work is bounded for each document, and memory for each Run;
// past a bound, the error is fault.TooLarge. A query that is wrong gives fault.Invalid.
package dql
