// Package sdks runs the official Cosmos DB SDKs against real nodes. Each folder holds one SDK's suite, which learns
// of its target from the environment:
//
//	COSMOS_ENDPOINT        where to connect
//	COSMOS_OTHER_ENDPOINT  another node of the cluster, or the same node at another port
//	COSMOS_KEY             a master key
//	COSMOS_READER_KEY      a read-only key
//	COSMOS_RESTART_URL     a POST there restarts the node at COSMOS_ENDPOINT, and returns once it serves
//
// No suite lets its SDK look up instance metadata or send telemetry. Only the Java SDK would.
package sdks
