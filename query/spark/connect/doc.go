// Package connect is a client of Spark Connect that runs one query and streams its result.
//
// It holds one batch at a time, however large the result is. A query that is closed before its end, or whose context
// ends, is interrupted on the server. A Client may be used concurrently; a Stream belongs to one goroutine.
package connect
