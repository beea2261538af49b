// Package mask is the function by which a scan leaves out superseded rows.
//
// Its body is C. DuckDB's threads call it for every vector, and a call into Go would wait its turn behind the
// goroutines that serve writes.
package mask
