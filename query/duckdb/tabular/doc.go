// Package tabular reads CSV and Parquet files with the readers of the embedded DuckDB.
//
// Each call runs in an instance of its own, which can open only the file that it is given, loads no extension
// and has a memory limit. Rows arrive in the file's order, and their slices are valid until the callback
// returns. Calls may run concurrently.
//
// The engine takes a path for a pattern, so give it one without *, ? or [.
package tabular
