// Package records cuts a stream of JSON into the records that become documents.
//
// It reads arrays, JSON Lines, concatenated and pretty-printed objects, and records nested in a wrapper, in
// one pass and in memory bounded by the largest record. Every token is kept as written; only the space
// between tokens is removed. A record that cannot be a document is delivered with its Problem, so the
// caller decides whether to go on.
//
// A Record and its slices are valid until the Sink returns. Nothing here is safe for concurrent use.
package records
