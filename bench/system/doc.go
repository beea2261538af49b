// Package system starts Freshet and its peers on loopback, tuned and durable, and talks to them through their drivers.
//
// Each system lives in a folder of its own, which Close removes after ending the processes. Requests may run
// concurrently; starting, settling and closing may not. Processes are observed through /proc, so it needs Linux.
package system
