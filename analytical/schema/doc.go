// Package schema decides which columns a container's documents become. docs/columns.md gives the rules.
//
// A State is a fold over the container's changes, in log order: documents through Observe, and directives (new Rules,
// or a request to infer again) through Apply. It depends on that sequence alone, not on how it was cut into batches or
// saved and loaded on the way, and its size is bounded whatever the documents hold.
//
// A Layout is the tree of columns that a State implies. It holds every value of every document observed so far, except
// where the user's Rules say otherwise. Layout.Stale tells which columns of a file written earlier no longer read right.
//
// Observe, Apply, Scrub and UnmarshalJSON need a State to themselves; its other methods may run concurrently. Layouts
// and their Fields are immutable. Nothing keeps a slice that was passed in.
package schema
