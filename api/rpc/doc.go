// Package rpc is the gRPC adapter of the service. It translates messages and errors, and holds no rule of its own.
//
// A call is authenticated from its headers, before any of its messages is read. Only the health service needs no key;
// any other service that shares the port must be registered through guarded.
// The pipeline (pipeline.go) carries many calls on one stream, through the same translation as the unary calls.
package rpc
