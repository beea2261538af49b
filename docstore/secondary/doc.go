// Package secondary keeps a node's indexes over the values in documents.
//
// An index is derived from a container's feed, off the write path, and is no part of the replicated state: each node
// has those that its own queries need, and one that is lost or damaged is built again.
//
// A Spec names an index's columns. An Entry holds their values in one version of a document. A run is the sorted
// entries of a stretch of the feed, with the earlier versions that the stretch supersedes. A View is the runs that
// cover the feed up to a position; it is immutable, and yields exactly the versions that were live there.
//
// The files are described in docs/formats/indexes.md.
package secondary
