// Package changefeed keeps one container's ordered history of changes in append-only segment files.
// The feed is also the document heap: a document is read by the seq of the change that wrote it.
//
// A Feed has a horizon. Above it every change is there, with no gap in seq. At or below it only directives
// remain, and the versions that were live at the horizon, so the previous image of every later change is readable.
//
// A feed does not record its own length. Its owner takes a Manifest, calls Sync, stores the manifest durably and
// then calls Sweep; Open returns the folder to exactly the state of the manifest that it is given.
//
// One goroutine at a time may call Append, GetAppended and Flush, and one at a time Advance, HorizonFreeing, Compact,
// Pack, Erase and Verify. Everything else may run concurrently with both. Readers see a change once it is flushed.
//
// The files are described in docs/formats/feed.md.
package changefeed
