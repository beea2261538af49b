// Package release tests Freshet as a stranger gets it: the archive, the Debian package, a fresh clone, the Go client in
// another module, shell completion, and the command lines of the Compose file. The tests have the build tag interop.
package release
