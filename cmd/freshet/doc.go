// Freshet is a JSON document database whose changes flow by themselves into Delta Lake tables.
//
// This package holds flags, wiring and terminal output, with a file for each command. `freshet serve` runs a
// node; the other commands are clients that reach one over HTTP.
package main
