// Package mask has the functions by which a scan leaves out superseded rows, and learns its files.
//
// Their bodies are C. DuckDB's threads call the first for every vector, and a call into Go would wait its turn
// behind the goroutines that serve writes.
package mask
