// Package feed turns a container's stored changes into streams for subscribers.
//
// A stream stands at a place: the last seq that it has dealt with, and the position of the snapshot with which it
// began, if any. A token is a place with the container and the epoch, so it works on every node. A stream is correct
// while the feed's horizon is not past its place, and that is checked before each batch is handed out.
//
// Every stream reads the feed's files by itself, in its caller's goroutine. Nothing is queued for it, so one that
// stalls costs a small batch and delays nobody. Streams that wait for a partition key share one reader.
//
// Poll serves Cosmos DB's protocol from the same files: a page for each request, with an LSN for its place.
//
// All methods of Feeds may run concurrently. The promises are in docs/feed.md, the tokens in docs/formats/tokens.md.
package feed
