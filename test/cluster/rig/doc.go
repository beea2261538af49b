// Package rig runs a cluster of real processes for a test, with a network and a lake that the test can break.
//
// Each node has a loopback address of its own. Peers reach its Raft port through a proxy; clients reach it directly,
// so a node that is cut off can still be asked. The rig needs Linux, and skips the test elsewhere.
//
// A Cluster belongs to the test's goroutine. Only Endpoints may be called from others.
package rig
