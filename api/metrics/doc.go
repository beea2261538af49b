// Package metrics describes a node in Prometheus's terms.
//
// A Recorder counts events as they happen, at the cost of a few atomic additions. All else is read from a State when
// the node is scraped. Each node has its own Recorder, which may be used concurrently.
package metrics
