// Package native keeps the columns that queries keep scanning in the engine's own format, which it reads faster than
// Parquet.
//
// A container has at most one copy: some leaves of the files of one snapshot. A copy is never changed, and no answer
// depends on how old it is, since a scan masks what it has too many and reads what it lacks from the files. Queries
// run up a debt for the time that a better copy would have saved them, and when the debt nears the cost of making
// one, it is made in the background. Copies go when they are not used, when room is short, with their
// container, and on a purge.
//
// A Cache may be used concurrently.
package native
