// Package worker imports a file in a child process, so that a parser which crashes or runs out of memory costs the node
// nothing but that import.
//
// The node calls Run, and the child calls Serve. They exchange gob values over the child's standard input and output:
// the node sends the Job, and then answers each of the child's calls in turn. The child is given no key and no address,
// so it stores only in the container that the node has chosen, with the rights of the request.
package worker
