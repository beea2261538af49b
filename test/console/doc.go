// Package console drives every page of the console in Chromium, against a real node. Its test has the build tag
// interop, and needs npm and a chromium on PATH. The scenarios are the *.spec.js files.
package console
