// Package test is the home of the whole-process suites, which run the real binary and real outside readers.
//
// Each suite is a subpackage. Those that need Python or a server carry the build tag interop, and test/interop.sh
// runs them.
package test
