//go:build !linux

package duckdb

// lowerPriority does nothing where a priority belongs to the whole process.
func lowerPriority() {}

func onMainThread() bool { return false }
