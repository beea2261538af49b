// Package transport connects the nodes of a cluster through one port each.
//
// Every connection is TLS 1.3, and both ends prove that they know the cluster's secret. A caller also names the node
// that it wants, so a different node at a reused address never answers for it. The port carries two protocols:
// the Raft library's own, and HTTP for what followers ask of the leader.
//
// A Port is the listener and the dialer. A Transport is the raft.Transport on top of it. Both are safe for concurrent use.
package transport
