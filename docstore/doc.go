// Package docstore is the replicated state machine: databases, containers and their current documents.
//
// Every change is a command: bytes made by one of the functions whose names end in Command, which validate what
// they can. Store.Apply runs the commands of a log entry, and its results depend on the entry and the state before
// it alone. Documents live in the containers' change feeds; the index maps a partition key and an id to a seq.
//
// A View is the catalog and every container's position after one entry. Readers see an entry whole or not at all.
// Views, databases and containers are immutable, and nobody may change the slices that they hold or return.
//
// Applying does not sync. A checkpoint, taken in the background, makes the state durable; Open returns to the last
// one, and the log supplies the rest.
//
// All methods of a Store may run concurrently, but Apply and Restore are called by one goroutine. The owner calls
// DueCommands (on the leader) and Compact and TendIndexes (everywhere) from time to time.
//
// To add a kind of command, give it a number and a line in command.go and a type with an apply method. State that
// is a field of catalog is published, checkpointed and sent in snapshots with no more code.
//
// The formats are described in docs/formats/store.md.
package docstore
