// Package api is the service layer: every rule that does not depend on a protocol is written here, once.
//
// A Service joins the replicated store, the lake's tables and the SQL runner of one node. Its reads are
// linearizable, and its writes return once they are durable on a majority and applied here. It also runs the node's
// background duties: expiry, feed retention and purges. All its methods may be called concurrently, and its errors
// are faults.
//
// The subpackages are thin adapters over it (rest), its wiring (node), and clients (restclient, importer).
package api
