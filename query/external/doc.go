// Package external finds and writes the files that SQL may reach besides containers.
//
// The operator names Sources: folders, or prefixes in object stores. A Spec names files within one of them, and how
// to read them; List turns it into a Set. No name in a Set leaves its source, whatever the Spec or the links in a
// folder say, and no source overlaps the node's own folders. Objects are read through local copies, so that an engine
// needs no network. An Output adds one file, whole or not at all, and never in place of another.
//
// Sources may be used concurrently. A Set belongs to one goroutine, and must be closed.
package external
