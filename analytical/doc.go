// Package analytical turns each container's feed into a Delta table, and gives queries a snapshot of it that is
// never stale.
//
// [Tables] runs the sync and the upkeep of all containers. A [Point] fixes them at one point of the log, and a
// [Snapshot] is one container there: Parquet files, each with the rows to leave out.
//
// Everything is built on one immutable value, the image: a table at a position of its feed. The base image is the
// lake's newest version. The head extends the base by a tail of local files, on demand. A query reads the head at its
// own position; a sync takes the head and commits its difference from the base. Both therefore share one shredding.
// A change names the row that it supersedes by seq, so deletes apply to whatever files hold the rows by then.
//
// Guarantees:
//   - A change reaches the lake once: its position is in the commit that holds it, and commits are put-if-absent.
//   - Every version of a table ends at a transaction's end, and all its files read right under its schema.
//   - A query waits for no commit. Writers wait for nothing here.
//   - A lake of another epoch, or ahead of the store, is refused and left untouched.
//
// All methods may be called concurrently. Layouts, bitmaps and statistics are shared, and must not be changed.
// Files stay readable until their Point is closed. Times in int64 are Unix microseconds.
package analytical
