// Package client is the Go client of Freshet.
//
// A [Client] is one connection to a cluster, meant to be shared by a whole program: all its methods may be called
// concurrently, and concurrent calls travel together. A [Container] reads and writes documents as values of a Go
// type, through encoding/json; with json.RawMessage the bytes pass through untouched. [Query] runs SQL.
//
// The client repeats a call while its node is overloaded, restarting or cut off, and moves to another node when there
// is one. A write to documents is applied once, however often it is repeated. If it fails with an [Error], it was not
// applied, unless that is [ErrOutcomeUnknown] or [ErrInternal].
package client
