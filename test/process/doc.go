// Package process builds the freshet binary and runs it as a real process, for test suites and benchmarks.
// Every listener is on loopback, at a free port that a restart keeps.
package process
