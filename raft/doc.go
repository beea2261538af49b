// Package raft replicates opaque commands and applies them, in one order, to a StateMachine on every node.
//
// A Node is a member of one Raft group. A single node is a group of one, on the same code.
//
// # Guarantees
//
//   - A command whose result is reported is synced on a majority of voters and applied on the node that took it.
//   - A command is applied at most once. Those of one goroutine that succeed are applied in the order submitted.
//   - fault.OutcomeUnknown means that the command may be applied, even later. Any other error means that it never is.
//   - After Barrier, the machine holds every command that any node acknowledged before the call.
//   - The log is trimmed only behind a checkpoint of the machine.
//
// # How a command travels
//
// Commands that arrive while an entry is being synced share the next one. A follower sends its entry to the leader,
// recognises it when it is applied, and takes the results from its own machine, so results are never serialised.
//
// A snapshot is stored as a marker only. The state is streamed from the machine when a follower needs it.
//
// All methods of a Node may run concurrently. Close the node before its machine. docs/formats/raft.md describes the files.
package raft
