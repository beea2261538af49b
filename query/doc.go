// Package query answers SQL over snapshots of containers.
//
// A Runner hands a Request to an Engine, which accepts it only if it is one read-only statement and says which
// Tables it names. The Runner resolves them at one point of the log into Relations: Parquet files less their
// superseded rows, or the rows of a system view. The Engine runs the statement over those and nothing else, and the
// Result streams Arrow batches.
//
// A statement sees every write acknowledged before Query was called. A Runner may be used concurrently; a Result
// belongs to one goroutine, and holds its files and its place in the engine until it is closed or stopped.
//
// Before the Engine, a Request meets the result cache, the queue (package activity) and the budgets (package budget).
package query
