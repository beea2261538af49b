// Package sdks runs the official Cosmos DB SDKs against real nodes. Each folder holds one SDK's suite, which learns
// of its target from the environment:
//
//	COSMOS_ENDPOINT        where to connect
//	COSMOS_OTHER_ENDPOINT  another node of the cluster, or the same node at another port
//	COSMOS_KEY             a master key
//	COSMOS_READER_KEY      a read-only key
//	COSMOS_RESTART_URL     a POST there restarts the node at COSMOS_ENDPOINT, and returns once it serves
//
// Each folder also has a driver, through which the benchmark times the SDK. It gives an [Answer] to each [Request],
// on the container that COSMOS_DATABASE and COSMOS_CONTAINER name.
//
// No program lets its SDK look up instance metadata or send telemetry. Only the Java SDK would.
package sdks
