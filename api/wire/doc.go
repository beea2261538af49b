// Package wire declares what the REST server and its clients must agree on: bodies, header names and the
// translation between faults and HTTP statuses. It imports nothing of the server.
package wire
