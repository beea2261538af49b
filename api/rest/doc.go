// Package rest serves the service over HTTP, on the paths and statuses of the Cosmos DB for NoSQL gateway protocol.
//
// There is a file for each resource. A handler returns its error, and the server turns it into a status and a JSON
// body. docs/rest.md is the reference.
package rest
