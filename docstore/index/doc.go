// Package index is an ordered map of strings, kept in bbolt behind an overlay in memory.
//
// One writer stages changes in a Batch and publishes them to readers all at once. Nothing is durable until Freeze
// has set the published changes aside and Commit has written them; a crash returns to the last Commit, whole.
//
// A key starts with the number of its space (see AppendSpace), and a space can be dropped cheaply. A value is
// never empty: the empty string stands for an absent key.
//
// The writer's calls (Begin to Publish, and Freeze) must not overlap each other, nor may the checkpointer's
// (Freeze, Commit, Rebuild and WriteTo). Get and Snapshot may run at any time.
package index
