// Package lake reads and writes Delta Lake tables in a folder or an object store. It knows nothing of documents.
//
// A [Lake] holds tables on a [Store]. A [Table] is a log of commits, and a [Snapshot] is its state at one version:
// a schema and a set of [File]s, each with [Stats] and perhaps a deletion [Vector].
//
// A commit names the snapshot that it builds on and takes the next version with a put-if-absent, so of two writers
// one gets [ErrConflict], and a commit that is tried again on the same snapshot is never made twice. Every version
// in the log stays readable: [Table.CleanLog] alone ends a version's life, and [Table.Vacuum] then removes the files
// that no remaining version needs.
//
// Everything here may be used concurrently. Snapshots, files and bitmaps are shared and must not be changed.
// Times are Unix microseconds. The stored form is described in docs/formats/delta.md.
package lake
