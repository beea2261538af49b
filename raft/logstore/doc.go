// Package logstore keeps a Raft node's durable state: the log, the vote and the snapshot marker.
//
// The log is a row of append-only segment files. A batch of entries costs one write and one fdatasync. The floor is the
// last entry that has been discarded; its index and term are remembered. Everything else lives in one small state file
// that is overwritten in place, so that a full disk stops neither an election nor the trimming of the log.
//
// Open drops a batch that a crash tore, and reports any other damage as a *CorruptionError. After a failed append
// the store is as it was before, and the next append may succeed. docs/formats/raft.md describes the files.
//
// All methods may run concurrently, and reads never wait for a sync. The data of an entry is shared with a cache:
// nobody may change it after storing or reading it.
package logstore
