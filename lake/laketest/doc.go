// Package laketest holds what tests of a lake need: a store in memory, a store that fails on demand, the contract
// that every store must keep, and local S3 and Azure servers. Everything here may be used concurrently.
package laketest
